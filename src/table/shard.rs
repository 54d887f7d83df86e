//! Deals a table's rows to the ranks of a grid row, from the columns that each has read.
//!
//! A rank keeps its share of the plain rows, and then every row with a gap or an experiment. The
//! first rank alone counts those.

use super::encoded::Fingerprint;
use super::moments::{MOST_PRODUCTS, Moments};
use super::{Table, Variable};
use crate::grid::Team;
use crate::products::{dot, of_all_pairs, pair_index};
use itertools::Itertools;
use std::mem::take;

/// What a rank's rows are part of.
#[derive(Clone)]
pub(super) struct Shard {
    pub team: Team,
    pub all_rows: usize,
    /// The rank counts this many of its rows, from the first.
    pub counted_rows: usize,
    /// Of the whole table, if the rank does not hold it.
    pub fingerprint: Option<u64>,
}

impl Shard {
    pub fn whole(rows: usize) -> Self {
        Self { team: Team::default(), all_rows: rows, counted_rows: rows, fingerprint: None }
    }
}

/// `None` if they are too many to keep.
fn moments(team: &Team, own: &[Vec<f64>], variables: usize) -> Option<Moments> {
    let own = own.iter().map(Vec::as_slice).collect_vec();
    let sums = || team.collect(own.iter().map(|column| column.iter().sum()).collect());
    (pair_index(variables, 0) <= MOST_PRODUCTS).then(|| Moments::known(sums(), of_all_pairs(team, &own, dot)))
}

impl Table {
    /// `own` are the whole columns that this member of `team` has read.
    pub(super) fn dealt(mut own: Vec<Variable>, rows: usize, team: &Team) -> Self {
        if team.is_alone() {
            return Self::new(own);
        }
        let (codes, reals): (Vec<_>, Vec<_>) =
            own.iter_mut().map(|own| (take(&mut own.codes), take(&mut own.reals))).unzip();
        let [is_continuous] = team.any([reals.iter().any(|column| !column.is_empty())]);
        let mut variables = team.collect(own);
        let moments = is_continuous.then(|| moments(team, &reals, variables.len())).flatten();

        let mut is_shared = vec![is_continuous && moments.is_none(); rows];
        let marked = variables.iter().flat_map(|variable| variable.gaps.iter().chain(&variable.set_by_hand));
        marked.for_each(|&row| is_shared[row as usize] = true);
        let rows_that_are = |shared: bool| is_shared.iter().positions(move |&is| is == shared).map(|row| row as u32);
        let share = team.share(if is_continuous { 0 } else { rows_that_are(false).count() });
        let kept = rows_that_are(false).skip(share.start).take(share.len()).chain(rows_that_are(true)).collect_vec();

        let mut fingerprint = Fingerprint::default();
        if is_continuous {
            team.pass_columns(reals.into_iter(), |var, whole: &[f64]| {
                fingerprint.add(&variables[var], &[], whole);
                variables[var].reals = kept.iter().map(|&row| whole[row as usize]).collect();
            });
        } else {
            team.pass_columns(codes.into_iter(), |var, whole| {
                fingerprint.add(&variables[var], whole, &[]);
                variables[var].codes = kept.iter().map(|&row| whole[row as usize]).collect();
            });
        }
        for row in variables.iter_mut().flat_map(|variable| variable.gaps.iter_mut().chain(&mut variable.set_by_hand)) {
            *row = (share.len() + kept[share.len()..].partition_point(|other| other < row)) as u32;
        }
        let counted_rows = if team.is_first() { kept.len() } else { share.len() };
        let shard = Shard { team: team.clone(), all_rows: rows, counted_rows, fingerprint: Some(fingerprint.finish()) };
        Self::of_shard(variables, is_continuous, moments, shard)
    }
}
