//! The parent sets found so far that are worth a place in the tables.

use super::shortlist::{Find, Shortlist};
use super::{NodeTable, Tables, exhaustive, grow};
use crate::dag::{Var, VarSet};
use crate::error::Result;
use crate::score::{Cache, Score};
use crate::serial::Map;
use crate::structure::Work;
use crate::structure::target::Target;
use rayon::prelude::*;

/// However hard a set is to leave, that counts for no more than this many nats.
const MOST_STICKINESS: f64 = 4.0;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Entry {
    score: Score,
    /// Whether a chain has held it.
    in_use: bool,
    /// Whether every set with one more parent has been scored.
    extended: bool,
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Pool {
    nodes: Vec<Map<VarSet, Entry>>,
    /// Every set of up to this many parents was scored.
    pub exhaustive_parents: usize,
    pub(super) margin: f64,
}

impl Pool {
    pub fn empty(target: &Target) -> Self {
        // With more variables, a local move takes longer to leave a set at the same margin.
        let margin = 1.5 + 0.5 * libm::log(target.variables() as f64);
        Self { nodes: vec![Map::default(); target.variables()], exhaustive_parents: 0, margin }
    }

    /// Whether a stored pool can be one of this target.
    pub fn is_sound(&self, target: &Target) -> bool {
        let is_node = |(child, sets): (Var, &Map<VarSet, Entry>)| {
            sets.iter().all(|(set, entry)| target.has_family(child, set) && entry.score.unsigned_abs() < 1 << 61)
        };
        self.nodes.len() == target.variables()
            && (0..).zip(&self.nodes).all(is_node)
            && (0.0..100.0).contains(&self.margin)
    }

    /// Scores every set up to the size that the job affords, then extends the good ones.
    pub fn build(target: &Target, work: &mut Work) -> Result<Self> {
        let exhaustive_parents = exhaustive::affordable_parents(target);
        let mut pool = Self { exhaustive_parents, ..Self::empty(target) };
        let mut sweep = exhaustive::Sweep::new(target);
        let mut newest = Vec::new();
        for parents in 0..=target.max_parents {
            let mut shortlist = Shortlist::new(target.variables());
            if parents <= exhaustive_parents {
                sweep.next_size(&pool, &mut shortlist, work)?;
            } else {
                pool.extend(target, grow::frontier(target, &newest), &mut shortlist, work)?;
            }
            newest = shortlist.finish();
            pool.insert(newest.iter().flatten());
        }
        pool.grow_apart(target, work)?;
        Ok(pool)
    }

    /// Searches for the children whose rows or prior are their own. Their required parents are
    /// extended by every variable, and then once more, so that no pair is missed.
    fn grow_apart(&mut self, target: &Target, work: &mut Work) -> Result<()> {
        let mut families = Vec::new();
        for child in target.table.vars().filter(|&child| !target.is_plain(child)) {
            let required = target.required(child);
            let extras = target.table.vars().filter(|&extra| extra != child && !required.contains(extra));
            let sets = extras.map(|extra| required.with(extra)).filter(|set| target.allows(child, set));
            families.extend(std::iter::once(required).chain(sets).map(|set| (child, set, None)));
        }
        if families.is_empty() {
            return Ok(());
        }
        let scores = target.cache().families(&families, work.scorer, work.clock)?;
        let mut frontier = Vec::new();
        for ((child, parents, _), score) in families.into_iter().zip(scores) {
            let find = self.judge(target, child, parents, score, f64::INFINITY);
            self.insert(find.iter());
            if parents != target.required(child) && (find.is_some() || self.exhaustive_parents > 1) {
                frontier.push(find.unwrap_or(Find { child, parents, score, lead: 0.0 }));
            }
        }
        while !frontier.is_empty() {
            let mut shortlist = Shortlist::new(target.variables());
            grow::extend(target, self, frontier, &mut shortlist, work)?;
            let newest = shortlist.finish();
            self.insert(newest.iter().flatten());
            frontier = grow::frontier(target, &newest);
        }
        Ok(())
    }

    /// Gives every set its mean score over these completions.
    pub fn rescore(&mut self, completions: &[Option<u16>], cache: &mut Cache, work: &mut Work) -> Result<()> {
        for (child, known) in (0..).zip(&mut self.nodes) {
            let families: Vec<_> = known
                .keys()
                .flat_map(|&set| completions.iter().map(move |&completion| (child, set, completion)))
                .collect();
            cache.forget_if_full();
            let scores = cache.families(&families, work.scorer, work.clock)?;
            for (entry, scores) in known.values_mut().zip(scores.chunks(completions.len())) {
                entry.score = scores.iter().map(|score| score / scores.len() as Score).sum();
            }
        }
        Ok(())
    }

    /// Whether a set is worth keeping, by its log weight less that of its best subset, and less
    /// that of its best subset with one parent fewer.
    ///
    /// The first bounds how often a chain holds it, and the second tells how long the chain then
    /// stays. Left to the local moves, it would add their product to the variance.
    pub(super) fn is_worthwhile(&self, lead: f64, nearest_lead: f64) -> bool {
        lead + nearest_lead.min(MOST_STICKINESS) >= -2.0 * self.margin
    }

    /// The family as a find, if it is worth keeping. Subsets outside the pool count only through
    /// `nearest_lead`, the least that the caller knows.
    pub(super) fn judge(
        &self,
        target: &Target,
        child: Var,
        parents: VarSet,
        score: Score,
        mut nearest_lead: f64,
    ) -> Option<Find> {
        let (known, size) = (&self.nodes[usize::from(child)], parents.len());
        let mut lead = nearest_lead;
        // Of a large set's many subsets, the nearest and the smallest nearly always hold the best.
        let is_telling =
            |positions: &usize| size <= 4 || positions.count_ones() <= 1 || positions.count_ones() as usize + 1 == size;
        for positions in (0..(1usize << size) - 1).rev().filter(is_telling) {
            let subset = parents.select(positions);
            let Some(entry) = known.get(&subset) else { continue };
            let over_subset =
                target.log_weight(child, &parents, score) - target.log_weight(child, &subset, entry.score);
            lead = lead.min(over_subset);
            if subset.len() + 1 == size {
                nearest_lead = nearest_lead.min(over_subset);
            }
            if !self.is_worthwhile(lead, nearest_lead) {
                return None;
            }
        }
        Some(Find { child, parents, score, lead })
    }

    fn insert<'a>(&mut self, finds: impl Iterator<Item = &'a Find>) {
        for find in finds {
            let entry =
                Entry { score: find.score, in_use: false, extended: find.parents.len() < self.exhaustive_parents };
            self.nodes[usize::from(find.child)].entry(find.parents).or_insert(entry);
        }
    }

    fn entry(&mut self, child: Var, parents: &VarSet) -> Option<&mut Entry> {
        self.nodes[usize::from(child)].get_mut(parents)
    }

    fn extend(
        &mut self,
        target: &Target,
        mut frontier: Vec<Find>,
        shortlist: &mut Shortlist,
        work: &mut Work,
    ) -> Result<()> {
        frontier.retain(|find| {
            self.entry(find.child, &find.parents).is_some_and(|entry| !std::mem::replace(&mut entry.extended, true))
        });
        grow::extend(target, self, frontier, shortlist, work)
    }

    /// Adds families that the chains kept visiting, and the good sets with one parent more.
    pub fn add_visited(&mut self, target: &Target, visited: Vec<Find>, work: &mut Work) -> Result<()> {
        self.insert(visited.iter());
        let mut shortlist = Shortlist::new(target.variables());
        self.extend(target, visited, &mut shortlist, work)?;
        self.insert(shortlist.finish().iter().flatten());
        Ok(())
    }

    pub fn mark_in_use(&mut self, child: Var, parents: &VarSet) {
        if let Some(entry) = self.entry(child, parents) {
            entry.in_use = true;
        }
    }

    pub(super) fn contains(&self, child: Var, parents: &VarSet) -> bool {
        self.nodes[usize::from(child)].contains_key(parents)
    }

    pub fn tables(&self) -> Tables {
        let table = |known: &Map<VarSet, Entry>| {
            let untried = known.values().all(|entry| !entry.in_use);
            NodeTable::new(known.iter().map(|(set, entry)| (*set, entry.score)).collect(), |set| {
                untried || known[set].in_use
            })
        };
        Tables(self.nodes.par_iter().map(table).collect())
    }
}
