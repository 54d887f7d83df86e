//! Scores every variable set, one size at a time. Parents that act only together, as in XOR,
//! pass no screen, and every population would miss them alike.
//!
//! Sets are numbered in colexicographic order. Those that differ only in their least member are
//! then neighbours: they make one fan, and their subsets' scores lie side by side.

use super::pool::Pool;
use super::shortlist::{Find, Shortlist};
use crate::dag::{Var, VarSet};
use crate::error::Result;
use crate::mcmc::Progress;
use crate::score::{Fan, Rows, Score, cost_of_a_set, nats, of_empty_set, sets_per_batch};
use crate::structure::Work;
use crate::structure::target::Target;
use rayon::prelude::*;
use smallvec::SmallVec;

/// Up to this many variables, every pair of parents is scored whatever it costs.
const ALWAYS_PAIRS: usize = 2000;

/// For any larger size, in the units of [`cost_of_a_set`].
const MOST_WORK: f64 = 3e8;

fn choose(from: usize, size: usize) -> usize {
    (0..size).fold(1, |ways, taken| ways.saturating_mul(from.saturating_sub(taken)) / (taken + 1))
}

/// C(variable, place) for every variable, since ranks are needed for every find.
struct Ranks(Vec<[usize; VarSet::CAPACITY + 1]>);

impl Ranks {
    fn of_set(&self, set: &VarSet) -> usize {
        self.sum(set, 1)
    }

    /// The rank of `base` with the variable 0 added, which the other lesser variables follow.
    fn of_fan(&self, base: &VarSet) -> usize {
        self.sum(base, 2)
    }

    fn sum(&self, set: &VarSet, first_place: usize) -> usize {
        set.iter().zip(first_place..).map(|(var, place)| self.0[usize::from(var)][place]).sum()
    }
}

pub fn affordable_parents(target: &Target) -> usize {
    let variables = target.variables();
    let floor = if variables <= ALWAYS_PAIRS { 2 } else { 1 };
    let affordable =
        |&parents: &usize| choose(variables, parents + 1) as f64 * cost_of_a_set(&target.table) <= MOST_WORK;
    (floor + 1..=target.max_parents).take_while(affordable).last().unwrap_or(floor).min(target.max_parents)
}

/// The sets of `size` variables in colexicographic order.
fn colex_sets(variables: usize, size: usize) -> impl Iterator<Item = VarSet> {
    std::iter::successors(Some((0..size as Var).collect::<SmallVec<[Var; VarSet::CAPACITY]>>()), move |set| {
        let bound = |place: usize| set.get(place + 1).copied().unwrap_or(variables as Var);
        let place = (0..size).find(|&place| set[place] + 1 < bound(place))?;
        Some((0..place as Var).chain([set[place] + 1]).chain(set[place + 1..].iter().copied()).collect())
    })
    .map(|set| set.into_iter().collect())
}

pub struct Sweep<'a> {
    target: &'a Target,
    /// All plain children have this one's prior. The others are searched for apart.
    plain_child: Option<Var>,
    ranks: Ranks,
    /// T by size and rank. Sets that the cell cap rules out hold 0, and are never read.
    scores: Vec<Vec<Score>>,
}

impl<'a> Sweep<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self {
            target,
            ranks: Ranks((0..target.variables()).map(|var| std::array::from_fn(|place| choose(var, place))).collect()),
            plain_child: target.table.vars().find(|&child| target.is_plain(child)),
            scores: vec![vec![of_empty_set(&target.table, target.statistic(), Rows::ALL)]],
        }
    }

    /// Offers `shortlist` the families with one parent more than the last call did.
    pub fn next_size(&mut self, pool: &Pool, shortlist: &mut Shortlist, work: &mut Work) -> Result<()> {
        let (table, parents) = (&self.target.table, self.scores.len() - 1);
        let total = choose(table.variables(), parents + 1);
        let mut kept = vec![0; if parents < pool.exhaustive_parents { total } else { 0 }];
        let bases = colex_sets(table.variables(), parents)
            .filter(|base| self.target.allows_size(parents, 2 * table.cells(base)));
        let mut fans = bases
            .map(|base| Fan {
                rows: Rows::ALL,
                base,
                extras: 0..base.iter().next().unwrap_or(table.variables() as Var),
            })
            .filter(|fan| !fan.extras.is_empty())
            .peekable();
        let batches = std::iter::from_fn(|| {
            let done = self.ranks.of_fan(&fans.peek()?.base) as f64 / total as f64;
            let (mut batch, mut sets) = (Vec::new(), 0);
            while let Some(fan) = fans.next_if(|_| sets < sets_per_batch(table)) {
                sets += fan.extras.len();
                batch.push(fan);
            }
            Some((done, batch))
        });
        let progress = work.progress;
        work.score_in_turn(self.target.statistic(), batches, |&done, fans, scores| {
            progress(Progress::Scoring { parents, done });
            shortlist.extend(
                fans.par_iter()
                    .zip(scores)
                    .flat_map_iter(|(fan, scores)| self.finds(pool, &fan.base, scores))
                    .collect(),
            );
            if !kept.is_empty() {
                for (fan, scores) in fans.iter().zip(scores) {
                    kept[self.ranks.of_fan(&fan.base)..][..scores.len()].copy_from_slice(scores);
                }
            }
        })?;
        self.scores.push(kept);
        Ok(())
    }

    fn score_of(&self, set: &VarSet) -> Score {
        self.scores[set.len()][self.ranks.of_set(set)]
    }

    /// The good families among the sets of one fan.
    fn finds(&self, pool: &Pool, base: &VarSet, scores: &[Score]) -> Vec<Find> {
        let (target, parents) = (self.target, base.len());
        let prior_change = self.plain_child.filter(|_| parents > 0).map_or(0.0, |child| {
            target.log_prior_of_size(child, parents) - target.log_prior_of_size(child, parents - 1)
        });
        // In a good family the extra depends on some member of the base, given the others.
        let mut strongest = vec![if parents == 0 { Score::MAX } else { Score::MIN }; scores.len()];
        for member in base.iter() {
            let others = base.without(member);
            let offset = self.score_of(&others) - self.score_of(base);
            for ((strongest, with), without) in
                strongest.iter_mut().zip(scores).zip(&self.scores[parents][self.ranks.of_fan(&others)..])
            {
                *strongest = (with - without + offset).max(*strongest);
            }
        }
        let mut finds = Vec::new();
        for (extra, (&joint, &strongest)) in (0..).zip(scores.iter().zip(&strongest)) {
            if nats(strongest) + prior_change < -pool.margin || !target.is_within_caps(extra, base) {
                continue;
            }
            let set = base.with(extra);
            for child in set.iter().filter(|&child| target.is_plain(child)) {
                let family = set.without(child);
                let score = joint - self.score_of(&family);
                let lead_over = |dropped: Var| {
                    nats(score - self.score_of(&set.without(dropped)) + self.score_of(&family.without(dropped)))
                        + prior_change
                };
                let lead = family.iter().map(lead_over).fold(f64::INFINITY, f64::min);
                if lead >= -pool.margin && target.obeys_knowledge(child, &family) {
                    finds.extend(pool.judge(target, child, family, score, lead));
                }
            }
        }
        finds
    }
}
