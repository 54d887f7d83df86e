//! A thinned sample of networks, each family with the statistics that its parameters' posterior needs.

use crate::clock::Clock;
use crate::dag::{Dag, Var, VarSet, checked_dag};
use crate::error::{Result, check_stored};
use crate::score::bge::family_moments;
use crate::score::{MAX_CELLS, add_occupied, family_counts};
use crate::structure::{Draw, Posterior};
use crate::table::{Cells, ColumnReport, Scale, Table};
use hashbrown::HashMap;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::mem::take;

const FORMAT_VERSION: u32 = 1;

/// The clock is looked at after networks of about this many cells in all.
const CELLS_PER_LOOK: usize = 1 << 26;

/// A position in [`Ensemble::families`].
pub type FamilyId = u32;

/// Has `cells` and `counts` under BDeu, and the other three under BGe.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Family {
    pub child: Var,
    pub parents: VarSet,
    /// The occupied cells. The child's level changes fastest, then the last parent's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub counts: Vec<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<usize>,
    /// Of the parents and then the child.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub means: Vec<f64>,
    /// BGe's matrix R, row by row.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scatter: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Ensemble {
    format_version: u32,
    pub variables: Vec<ColumnReport>,
    pub ess: f64,
    /// Each arc as `[from, to]`.
    pub consensus: Vec<[Var; 2]>,
    /// A network has one family for each variable, in order.
    pub best: Vec<FamilyId>,
    pub networks: Vec<Vec<FamilyId>>,
    pub families: Vec<Family>,
    /// Each population's log score, thinned, after burn-in. All are equally long.
    #[serde(default)]
    pub traces: Vec<Vec<f64>>,
}

impl Family {
    fn fit(table: &Table, values: &Cells, child: Var, parents: VarSet) -> Self {
        let family = Self { child, parents, ..Self::default() };
        if table.is_continuous() {
            let (rows, means, scatter) = family_moments(table, values, child, parents);
            Self { rows: Some(rows), means, scatter, ..family }
        } else {
            let (cells, counts) = family_counts(table, values, child, parents);
            Self { cells, counts, ..family }
        }
    }

    /// The parents, then the child.
    pub fn members(&self) -> impl DoubleEndedIterator<Item = Var> + Clone {
        self.parents.as_slice().iter().copied().chain([self.child])
    }
}

impl Ensemble {
    /// Fits fewer networks, though never none, if `clock` cuts it short.
    pub fn fit(table: &Table, columns: &[ColumnReport], ess: f64, posterior: &Posterior, clock: &Clock) -> Self {
        let draws: Vec<&Draw> = [&posterior.best.draw].into_iter().chain(&posterior.networks).collect();
        let (mut ids, mut families, mut networks) = (HashMap::new(), Vec::new(), Vec::<Vec<FamilyId>>::new());
        for draws in draws.chunks((CELLS_PER_LOOK / (table.rows() * table.variables())).max(2)) {
            let mut wanted = Vec::new();
            for (place, draw) in draws.iter().enumerate() {
                let id_of = |child: Var| {
                    let parents = draw.dag.parents(child);
                    // A family with gaps has each network's own values in them.
                    let has_gaps =
                        table.has_gaps() && parents.iter().chain([&child]).any(|&var| !table.gaps(var).is_empty());
                    *ids.entry((child, parents, has_gaps.then_some(networks.len()))).or_insert_with(|| {
                        wanted.push((place, child, parents.iter().copied().collect()));
                        (families.len() + wanted.len() - 1) as FamilyId
                    })
                };
                let network = table.vars().map(id_of).collect();
                networks.push(network);
            }
            families.par_extend(wanted.par_chunk_by(|a, b| a.0 == b.0).flat_map_iter(|wanted| {
                let values = table.cells_with(&draws[wanted[0].0].guesses);
                wanted
                    .par_iter()
                    .map(|&(_, child, parents)| Family::fit(table, &values, child, parents))
                    .collect::<Vec<_>>()
            }));
            if clock.agree().is_err() {
                break;
            }
        }
        let own = families.iter_mut().map(|family: &mut Family| (take(&mut family.cells), take(&mut family.counts)));
        for (counts, family) in add_occupied(table.shards(), own.collect()).into_iter().zip(&mut families) {
            (family.cells, family.counts) = counts;
        }
        Self {
            format_version: FORMAT_VERSION,
            variables: columns.iter().filter(|column| column.is_variable()).cloned().collect(),
            ess,
            consensus: posterior.consensus.arcs().collect(),
            best: networks.remove(0),
            networks,
            families,
            traces: posterior.settled_traces(),
        }
    }

    pub fn is_continuous(&self) -> bool {
        self.variables[0].scale.is_some()
    }

    #[inline]
    pub fn levels(&self, var: Var) -> usize {
        self.variables[usize::from(var)].levels
    }

    pub fn name(&self, var: Var) -> &str {
        &self.variables[usize::from(var)].name
    }

    pub fn scale(&self, var: Var) -> &Scale {
        self.variables[usize::from(var)].scale.as_ref().expect("the ensemble is continuous")
    }

    #[inline]
    pub fn family(&self, id: FamilyId) -> &Family {
        &self.families[id as usize]
    }

    /// The size of a family's table.
    pub fn cells(&self, family: &Family) -> u64 {
        family.members().fold(1, |cells, var| cells.saturating_mul(self.levels(var) as u64))
    }

    pub fn dag(&self, network: &[FamilyId]) -> Result<Dag> {
        checked_dag(network.iter().map(|&id| self.family(id).parents.as_slice()), |var| self.name(var))
    }

    pub fn consensus_dag(&self) -> Result<Dag> {
        let mut parents = vec![Vec::new(); self.variables.len()];
        self.consensus.iter().for_each(|&[from, to]| parents[usize::from(to)].push(from));
        checked_dag(parents.iter().map(Vec::as_slice), |var| self.name(var))
    }

    /// Whether the parts of a stored ensemble fit together.
    pub fn check(&self) -> Result<()> {
        let exists = |var: Var| usize::from(var) < self.variables.len();
        let is_variable = |column: &ColumnReport| match &column.scale {
            Some(scale) => self.is_continuous() && scale.is_sound(),
            None => {
                !self.is_continuous()
                    && column.cut_points.len() < column.levels
                    && column.levels == column.level_names.len()
            }
        };
        let is_family = |family: &Family| {
            let size = family.parents.len() + 1;
            let has_statistics = || match self.is_continuous() {
                true => family.means.len() == size && family.scatter.len() == size * size && family.rows.is_some(),
                false => {
                    let cells = self.cells(family);
                    cells <= MAX_CELLS
                        && family.cells.len() == family.counts.len()
                        && family.cells.iter().all(|&cell| cell < cells)
                }
            };
            family.members().all(exists) && family.members().all_unique() && has_statistics()
        };
        let is_network = |network: &Vec<FamilyId>| {
            let children =
                network.iter().map(|&id| self.families.get(id as usize).map(|family| usize::from(family.child)));
            children.eq((0..self.variables.len()).map(Some))
        };
        let is_sound = !self.variables.is_empty()
            && self.ess > 0.0
            && !self.networks.is_empty()
            && self.variables.iter().all(is_variable)
            && self.families.iter().all(is_family)
            && self.networks.iter().chain([&self.best]).all(is_network)
            && self.consensus.as_flattened().iter().copied().all(exists);
        check_stored(self.format_version, FORMAT_VERSION, is_sound)
    }
}
