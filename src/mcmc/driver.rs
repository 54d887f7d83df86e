//! Runs any sampler through burn-in and sampling, and decides when it is done.

use super::course::Course;
use super::diagnostics::Diagnostics;
use super::estimate::Estimates;
use super::history::{Batch, Event, History};
use super::stop::StopRule;
use crate::checkpoint::Checkpoint;
use crate::clock::{Clock, Cut};
use crate::error::{Error, Result, refuse};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::time::Duration;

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

    /// What each population, on any rank, has counted since the last call.
    fn take_batches(&mut self) -> Vec<Batch>;

    fn estimates(&self, history: &History) -> Estimates {
        Estimates::new(history)
    }

    /// Whether a stored estimate is one that this sampler can give.
    fn can_estimate(&self, _event: Event, _mean: f64) -> bool {
        true
    }

    /// On all the ranks together.
    fn populations(&self) -> usize;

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
    pub estimates: Estimates,
    pub converged: bool,
    pub stop: Stop,
    pub diagnostics: Diagnostics,
    /// When sampling began and ended, on the run's clock.
    pub times: [f64; 2],
}

pub struct Driver<'a> {
    pub rule: StopRule,
    pub clock: &'a Clock,
    pub progress: &'a (dyn Fn(Progress) + Sync),
    pub checkpoint: &'a mut Checkpoint,
}

impl Stop {
    /// The error of a run that ended so before it had sampled.
    pub fn too_soon(self) -> Error {
        match self {
            Self::Cut(cut) => cut.into(),
            Self::Precision | Self::Sweeps => Error::Unsampled,
        }
    }
}

impl<'a> Driver<'a> {
    /// One that reports no progress.
    pub fn quiet(rule: StopRule, clock: &'a Clock, checkpoint: &'a mut Checkpoint) -> Self {
        Self { rule, clock, progress: &|_| {}, checkpoint }
    }

    /// `make` starts the sampler or, given the checkpoint's state, restores it. It gives `None` for a state that no run can be in.
    pub fn drive<S: Sampler>(
        mut self,
        make: impl FnOnce(Option<S::Saved>) -> Result<Option<S>>,
    ) -> Result<(S, Chains)> {
        let (course, saved): (Option<Course>, _) = self.checkpoint.state()?.unzip();
        let mut course = course.unwrap_or_default();
        let mut sampler =
            make(saved)?.filter(|sampler| course.fits(sampler)).ok_or_else(|| self.checkpoint.damaged())?;
        if self.rule.sweeps.is_some_and(|sweeps| sweeps < course.sweeps) {
            refuse!("the run has already made {} iterations. Give --iterations at least that many", course.sweeps);
        }
        let began_at = self.clock.seconds();
        let stop = match self.run(&mut course, &mut sampler) {
            // The sampler was left in mid-step, so the last checkpoint stands.
            Err(Error::Cut(cut)) => Stop::Cut(cut),
            Err(error) => return Err(error),
            Ok(stop) => self.checkpoint.save(|| (&course, sampler.saved())).map(|()| stop)?,
        };
        let chains = course.finish(&mut sampler, self.rule, stop, [began_at, self.clock.seconds()]);
        Ok((sampler, chains.ok_or(stop.too_soon())?))
    }

    fn run(&mut self, course: &mut Course, sampler: &mut impl Sampler) -> Result<Stop> {
        loop {
            if self.checkpoint.is_due() {
                self.checkpoint.save(|| (&*course, sampler.saved()))?;
            }
            if course.is_unjudged() {
                if course.judge(sampler, self.rule, self.progress)? {
                    return Ok(Stop::Precision);
                }
                continue;
            }
            let left = self.rule.sweeps.map_or(u64::MAX, |sweeps| sweeps - course.sweeps);
            if left == 0 {
                return Ok(Stop::Sweeps);
            } else if let Err(cut) = self.clock.agree() {
                return Ok(Stop::Cut(cut));
            }
            course.advance(sampler, left, &self.clock.grid().shards)?;
        }
    }
}
