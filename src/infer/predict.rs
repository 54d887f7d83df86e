//! Predicts one variable for many rows, averaging over the networks and summing over gaps.

use super::discrete::{Classifier, Scratch, Tables};
use super::ensemble::Ensemble;
use super::gaussian::Linear;
use super::plan::{Planner, Role};
use crate::dag::Var;
use crate::error::Result;
use crate::mcmc::INTERVAL;
use crate::table::{Cases, Values};
use itertools::Itertools;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};

const ROWS_PER_TASK: usize = 512;

fn role(column: &Values, row: usize) -> Role {
    match column.has(row) {
        false => Role::Unknown,
        true if column.set_by_hand.binary_search(&(row as u32)).is_ok() => Role::Set,
        true => Role::Seen,
    }
}

/// For each row in turn, the probability of each level, or else a centre and its 95% predictive interval.
pub fn predict(ensemble: &Ensemble, target: Var, cases: &Cases) -> Result<Vec<f64>> {
    let (planner, tables) = (Planner::new(ensemble, target)?, Tables::new(ensemble));
    let width = if ensemble.is_continuous() { 3 } else { ensemble.levels(target) };
    let varying =
        cases.columns.iter().filter(|column| !(0..cases.rows).map(|row| role(column, row)).all_equal()).collect_vec();
    let pattern = |row: usize| varying.iter().map(move |column| role(column, row));
    let mut answers = vec![0.0; cases.rows * width];
    let mut rows = answers.chunks_mut(width).enumerate().collect_vec();
    rows.par_sort_by(|a, b| pattern(a.0).cmp(pattern(b.0)));
    rows.par_chunk_by_mut(|a, b| pattern(a.0).eq(pattern(b.0))).try_for_each(|rows| -> Result<()> {
        let roles = cases.columns.iter().map(|column| role(column, rows[0].0)).collect_vec();
        let plan = planner.plan(&roles);
        if ensemble.is_continuous() {
            let line = |(groups, share): &(Vec<usize>, f64)| {
                let families = groups.iter().flat_map(|&group| plan.groups[group].iter().copied());
                Ok((ensemble.conditional(families, &roles, target, None)?, *share))
            };
            let lines: Vec<_> = plan.variants.iter().map(line).collect::<Result<_>>()?;
            let to_user = |score: f64| ensemble.scale(target).to_user(score);
            in_each(
                rows,
                cases,
                |column| &column.reals,
                |row, (), out| out.copy_from_slice(&mixture(&lines, row).map(to_user)),
            );
        } else {
            let classifier = Classifier::new(ensemble, plan, &roles, target)?;
            in_each(
                rows,
                cases,
                |column| &column.codes,
                |row, scratch: &mut Scratch, out| classifier.classify(&tables, row, scratch, out),
            );
        }
        Ok(())
    })?;
    Ok(answers)
}

fn in_each<T: Copy + Default, S: Default>(
    rows: &mut [(usize, &mut [f64])],
    cases: &Cases,
    values: impl Fn(&Values) -> &Vec<T> + Sync,
    answer: impl Fn(&[T], &mut S, &mut [f64]) + Sync,
) {
    rows.par_chunks_mut(ROWS_PER_TASK).for_each(|rows| {
        let (mut case, mut scratch) = (Vec::new(), S::default());
        for (row, out) in rows {
            case.clear();
            case.extend(cases.columns.iter().map(|column| values(column).get(*row).copied().unwrap_or_default()));
            answer(&case, &mut scratch, out);
        }
    });
}

/// The mixture's mean, and the interval of a normal distribution with its variance.
fn mixture(lines: &[(Linear, f64)], row: &[f64]) -> [f64; 3] {
    let (mean, square) = lines.iter().fold((0.0, 0.0), |(mean, square), (line, share)| {
        let own = line.mean(row);
        (mean + share * own, square + share * (own * own + line.variance))
    });
    let reach = Normal::standard().inverse_cdf(INTERVAL[1]) * (square - mean * mean).max(0.0).sqrt();
    [mean, mean - reach, mean + reach]
}
