//! Gibbs steps on categorical gaps.

use super::counts::Family;
use super::{families_of, families_with_gaps};
use crate::dag::Dag;
use crate::mcmc::{Stream, accept, draw_index};
use crate::table::{Cells, Code, Table};

/// Returns the log probability of the new values, each given the rest.
pub fn redraw(table: &Table, ess: f64, dag: &Dag, cells: &mut Cells, heat: f64, rng: &mut Stream) -> f64 {
    let (mut log_chance, mut chance) = (0.0, 1.0);
    let mut families =
        families_with_gaps(table, dag, |child| Family::new(table, ess, child, *dag.parents(child), cells));
    for &var in table.with_gaps() {
        // Each family with the variable's stride, and the row's cell were the variable at level 0.
        let touched =
            families_of(&mut families, dag, var).into_iter().map(|family| (family.stride(table, var), family, None));
        let mut touched: Vec<(u32, &mut Family, Option<u32>)> = touched.collect();
        let (codes, mut weights) = (cells.codes_mut(var), vec![0.0; table.levels(var)]);
        for &row in table.gaps(var) {
            let old = usize::from(codes[row as usize]);
            weights.fill(1.0);
            for (stride, family, origin) in &mut touched {
                *origin = family.remove(row).map(|cell| cell - old as u32 * *stride);
                let Some(origin) = *origin else { continue };
                (0..)
                    .zip(&mut weights)
                    .for_each(|(level, weight)| *weight *= family.predictive(origin + level * *stride));
                // Hundreds of children would otherwise take every weight below f64's range.
                if weights[old] < 1e-100 {
                    let scale = 1.0 / weights.iter().sum::<f64>();
                    weights.iter_mut().for_each(|weight| *weight *= scale);
                }
            }
            // A heated chain takes the draw as a proposal, which spares it a power of each weight.
            let total = weights.iter().sum();
            let drawn = draw_index(&weights, total, rng);
            let stays = heat < 1.0
                && weights[drawn] > weights[old]
                && !accept((heat - 1.0) * libm::log(weights[drawn] / weights[old]), rng);
            let new = if stays { old } else { drawn };
            codes[row as usize] = new as Code;
            chance *= weights[new] / total;
            if chance < 1e-100 {
                log_chance += libm::log(std::mem::replace(&mut chance, 1.0));
            }
            for (stride, family, origin) in &mut touched {
                origin.inspect(|origin| family.add(row, origin + new as u32 * *stride));
            }
        }
    }
    log_chance + libm::log(chance)
}

#[test]
fn the_likelihood_less_the_chance_of_a_guess_is_that_of_the_observed_cells() {
    let mut variables = crate::table::Variable::random(&[3, 3, 2], 40, 0.5, 1);
    variables[1].gaps = vec![7];
    let (table, mut dag, mut rng) = (Table::new(variables), Dag::empty(3), crate::mcmc::stream(1, 0));
    (1..3).for_each(|child| dag.set_parents(child, [child - 1].into_iter().collect()));
    let log_likelihood = |cells: &Cells| {
        dag.families()
            .map(|(child, parents)| Family::new(&table, 1.0, child, *parents, cells).log_likelihood())
            .sum::<f64>()
    };
    let (mut cells, mut observed) = (table.values().clone(), 0.0);
    for level in 0..3 {
        cells.codes_mut(1)[7] = level;
        observed += log_likelihood(&cells).exp();
    }
    for _ in 0..20 {
        let log_chance = redraw(&table, 1.0, &dag, &mut cells, 1.0, &mut rng);
        assert!((log_likelihood(&cells) - log_chance - observed.ln()).abs() < 1e-9);
    }
}
