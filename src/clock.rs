//! The time limit and Ctrl-C, which every long phase polls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Why work was cut short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cut {
    #[error("the time limit was reached")]
    TimeLimit,
    #[error("the run was interrupted")]
    Interrupted,
}

#[derive(Clone, Debug)]
pub struct Clock {
    start: Instant,
    limit: Option<Duration>,
    interrupted: Arc<AtomicBool>,
}

impl Clock {
    pub fn start(limit: Option<Duration>) -> Self {
        Self { start: Instant::now(), limit, interrupted: Arc::default() }
    }

    /// Makes [`Self::check`] fail from now on, in every clone.
    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::Relaxed);
    }

    pub fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    pub fn check(&self) -> Result<(), Cut> {
        if self.interrupted.load(Ordering::Relaxed) {
            Err(Cut::Interrupted)
        } else if self.limit.is_some_and(|limit| self.start.elapsed() >= limit) {
            Err(Cut::TimeLimit)
        } else {
            Ok(())
        }
    }
}
