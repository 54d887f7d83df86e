//! Changes some families and, in the same step, refills the categorical gaps that they hold.
//!
//! Imputed values agree with the graph that they were drawn under, so with many gaps any other
//! graph looks far worse than it is. Here the rows with those gaps are taken out and put back one
//! by one, each drawn given the rows before it. The product of the draws' normalisers estimates a
//! graph's likelihood with the gaps summed out. The ratio of the new product to the one that the
//! old values give is an exact Metropolis-Hastings ratio, at β = 1.

use super::{Proposal, uniform};
use crate::dag::{Dag, Var};
use crate::mcmc::{Stream, accept, draw_index};
use crate::structure::chain::Chain;
use crate::structure::impute::counts::Family;
use crate::structure::kernel::Context;
use crate::structure::target::Target;
use crate::table::{Cells, Code, Table};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;

/// A row's gaps are refilled together while they have this many joint values; the rest stay.
const MOST_JOINT_VALUES: usize = 32;

/// A gap, with the place of its variable among those being refilled.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Gap {
    row: u32,
    place: usize,
}

struct Plan<'a> {
    table: &'a Table,
    vars: Vec<Var>,
    gaps: Vec<Gap>,
}

impl<'a> Plan<'a> {
    fn new(table: &'a Table, vars: Vec<Var>) -> Self {
        let of_var = |(place, &var): (usize, &Var)| table.gaps(var).iter().map(move |&row| Gap { row, place });
        let mut gaps = vars.iter().enumerate().flat_map(of_var).collect_vec();
        gaps.sort_by_key(|gap| gap.row);
        let (mut row, mut values) = (u32::MAX, 1);
        gaps.retain(|gap| {
            let (is_first, levels) = (std::mem::replace(&mut row, gap.row) != gap.row, table.levels(vars[gap.place]));
            values = if is_first { levels } else { values.saturating_mul(levels) };
            is_first || values <= MOST_JOINT_VALUES
        });
        Self { table, vars, gaps }
    }

    fn rows(&self) -> impl Iterator<Item = &[Gap]> {
        self.gaps.chunk_by(|a, b| a.row == b.row)
    }

    /// The family of `child` in `dag`, without the rows that have a gap to refill.
    fn family(&self, target: &Target, dag: &Dag, child: Var, cells: &Cells) -> Family {
        let mut family = Family::new(self.table, target.ess, child, *dag.parents(child), cells);
        self.rows().for_each(|gaps| _ = family.remove(gaps[0].row));
        family
    }

    /// Puts the rows back, and returns the log of the product of the normalisers. With `drawing`,
    /// the gaps get new values, which go into its list; without, they keep those of `cells`.
    fn refill(
        &self,
        mut families: Vec<Family>,
        cells: &Cells,
        mut drawing: Option<(&mut Stream, &mut Vec<Code>)>,
    ) -> f64 {
        let strides = families
            .iter()
            .map(|family| self.vars.iter().map(|&var| family.stride(self.table, var)).collect_vec())
            .collect_vec();
        let (mut log_weight, mut product) = (0.0, 1.0);
        let (mut weights, mut joint_cells) = (Vec::new(), Vec::new());
        for gaps in self.rows() {
            let row = gaps[0].row;
            let levels = |gap: &Gap| self.table.levels(self.vars[gap.place]);
            let old = |gap: &Gap| cells.codes(self.vars[gap.place])[row as usize];
            let (values, mut common) = (gaps.iter().map(levels).product(), 1.0);
            weights.clear();
            weights.resize(values, 1.0);
            joint_cells.clear();
            for (family, strides) in families.iter_mut().zip(&strides) {
                let Some(cell) = family.cell(row) else { continue };
                if gaps.iter().all(|gap| strides[gap.place] == 0) {
                    common *= family.predictive(cell);
                    family.add(row, cell);
                    continue;
                }
                // The row's cell for each joint value, the first gap's level changing fastest.
                let first = joint_cells.len();
                joint_cells.push(cell - gaps.iter().map(|gap| u32::from(old(gap)) * strides[gap.place]).sum::<u32>());
                for gap in gaps {
                    let known = joint_cells.len() - first;
                    for index in 0..known * (levels(gap) - 1) {
                        joint_cells.push(joint_cells[first + index] + strides[gap.place]);
                    }
                }
                weights
                    .iter_mut()
                    .zip(&joint_cells[first..])
                    .for_each(|(weight, &cell)| *weight *= family.predictive(cell));
            }
            let total: f64 = weights.iter().sum();
            product *= total * common;
            if product < 1e-100 {
                log_weight += libm::log(std::mem::replace(&mut product, 1.0));
            }
            let chosen = match &mut drawing {
                None => gaps.iter().rev().fold(0, |joint, gap| joint * levels(gap) + usize::from(old(gap))),
                Some((rng, drawn)) => {
                    let chosen = draw_index(&weights, total, rng);
                    drawn.extend(gaps.iter().scan(chosen, |rest, gap| {
                        Some((std::mem::replace(rest, *rest / levels(gap)) % levels(gap)) as Code)
                    }));
                    chosen
                }
            };
            let waiting = families.iter_mut().zip(&strides).filter(|(family, strides)| {
                family.cell(row).is_some() && gaps.iter().any(|gap| strides[gap.place] != 0)
            });
            waiting.zip(joint_cells.chunks(values)).for_each(|((family, _), cells)| family.add(row, cells[chosen]));
        }
        log_weight + libm::log(product)
    }
}

