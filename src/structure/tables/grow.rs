//! Finds larger parent sets by adding every variable in turn to the good smaller ones.

use super::pool::Pool;
use super::shortlist::{Find, Shortlist};
use crate::dag::Var;
use crate::error::Result;
use crate::mcmc::Progress;
use crate::score::{Fan, Key, Rows, Score, cost_of_a_set, nats, sets_per_batch};
use crate::structure::Work;
use crate::structure::target::Target;
use itertools::Itertools;
use rayon::prelude::*;

/// In the units of [`cost_of_a_set`].
const WORK_PER_SIZE: f64 = 2e10;

/// As many of each child's best finds as the job affords to extend.
pub fn frontier(target: &Target, finds: &[Vec<Find>]) -> Vec<Find> {
    let cost_of_one_each = target.variables().pow(2) as f64 * cost_of_a_set(&target.table);
    let each = ((WORK_PER_SIZE / cost_of_one_each) as usize).max(8);
    finds.iter().flat_map(|finds| finds.iter().take(each)).copied().collect()
}

/// Offers `shortlist` the good families that have one parent more than one of `frontier`.
pub fn extend(
    target: &Target,
    pool: &Pool,
    mut frontier: Vec<Find>,
    shortlist: &mut Shortlist,
    work: &mut Work,
) -> Result<()> {
    let (table, variables) = (&target.table, target.variables());
    frontier.retain(|find| target.allows_size(find.parents.len() + 1, 2 * table.cells(&find.parents.with(find.child))));
    // The scorer splits rows by a base's last variables first, and reuses what neighbours share.
    let by_last =
        |a: &Key, b: &Key| a.0.cmp(&b.0).then_with(|| a.1.as_slice().iter().rev().cmp(b.1.as_slice().iter().rev()));
    let bases = |find: &Find| {
        [find.parents, find.parents.with(find.child)].map(|base| (Rows::of_family(table, find.child), base))
    };
    frontier.sort_by(|a, b| by_last(&bases(a)[0], &bases(b)[0]));
    let per_batch = (sets_per_batch(table) / (2 * variables)).max(1);
    let batches = frontier.chunks(per_batch).enumerate().map(|(index, finds)| {
        let bases = finds.iter().flat_map(bases).sorted_unstable_by(by_last).dedup();
        ((index, finds), bases.map(|(rows, base)| Fan { rows, base, extras: table.vars() }).collect())
    });
    let progress = work.progress;
    work.score_in_turn(target.statistic(), batches, |&(index, finds), fans, scores| {
        progress(Progress::Scoring {
            parents: finds[0].parents.len() + 1,
            done: (index * per_batch) as f64 / frontier.len() as f64,
        });
        let of_base = |base: Key| scores[fans.partition_point(|fan| by_last(&(fan.rows, fan.base), &base).is_lt())];
        let extensions = |find: &Find| good_extensions(target, pool, find, bases(find).map(of_base));
        shortlist.extend(finds.par_iter().flat_map_iter(extensions).collect());
    })
}

/// `scores` are those of the find's parents with each extra, and of its family with each extra.
fn good_extensions(target: &Target, pool: &Pool, find: &Find, scores: [&[Score]; 2]) -> Vec<Find> {
    let (child, size) = (find.child, find.parents.len());
    let usual_prior_change = target
        .priced(child)
        .is_empty()
        .then(|| target.log_prior_of_size(child, size + 1) - target.log_prior_of_size(child, size));
    let extension = |(extra, (without, with)): (Var, (&Score, &Score))| {
        if extra == child || find.parents.contains(extra) {
            return None;
        }
        let (score, parents) = (with - without, || find.parents.with(extra));
        let prior_change =
            usual_prior_change.unwrap_or_else(|| target.log_prior_change(child, &find.parents, &parents()));
        let gain = nats(score - find.score) + prior_change;
        let is_news = pool.is_worthwhile(gain + find.lead.min(0.0), gain)
            && target.allows(child, &parents())
            && !pool.contains(child, &parents());
        is_news.then(|| pool.judge(target, child, parents(), score, gain))?
    };
    (0..).zip(scores[0].iter().zip(scores[1])).filter_map(extension).collect()
}
