//! The time limit and Ctrl-C, which every long phase polls.

use crate::grid::Grid;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Why work was cut short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cut {
    /// By `time-limit`.
    #[error("the time limit was reached")]
    TimeLimit,
    /// By Ctrl-C, or a [`Stopper`].
    #[error("the run was interrupted")]
    Interrupted,
}

/// Ends a job early, as Ctrl-C does: it returns what it has, with a checkpoint.
#[derive(Clone, Debug, Default)]
pub struct Stopper(Arc<OnceLock<Instant>>);

impl Stopper {
    /// Returns at once. The job ends within a sweep.
    pub fn stop(&self) {
        self.0.get_or_init(Instant::now);
    }
}

#[derive(Clone)]
pub struct Clock {
    start: Instant,
    limit: Option<Duration>,
    stopper: Stopper,
    grace: Duration,
    grid: Grid,
}

impl Clock {
    pub fn start(limit: Option<Duration>) -> Self {
        Self { start: Instant::now(), limit, stopper: Stopper::default(), grace: Duration::ZERO, grid: Grid::default() }
    }

    #[must_use]
    pub fn on(self, grid: Grid, stopper: Stopper) -> Self {
        Self { grid, stopper, ..self }
    }

    /// The ranks that keep this time together.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The same clock, for work that is worth finishing if it ends this soon after a cut.
    #[must_use]
    pub fn with_grace(&self, grace: Duration) -> Self {
        Self { grace, ..self.clone() }
    }

    pub fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    /// For anywhere. It never cuts a rank of a grid, which would leave the others waiting.
    pub fn check(&self) -> Result<(), Cut> {
        if self.grid.all.is_alone() { self.agree() } else { Ok(()) }
    }

    /// For the places that every rank reaches. If one is cut, all are.
    pub fn agree(&self) -> Result<(), Cut> {
        let is_interrupted = self.stopper.0.get().is_some_and(|moment| moment.elapsed() >= self.grace);
        let is_late = self.limit.is_some_and(|limit| self.start.elapsed() >= limit + self.grace);
        match self.grid.all.any([is_interrupted, is_late]) {
            [true, _] => Err(Cut::Interrupted),
            [_, true] => Err(Cut::TimeLimit),
            _ => Ok(()),
        }
    }
}