/// The uniform move on a variable drawn by its number of gaps, and any other. It finds the links
/// that the tables lack because no completion has shown them yet.
pub fn propose_arc(table: &Table, chain: &mut Chain) -> Option<Proposal> {
    let (dag, _, rng) = chain.parts();
    let &empty = table.with_gaps().choose_weighted(rng, |&var| table.gaps(var).len() as u64).ok()?;
    let other = Some(rng.random_range(table.vars())).filter(|&other| other != empty)?;
    Some(if rng.random() { uniform::propose(dag, empty, other) } else { uniform::propose(dag, other, empty) })
}

/// Accepts or rejects for a chain at β = 1, and leaves its likelihood out of date.
pub fn decide(proposal: &Proposal, chain: &mut Chain, context: Context) -> bool {
    let (target, table) = (context.target, &*context.target.table);
    let mut new = chain.dag().clone();
    proposal.changes().iter().for_each(|&(child, parents)| new.set_parents(child, parents));
    let log_ratio = proposal.log_target_ratio(chain, 1.0, 0, target) + proposal.log_hastings;
    let (old, Some(completion), rng) = chain.parts() else { return false };
    let changed = proposal.changes().iter().map(|&(child, _)| child).collect_vec();
    let members =
        changed.iter().flat_map(|&child| old.parents(child).iter().chain(new.parents(child).iter()).chain([child]));
    // The emptiest come first, so that a crowded row refills those.
    let with_gaps = members
        .filter(|&var| !table.gaps(var).is_empty())
        .sorted_by_key(|&var| (usize::MAX - table.gaps(var).len(), var));
    let plan = Plan::new(table, with_gaps.dedup().collect());
    if plan.vars.is_empty() || changed.iter().any(|&child| new.reaches(child, new.parents(child))) {
        return false;
    }
    let others = plan
        .vars
        .iter()
        .flat_map(|&var| old.children(var).iter().copied().chain([var]))
        .filter(|child| !changed.contains(child));
    let others = others.sorted().dedup().map(|child| plan.family(target, old, child, &completion.cells)).collect_vec();
    let log_weight = |dag: &Dag, mut families: Vec<Family>, drawing| {
        let own = changed.iter().map(|&child| plan.family(target, dag, child, &completion.cells)).collect_vec();
        let of_other_rows: f64 = own.iter().map(Family::log_likelihood).sum();
        families.extend(own);
        of_other_rows + plan.refill(families, &completion.cells, drawing)
    };
    let mut drawn = Vec::new();
    let log_ratio =
        log_ratio - log_weight(old, others.clone(), None) + log_weight(&new, others, Some((&mut *rng, &mut drawn)));
    if !log_ratio.is_finite() || !accept(log_ratio, rng) {
        return false;
    }
    plan.gaps
        .iter()
        .zip(drawn)
        .for_each(|(gap, code)| completion.cells.codes_mut(plan.vars[gap.place])[gap.row as usize] = code);
    proposal.changes().iter().for_each(|&(child, parents)| chain.set_parents(child, parents, &context.kernel.tables));
    true
}
