//! Finds larger parent sets by adding every variable in turn to the good smaller ones.

use super::pool::Pool;
use super::shortlist::{Find, Shortlist};
use crate::dag::{Var, VarSet};
use crate::error::Result;
use crate::mcmc::Progress;
use crate::score::{Fan, Score, sets_per_batch};
use crate::structure::Work;
use crate::structure::target::Target;
use itertools::Itertools;
use rayon::prelude::*;

/// In sets × rows, with a set's fixed cost counted as 1,000 rows.
const WORK_PER_SIZE: f64 = 2e10;

/// As many of each child's best finds as the job affords to extend.
pub fn frontier(target: &Target, finds: &[Vec<Find>]) -> Vec<Find> {
    let cost_of_one_each = target.variables().pow(2) as f64 * (target.table.rows() + 1000) as f64;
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
    let by_last = |a: &VarSet, b: &VarSet| a.as_slice().iter().rev().cmp(b.as_slice().iter().rev());
    frontier.sort_by(|a, b| by_last(&a.parents, &b.parents));
    let per_batch = (sets_per_batch(table.rows()) / (2 * variables)).max(1);
    let batches = frontier.chunks(per_batch).enumerate().map(|(index, finds)| {
        let bases = finds
            .iter()
            .flat_map(|find| [find.parents, find.parents.with(find.child)])
            .sorted_unstable_by(by_last)
            .dedup();
        ((index, finds), bases.map(|base| Fan { base, extras: table.vars() }).collect())
    });
    let progress = work.progress;
    work.score_in_turn(target.statistic, batches, |&(index, finds), fans, scores| {
        progress(Progress::Scoring {
            parents: finds[0].parents.len() + 1,
            done: (index * per_batch) as f64 / frontier.len() as f64,
        });
        let of_base = |base: &VarSet| scores[fans.partition_point(|fan| by_last(&fan.base, base).is_lt())];
        let extensions = |find: &Find| {
            good_extensions(target, pool, find, of_base(&find.parents.with(find.child)), of_base(&find.parents))
        };
        shortlist.extend(finds.par_iter().flat_map_iter(extensions).collect());
    })
}

fn good_extensions(
    target: &Target,
    pool: &Pool,
    find: &Find,
    with_child: &[Score],
    without_child: &[Score],
) -> Vec<Find> {
    let (child, size) = (find.child, find.parents.len());
    let extension = |(extra, (with, without)): (Var, (&Score, &Score))| {
        let score = with - without;
        let gain = target.log_weight(size + 1, score) - target.log_weight(size, find.score);
        if !pool.is_worthwhile(gain + find.lead.min(0.0), gain) || extra == child || find.parents.contains(extra) {
            return None;
        }
        let parents = find.parents.with(extra);
        (target.allows(child, &parents) && !pool.contains(child, &parents))
            .then(|| pool.judge(target, child, parents, score, gain))?
    };
    (0..).zip(with_child.iter().zip(without_child)).filter_map(extension).collect()
}
