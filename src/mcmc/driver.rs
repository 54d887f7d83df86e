//! Runs any sampler through burn-in and sampling, and decides when it is done.
//!
//! Burn-in is a series of ever longer epochs, each dropped once the sampler has adapted to it. It
//! ends when the populations roughly agree. No decision depends on the clock, and only the last
//! on the precision, so a shorter run is a prefix of a longer one.

use super::estimate::Estimates;
use super::history::{Batch, History};
use super::stop::{LEAST_EFFECTIVE_SIZE, StopRule};
use crate::clock::{Clock, Cut};
use crate::error::{Error, Result};

/// Batches in an epoch, and the fewest that the stop rule trusts. Sampling keeps under twice as many.
const BATCHES: usize = 16;

/// Burn-in ends with the first epoch, after the very first, whose errors are all below this.
const SETTLED_ERROR: f64 = 0.035;

pub trait Sampler {
    /// Moves every chain of every population, and counts the cold ones.
    fn sweep(&mut self) -> Result<()>;

    /// What each population has counted since the last call.
    fn take_batches(&mut self) -> Vec<Batch>;

    /// Learns from a burn-in epoch. The moves stay fixed between calls.
    fn adapt(&mut self, epoch: &Estimates) -> Result<()>;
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

struct Driver<'a, S> {
    sampler: &'a mut S,
    rule: StopRule,
    clock: &'a Clock,
    history: History,
    sweeps: u64,
    batch_sweeps: u64,
    burn_in_sweeps: Option<u64>,
    last_epoch: Option<Estimates>,
    /// The least effective size when the sample was half as long.
    earlier_size: Option<f64>,
}

pub fn drive(sampler: &mut impl Sampler, rule: StopRule, clock: &Clock, progress: &dyn Fn(Progress)) -> Result<Chains> {
    let history = History::default();
    let mut driver = Driver {
        sampler,
        rule,
        clock,
        history,
        sweeps: 0,
        batch_sweeps: 1,
        burn_in_sweeps: None,
        last_epoch: None,
        earlier_size: None,
    };
    let stop = match driver.run(progress) {
        Err(Error::Cut(cut)) => Stop::Cut(cut),
        other => other?,
    };
    Ok(driver.finish(stop))
}

impl<S: Sampler> Driver<'_, S> {
    fn run(&mut self, progress: &dyn Fn(Progress)) -> Result<Stop> {
        loop {
            for _ in 0..self.batch_sweeps {
                if Some(self.sweeps) == self.rule.sweeps {
                    return Ok(Stop::Sweeps);
                }
                self.clock.check()?;
                self.sampler.sweep()?;
                self.sweeps += 1;
            }
            self.history.push(self.sampler.take_batches());
            if self.burn_in_sweeps.is_none() {
                progress(Progress::BurnIn { sweeps: self.sweeps });
                if self.history.len() == BATCHES {
                    self.end_epoch()?;
                }
            } else if self.history.len() >= BATCHES {
                let doubled = self.history.len() == 2 * BATCHES;
                if doubled {
                    self.history.coarsen();
                    self.batch_sweeps *= 2;
                }
                let estimates = Estimates::new(&self.history);
                progress(Progress::Sampling { sweeps: self.sweeps, reached: StopRule::reached(&estimates) });
                if self.rule.sweeps.is_none() && self.rule.is_met(&estimates) {
                    return Ok(Stop::Precision);
                }
                if self.history.len() == BATCHES {
                    self.review(estimates.least_effective_size())?;
                }
            }
        }
    }

    /// Twice the draws should be worth twice as much. If they are still worth little, or no more
    /// than before, the chains have met something that burn-in did not, and the sample becomes one more epoch.
    fn review(&mut self, size: f64) -> Result<()> {
        let earlier = self.earlier_size.replace(size);
        if earlier.is_some_and(|earlier| size < earlier.clamp(LEAST_EFFECTIVE_SIZE / 2.0, LEAST_EFFECTIVE_SIZE)) {
            (self.burn_in_sweeps, self.earlier_size) = (None, None);
            self.end_epoch()?;
        }
        Ok(())
    }

    fn end_epoch(&mut self) -> Result<()> {
        let epoch = Estimates::new(&std::mem::take(&mut self.history));
        let settled = self.last_epoch.is_some() && epoch.largest_error() <= SETTLED_ERROR;
        self.sampler.adapt(self.last_epoch.insert(epoch))?;
        if settled {
            self.burn_in_sweeps = Some(self.sweeps);
        } else {
            self.batch_sweeps *= 2;
        }
        Ok(())
    }

    fn finish(mut self, stop: Stop) -> Chains {
        let trusted = self.burn_in_sweeps.is_some() && self.history.len() >= BATCHES;
        let unfinished = self.sampler.take_batches();
        // A cut in mid-sweep can leave the populations with unequal draws, which the errors assume away.
        if unfinished.iter().all(|batch| batch.draws > 0 && batch.draws == unfinished[0].draws) {
            self.history.push(unfinished);
        }
        let latest = (self.history.len() >= 2).then(|| Estimates::new(&self.history));
        // A run that the clock cut has failed every check; one more, at a random moment, adds nothing.
        let converged =
            trusted && !matches!(stop, Stop::Cut(_)) && latest.as_ref().is_some_and(|latest| self.rule.is_met(latest));
        let estimates = self.last_epoch.into_iter().chain(latest).max_by_key(|estimates| estimates.draws);
        Chains { estimates, converged, stop, sweeps: self.sweeps, burn_in_sweeps: self.burn_in_sweeps }
    }
}
