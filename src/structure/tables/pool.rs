//! The parent sets found so far that none of their own subsets beats by much.

use super::{NodeTable, Tables, exhaustive, grow};
use crate::dag::{Var, VarSet};
use crate::error::Result;
use crate::score::Score;
use crate::structure::Work;
use crate::structure::target::Target;
use crate::tune;
use hashbrown::HashMap;
use rayon::prelude::*;

/// A scored family.
#[derive(Clone, Copy)]
pub struct Find {
    pub child: Var,
    pub parents: VarSet,
    pub score: Score,
    /// Its log weight less that of its best subset: no graph favours it by more than this.
    pub lead: f64,
}

struct Entry {
    score: Score,
    lead: f64,
    /// Whether every set with one more parent has been scored.
    extended: bool,
}

pub struct Pool {
    nodes: Vec<HashMap<VarSet, Entry>>,
    /// Every set of up to this many parents was scored.
    pub exhaustive_parents: usize,
    pub(super) margin: f64,
}

/// The best of a stream of finds, by lead, for each child.
pub(super) struct Shortlist {
    nodes: Vec<Vec<Find>>,
    keep: usize,
}

impl Shortlist {
    pub fn new(variables: usize, keep: usize) -> Self {
        Self { nodes: vec![Vec::new(); variables], keep }
    }

    pub fn extend(&mut self, finds: impl IntoIterator<Item = Find>) {
        for find in finds {
            let list = &mut self.nodes[usize::from(find.child)];
            list.push(find);
            if list.len() >= 4 * self.keep {
                Self::trim(list, self.keep);
            }
        }
    }

    fn trim(list: &mut Vec<Find>, keep: usize) {
        list.sort_unstable_by(|a, b| a.parents.cmp(&b.parents).then(a.lead.total_cmp(&b.lead)));
        list.dedup_by_key(|find| find.parents);
        list.sort_by(|a, b| b.lead.total_cmp(&a.lead));
        list.truncate(keep);
    }

    /// Each child's finds, best first.
    pub fn finish(mut self) -> Vec<Vec<Find>> {
        self.nodes.par_iter_mut().for_each(|list| Self::trim(list, self.keep));
        self.nodes
    }
}

impl Pool {
    /// Scores every set up to the size that the job affords, then extends the good ones.
    pub fn build(target: &Target, work: &mut Work) -> Result<Self> {
        let exhaustive_parents = exhaustive::affordable_parents(target);
        let nodes = (0..target.variables()).map(|_| HashMap::new()).collect();
        let mut pool = Self { nodes, exhaustive_parents, margin: tune("MARGIN", 3.0) };
        let mut sweep = exhaustive::Sweep::new(target);
        let mut newest = Vec::new();
        for parents in 0..=target.max_parents {
            let mut shortlist = Shortlist::new(target.variables(), tune("KEEP", 300.0) as usize);
            if parents <= exhaustive_parents {
                sweep.next_size(&pool, &mut shortlist, work)?;
            } else {
                let frontier = grow::frontier(target, &newest);
                pool.extend(target, frontier, &mut shortlist, work)?;
            }
            newest = shortlist.finish();
            pool.insert(newest.iter().flatten());
            if tune("V", 0.0) > 0.0 { eprintln!("size {parents} {:.3}s: {} sets, exhaustive {exhaustive_parents}", work.clock.seconds(), newest.iter().flatten().count()); }
        }
        Ok(pool)
    }

    fn insert<'a>(&mut self, finds: impl Iterator<Item = &'a Find>) {
        for find in finds {
            let entry = Entry { score: find.score, lead: find.lead, extended: find.parents.len() < self.exhaustive_parents };
            self.nodes[usize::from(find.child)].entry(find.parents).or_insert(entry);
        }
    }

    fn extend(&mut self, target: &Target, frontier: Vec<Find>, shortlist: &mut Shortlist, work: &mut Work) -> Result<()> {
        for find in &frontier {
            self.nodes[usize::from(find.child)].get_mut(&find.parents).expect("the frontier is in the pool").extended = true;
        }
        grow::extend(target, self, frontier, shortlist, work)
    }

    /// Adds families that the chains kept visiting, and the good sets with one parent more.
    pub fn add_visited(&mut self, target: &Target, visited: &[(Var, VarSet, Score)], work: &mut Work) -> Result<()> {
        let find = |&(child, parents, score): &(Var, VarSet, Score)| Find { child, parents, score, lead: self.lead(target, child, &parents, score) };
        let mut finds: Vec<Find> = visited.iter().map(find).collect();
        self.insert(finds.iter());
        finds.retain(|find| find.parents.len() < target.max_parents && !self.nodes[usize::from(find.child)][&find.parents].extended);
        let mut shortlist = Shortlist::new(target.variables(), tune("KEEP", 300.0) as usize);
        self.extend(target, finds, &mut shortlist, work)?;
        self.insert(shortlist.finish().iter().flatten());
        Ok(())
    }

    pub(super) fn contains(&self, child: Var, parents: &VarSet) -> bool {
        self.nodes[usize::from(child)].contains_key(parents)
    }

    /// A family's log weight less that of its best subset in the pool.
    pub(super) fn lead(&self, target: &Target, child: Var, parents: &VarSet, score: Score) -> f64 {
        let known = &self.nodes[usize::from(child)];
        let weights = parents.proper_subsets().filter_map(|subset| Some(target.log_weight(subset.len(), known.get(&subset)?.score)));
        target.log_weight(parents.len(), score) - weights.fold(f64::NEG_INFINITY, f64::max)
    }

    pub fn tables(&self, target: &Target) -> Tables {
        let table = |known: &HashMap<VarSet, Entry>| NodeTable::new(target, known.iter().map(|(set, entry)| (*set, entry.score)).collect());
        Tables(self.nodes.par_iter().map(table).collect())
    }
}
