//! Conditional probability tables under BDeu, and the target's distribution from them.

use super::elimination::Elimination;
use super::ensemble::{Ensemble, FamilyId};
use super::plan::{Plan, Role};
use crate::dag::{MOST_PROBABILITIES, Network, Node, Var};
use crate::error::{Result, refuse};
use crate::mcmc::{Stream, normalise};
use crate::table::Code;
use itertools::Itertools;
use rand::RngExt;
use rand_distr::{Gamma, Open01};
use std::sync::OnceLock;

/// A drawn probability is at least this, so that no evidence is impossible.
const LEAST_DRAWN: f64 = 1e-15;

impl Ensemble {
    /// The parameters of each row's Dirichlet posterior.
    fn concentrations(&self, id: FamilyId) -> Vec<f64> {
        let (family, cells) = (self.family(id), self.cells(self.family(id)));
        let mut table = vec![self.ess / cells as f64; cells as usize];
        family.cells.iter().zip(&family.counts).for_each(|(&cell, &count)| table[cell as usize] += f64::from(count));
        table
    }

    fn mean_table(&self, id: FamilyId) -> Vec<f64> {
        let mut table = self.concentrations(id);
        table.chunks_mut(self.levels(self.family(id).child)).for_each(normalise);
        table
    }

    pub(super) fn drawn_table(&self, id: FamilyId, rng: &mut Stream) -> Vec<f64> {
        let mut table = self.concentrations(id);
        for row in table.chunks_mut(self.levels(self.family(id).child)) {
            // In logarithms, since a gamma variate of a tiny shape is below f64's range.
            for shape in row.iter_mut() {
                let larger = rng.sample(Gamma::new(*shape + 1.0, 1.0).expect("the shape is positive"));
                *shape = larger.ln() + rng.sample::<f64, _>(Open01).ln() / *shape;
            }
            let top = row.iter().copied().fold(f64::MIN, f64::max);
            row.iter_mut().for_each(|log| *log = (*log - top).exp().max(LEAST_DRAWN));
            normalise(row);
        }
        table
    }

    /// The best network with its tables' posterior means, unless they are too large for a file.
    pub fn best_network(&self) -> Option<Network> {
        let cells: u64 = self.best.iter().map(|&id| self.cells(self.family(id))).sum();
        let node = |(&id, column): (&FamilyId, &crate::table::ColumnReport)| {
            let table = self.mean_table(id);
            Node {
                name: column.name.clone(),
                levels: column.level_names.clone(),
                parents: self.family(id).parents.iter().collect(),
                probabilities: ndarray::Array2::from_shape_vec((table.len() / column.levels, column.levels), table)
                    .expect("the table has whole rows"),
            }
        };
        let nodes =
            (cells <= MOST_PROBABILITIES as u64).then(|| self.best.iter().zip(&self.variables).map(node).collect())?;
        Some(Network { nodes, dag: self.dag(&self.best).ok()? })
    }
}

/// The tables' posterior means, each made when first needed.
pub struct Tables<'a> {
    ensemble: &'a Ensemble,
    tables: Vec<OnceLock<Vec<f64>>>,
}

impl<'a> Tables<'a> {
    pub fn new(ensemble: &'a Ensemble) -> Self {
        Self { ensemble, tables: vec![OnceLock::new(); ensemble.families.len()] }
    }

    #[inline]
    fn get(&self, id: FamilyId) -> &[f64] {
        self.tables[id as usize].get_or_init(|| self.ensemble.mean_table(id))
    }
}

/// The target's distribution, averaged over the networks, for one pattern of roles.
pub struct Classifier {
    pub plan: Plan,
    /// For each of the plan's groups.
    pub eliminations: Vec<Elimination>,
    levels: usize,
}

#[derive(Default)]
pub struct Scratch {
    results: Vec<Vec<f64>>,
    weights: Vec<f64>,
    product: Vec<f64>,
}

/// Multiplies independent groups' weights into `product`, and scales it to sum to one.
#[inline]
pub fn absorb(product: &mut [f64], weights: &[f64]) {
    product.iter_mut().zip(weights).for_each(|(product, weight)| *product *= weight);
    if product.iter().all(|&product| product < 1e-50) {
        normalise(product);
    }
}

impl Classifier {
    pub fn new(ensemble: &Ensemble, plan: Plan, roles: &[Role], target: Var) -> Result<Self> {
        let families = plan.groups.iter().flatten().map(|&id| ensemble.family(id));
        if let Some(family) = families.into_iter().find(|family| ensemble.cells(family) > MOST_PROBABILITIES as u64) {
            refuse!(
                "a table of {:?} has over {MOST_PROBABILITIES} cells, which is the limit. Run again with a lower --max-cells",
                ensemble.name(family.child)
            );
        }
        let eliminations =
            plan.groups.iter().map(|group| Elimination::new(ensemble, group, roles, target)).try_collect()?;
        Ok(Self { plan, eliminations, levels: ensemble.levels(target) })
    }

    /// Adds the target's probabilities to `out`.
    pub fn classify(&self, tables: &Tables, row: &[Code], scratch: &mut Scratch, out: &mut [f64]) {
        let Scratch { results, weights, product } = scratch;
        weights.clear();
        for elimination in &self.eliminations {
            weights.extend_from_slice(elimination.run(|id| tables.get(id), row, results));
        }
        for (groups, share) in &self.plan.variants {
            product.clear();
            product.resize(self.levels, 1.0);
            groups.iter().for_each(|group| absorb(product, &weights[group * self.levels..]));
            let scale = share / product.iter().sum::<f64>();
            out.iter_mut().zip(&*product).for_each(|(out, product)| *out += scale * product);
        }
    }
}
