//! Runs any sampler through burn-in and sampling, and decides when it is done.
//!
//! Burn-in is a series of ever longer epochs, each dropped once the sampler has adapted to it. It
//! ends when the populations roughly agree. No decision depends on the clock, and only the last
//! on the precision, so a shorter run is a prefix of a longer one.

use super::estimate::Estimates;
use super::history::{Batch, History};
use super::stop::{LEAST_EFFECTIVE_SIZE, StopRule};
use crate::checkpoint::Checkpoint;
use crate::clock::{Clock, Cut};
use crate::error::{Error, Result, refuse};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Batches in an epoch, and the fewest that the stop rule trusts. Sampling keeps under twice as many.
const BATCHES: usize = 16;

/// Burn-in ends with the first epoch, after the very first, whose errors are all below this.
const SETTLED_ERROR: f64 = 0.035;

/// A sweep that ends this soon after a cut is finished, so that the checkpoint loses nothing.
pub const GRACE: Duration = Duration::from_millis(300);

pub trait Sampler {
    type Saved: Serialize + DeserializeOwned;

    /// Moves every chain of every population, at least once and at most `most` times, and counts
    /// the cold ones. Returns how many sweeps that was.
    fn sweep(&mut self, most: u64) -> Result<u64>;

    /// The sweeps in each batch of the first epoch. They must hold a draw.
    fn first_batch(&self) -> u64 {
        1
    }

    /// What each population has counted since the last call.
    fn take_batches(&mut self) -> Vec<Batch>;

    fn estimates(&self, history: &History) -> Estimates {
        Estimates::new(history)
    }

    /// Learns from a burn-in epoch. The moves stay fixed between calls.
    fn adapt(&mut self, epoch: &Estimates) -> Result<()>;

    /// All that it needs to carry on. Called only between the calls above.
    fn saved(&self) -> Self::Saved;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Precision,
    Sweeps,
    Cut(Cut),
}

#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// Scoring parent sets of this size; `done` runs from 0 to 1.
    Scoring {
        parents: usize,
        done: f64,
    },
    /// Adding up every graph or model.
    Summing {
        done: f64,
    },
    BurnIn {
        sweeps: u64,
    },
    Sampling {
        sweeps: u64,
        reached: f64,
    },
}

/// What a run of the chains came to.
pub struct Chains {
    /// `None` if the run was cut before two batches had been drawn.
    pub estimates: Option<Estimates>,
    pub converged: bool,
    pub stop: Stop,
    pub sweeps: u64,
    /// `None` if burn-in never ended.
    pub burn_in_sweeps: Option<u64>,
}

/// How far a run has come. A checkpoint holds this and the sampler's own state.
#[derive(Default, Serialize, Deserialize)]
pub struct Course {
    history: History,
    sweeps: u64,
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

pub struct Driver<'a> {
    pub course: Course,
    pub rule: StopRule,
    pub clock: &'a Clock,
    pub progress: &'a dyn Fn(Progress),
    pub checkpoint: &'a mut Checkpoint,
}

impl Driver<'_> {
    pub fn drive(mut self, sampler: &mut impl Sampler) -> Result<Chains> {
        if self.rule.sweeps.is_some_and(|sweeps| sweeps < self.course.sweeps) {
            refuse!("the run has already made {} iterations. Give --iterations at least that many", self.course.sweeps);
        }
        let stop = match self.run(sampler) {
            // The sampler was left in mid-step, so the last checkpoint stands.
            Err(Error::Cut(cut)) => Stop::Cut(cut),
            Err(error) => return Err(error),
            Ok(stop) => self.save(sampler).map(|()| stop)?,
        };
        Ok(self.course.finish(sampler, self.rule, stop))
    }

    fn save(&mut self, sampler: &impl Sampler) -> Result<()> {
        self.checkpoint.save(|| (&self.course, sampler.saved()))
    }

    fn run(&mut self, sampler: &mut impl Sampler) -> Result<Stop> {
        loop {
            if self.checkpoint.is_due() {
                self.save(sampler)?;
            }
            if self.course.is_unjudged {
                if self.judge(sampler)? {
                    return Ok(Stop::Precision);
                }
                self.course.is_unjudged = false;
                continue;
            }
            let course = &mut self.course;
            let left = self.rule.sweeps.map_or(u64::MAX, |sweeps| sweeps - course.sweeps);
            if left == 0 {
                return Ok(Stop::Sweeps);
            } else if let Err(cut) = self.clock.check() {
                return Ok(Stop::Cut(cut));
            }
            let batch = sampler.first_batch() << course.doublings;
            let made = sampler.sweep(left.min(batch - course.batch_sweeps))?;
            (course.sweeps, course.batch_sweeps) = (course.sweeps + made, course.batch_sweeps + made);
            if course.batch_sweeps == batch {
                course.end_batch(sampler.take_batches());
            }
        }
    }

    /// Returns whether the precision is reached.
    fn judge(&mut self, sampler: &mut impl Sampler) -> Result<bool> {
        let course = &mut self.course;
        if course.burn_in_sweeps.is_none() {
            (self.progress)(Progress::BurnIn { sweeps: course.sweeps });
        } else if course.history.len() >= BATCHES {
            let estimates = sampler.estimates(&course.history);
            (self.progress)(Progress::Sampling { sweeps: course.sweeps, reached: StopRule::reached(&estimates) });
            if self.rule.sweeps.is_none() && self.rule.is_met(&estimates) {
                return Ok(true);
            } else if course.history.len() == BATCHES {
                course.review(estimates.least_effective_size());
            }
        }
        if course.burn_in_sweeps.is_none() && course.history.len() == BATCHES {
            let epoch = sampler.estimates(&std::mem::take(&mut course.history));
            sampler.adapt(course.end_epoch(epoch))?;
        }
        Ok(false)
    }
}

impl Course {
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

    fn finish(mut self, sampler: &mut impl Sampler, rule: StopRule, stop: Stop) -> Chains {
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
        let estimates = self.last_epoch.into_iter().chain(latest).max_by_key(|estimates| estimates.draws);
        Chains { estimates, converged, stop, sweeps: self.sweeps, burn_in_sweeps: self.burn_in_sweeps }
    }
}
