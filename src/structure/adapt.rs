//! What burn-in learns from the families that the chains held.

use super::Work;
use super::tables::{Find, Pool, Tables};
use super::target::Target;
use crate::dag::{Var, VarSet};
use crate::error::Result;
use crate::score::{Cache, nats};
use crate::serial::Map;
use itertools::Itertools;

/// How often each family was held at the end of a sweep.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Visits(Map<(Var, VarSet), u32>);

/// Past this many families, a population counts only those that it has already met.
const MOST_FAMILIES: usize = 1 << 19;

/// A parent set this large, outside the tables, takes many steps to leave.
const DEEP_PARENTS: usize = 4;

const COMMON_SHARE: f64 = 0.003;

/// About what 40 rare rows among 2,000 cost.
const LITTLE_LEFT_NATS: f64 = 200.0;
const NOTHING_LEFT_NATS: f64 = 20.0;

impl Visits {
    pub fn is_sound(&self, target: &Target) -> bool {
        self.0.keys().all(|(child, parents)| target.has_family(*child, parents))
    }

    pub fn note(&mut self, child: Var, parents: VarSet) {
        if self.0.len() < MOST_FAMILIES || self.0.contains_key(&(child, parents)) {
            *self.0.entry((child, parents)).or_default() += 1;
        }
    }
}

/// The families of one epoch in a fixed order, each with the share of the time that it was held.
pub struct Shares(Vec<(Var, VarSet, f64)>);

impl Shares {
    pub fn new(variables: usize, populations: impl Iterator<Item = Visits>) -> Self {
        let visits = populations.flat_map(|visits| visits.0.0).sorted_unstable();
        let visits = visits.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) }).collect_vec();
        let per_node = visits.iter().map(|&(_, count)| f64::from(count)).sum::<f64>() / variables as f64;
        Self(
            visits.into_iter().map(|((child, parents), count)| (child, parents, f64::from(count) / per_node)).collect(),
        )
    }

    fn at_least(&self, least: f64) -> impl Iterator<Item = (Var, VarSet)> {
        self.0.iter().filter(move |family| family.2 >= least).map(|&(child, parents, _)| (child, parents))
    }

    /// Puts the common families in the pool, and all that were held in its core.
    pub fn teach(&self, pool: &mut Pool, target: &Target, cache: &mut Cache, work: &mut Work) -> Result<()> {
        let common = self.at_least(COMMON_SHARE).map(|(child, parents)| (child, parents, None)).collect_vec();
        let scores = cache.families(&common, work.scorer, work.clock)?;
        let finds = common.into_iter().zip(scores).map(|((child, parents, _), score)| Find {
            child,
            parents,
            score,
            lead: 0.0,
        });
        pool.add_visited(target, finds.collect(), work)?;
        self.at_least(0.0).for_each(|(child, parents)| pool.mark_in_use(child, &parents));
        Ok(())
    }

    /// The nodes that their usual parents all but determine. More parents can gain them nothing,
    /// so they wander widely, which is dear to score, and are never held for long.
    pub fn determined(&self, tables: &Tables) -> Vec<Var> {
        let nodes = self.0.chunk_by(|a, b| a.0 == b.0);
        nodes
            .filter(|families| unexplained(families, tables) < NOTHING_LEFT_NATS)
            .map(|families| families[0].0)
            .collect()
    }

    /// The nodes that large parent sets can trap: those seen in one, and those with so little
    /// left to explain that a few chance parents might explain it all.
    pub fn walkers(&self, target: &Target, tables: &Tables) -> Vec<Var> {
        let is_walker = |families: &[(Var, VarSet, f64)]| {
            let table = tables.of(families[0].0);
            let deep = families
                .iter()
                .filter(|(_, parents, _)| parents.len() >= DEEP_PARENTS && table.find(parents).is_none());
            deep.map(|family| family.2).sum::<f64>() > COMMON_SHARE || unexplained(families, tables) < LITTLE_LEFT_NATS
        };
        let nodes = self.0.chunk_by(|a, b| a.0 == b.0);
        let fewest_cells: u64 =
            target.table.vars().map(|var| target.table.levels(var) as u64).k_smallest(DEEP_PARENTS + 1).product();
        let can_go_deep = |child: Var| {
            !target.table.is_continuous()
                && target.allows_size(DEEP_PARENTS + 1, fewest_cells.saturating_mul(target.table.levels(child) as u64))
        };
        nodes
            .filter(|families| can_go_deep(families[0].0) && is_walker(families))
            .map(|families| families[0].0)
            .collect()
    }
}

/// The nats that one node's most common parent set leaves unexplained.
fn unexplained(families: &[(Var, VarSet, f64)], tables: &Tables) -> f64 {
    let usual = families.iter().max_by(|a, b| a.2.total_cmp(&b.2));
    let score = usual.and_then(|(child, parents, _)| Some(tables.of(*child).score(tables.of(*child).find(parents)?)));
    score.map_or(f64::INFINITY, |score| -nats(score))
}
