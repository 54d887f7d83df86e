//! How far a run has come, and what it does next.
//!
//! Burn-in is a series of ever longer epochs, each dropped once the sampler has adapted to it. It
//! ends when the populations roughly agree. No decision depends on the clock, and only the last
//! on the precision, so a shorter run is a prefix of a longer one.

use super::history::{Batch, History};
use super::stop::LEAST_EFFECTIVE_SIZE;
use super::{Chains, Diagnostics, Estimates, Progress, Sampler, Stop, StopRule};
use crate::error::{Error, Result};
use crate::grid::Team;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Batches in an epoch, and the fewest that the stop rule trusts. Sampling keeps under twice as many.
const BATCHES: usize = 16;
/// Burn-in ends with the first epoch, after the very first, whose errors are all below this.
const SETTLED_ERROR: f64 = 0.035;

/// A checkpoint holds this and the sampler's own state.
#[derive(Default, Serialize, Deserialize)]
pub struct Course {
    history: History,
    pub sweeps: u64,
    /// A batch is the sampler's first, doubled this often.
    doublings: u32,
    /// Of the unfinished batch.
    batch_sweeps: u64,
    /// Whether the last batch has yet to be acted on. A run that met its precision stays at this point.
    is_unjudged: bool,
    burn_in_sweeps: Option<u64>,
    last_epoch: Option<Estimates>,
    /// The least effective size when the sample was half as long.
    earlier_size: Option<f64>,
}

fn fingerprint(batches: &[Batch]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&rmp_serde::to_vec(batches).expect("batches are plain data"))
}

impl Course {
    /// Whether a stored course is one that this sampler can be on.
    pub fn fits(&self, sampler: &impl Sampler) -> bool {
        let (history, populations) = (&self.history.populations, sampler.populations());
        let is_batch = |batch: &Batch| {
            let is_count = |&(event, count): &(_, i64)| sampler.can_estimate(event, count as f64 / batch.draws as f64);
            (1..1 << 48).contains(&batch.draws) && batch.counts.iter().all(is_count)
        };
        let is_epoch = |epoch: &Estimates| {
            epoch.is_sound() && epoch.iter().all(|found| sampler.can_estimate(found.event, found.mean))
        };
        (history.is_empty() || history.len() == populations)
            && history.iter().all(|batches| batches.len() == self.history.len() && batches.iter().all(is_batch))
            && self.history.len() < 2 * BATCHES
            && self.doublings < 40
            && self.batch_sweeps < sampler.first_batch() << self.doublings
            && self.last_epoch.as_ref().is_none_or(is_epoch)
    }

    pub fn is_unjudged(&self) -> bool {
        self.is_unjudged
    }

    /// Makes some sweeps, and at most `most`. The ranks of `shards` run the same chains.
    pub fn advance(&mut self, sampler: &mut impl Sampler, most: u64, shards: &Team) -> Result<()> {
        let batch = sampler.first_batch() << self.doublings;
        let made = sampler.sweep(most.min(batch - self.batch_sweeps))?;
        (self.sweeps, self.batch_sweeps) = (self.sweeps + made, self.batch_sweeps + made);
        if self.batch_sweeps == batch {
            let batches = sampler.take_batches();
            if !shards.is_alone() && !shards.join(&[fingerprint(&batches)]).iter().all_equal() {
                return Err(Error::Parted);
            }
            self.end_batch(batches);
        }
        Ok(())
    }

    /// Acts on the last batch, and returns whether the precision is reached.
    pub fn judge(&mut self, sampler: &mut impl Sampler, rule: StopRule, progress: &dyn Fn(Progress)) -> Result<bool> {
        if self.burn_in_sweeps.is_none() {
            progress(Progress::BurnIn { sweeps: self.sweeps });
        } else if self.history.len() >= BATCHES {
            let estimates = sampler.estimates(&self.history);
            progress(Progress::Sampling { sweeps: self.sweeps, reached: StopRule::reached(&estimates) });
            if rule.sweeps.is_none() && rule.is_met(&estimates) {
                return Ok(true);
            } else if self.history.len() == BATCHES {
                self.review(estimates.least_effective_size());
            }
        }
        if self.burn_in_sweeps.is_none() && self.history.len() == BATCHES {
            let epoch = sampler.estimates(&std::mem::take(&mut self.history));
            sampler.adapt(self.end_epoch(epoch))?;
        }
        self.is_unjudged = false;
        Ok(false)
    }

    fn end_batch(&mut self, batches: Vec<Batch>) {
        self.history.push(batches);
        if self.history.len() == 2 * BATCHES {
            self.history.coarsen();
            self.doublings += 1;
        }
        (self.batch_sweeps, self.is_unjudged) = (0, true);
    }

    /// Twice the draws should be worth twice as much. If they are still worth little, or no more
    /// than before, the chains have met something that burn-in did not, and the sample becomes one more epoch.
    fn review(&mut self, size: f64) {
        let earlier = self.earlier_size.replace(size);
        if earlier.is_some_and(|earlier| size < earlier.clamp(LEAST_EFFECTIVE_SIZE / 2.0, LEAST_EFFECTIVE_SIZE)) {
            (self.burn_in_sweeps, self.earlier_size) = (None, None);
        }
    }

    fn end_epoch(&mut self, epoch: Estimates) -> &Estimates {
        if self.last_epoch.is_some() && epoch.largest_error() <= SETTLED_ERROR {
            self.burn_in_sweeps = Some(self.sweeps);
        } else {
            self.doublings += 1;
        }
        self.last_epoch.insert(epoch)
    }

    /// `None` if the run was cut before two batches had been drawn.
    pub fn finish(mut self, sampler: &mut impl Sampler, rule: StopRule, stop: Stop, times: [f64; 2]) -> Option<Chains> {
        let unfinished = sampler.take_batches();
        let trusted = self.burn_in_sweeps.is_some() && self.history.len() >= BATCHES;
        // A cut in mid-sweep can leave the populations with unequal draws, which the errors assume away.
        if unfinished.iter().all(|batch| batch.draws > 0 && batch.draws == unfinished[0].draws) {
            self.history.push(unfinished);
        }
        let latest = (self.history.len() >= 2).then(|| sampler.estimates(&self.history));
        // A run that the clock cut has failed every check; one more, at a random moment, adds nothing.
        let converged =
            trusted && !matches!(stop, Stop::Cut(_)) && latest.as_ref().is_some_and(|latest| rule.is_met(latest));
        let estimates = self.last_epoch.into_iter().chain(latest).max_by_key(|estimates| estimates.draws)?;
        let diagnostics = Diagnostics::new(&estimates, self.sweeps, self.burn_in_sweeps);
        Some(Chains { estimates, converged, stop, diagnostics, times })
    }
}
