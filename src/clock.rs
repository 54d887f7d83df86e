//! The time limit and Ctrl-C, which every long phase polls.

use std::sync::{Arc, OnceLock};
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
    interrupted: Arc<OnceLock<Instant>>,
    grace: Duration,
}

impl Clock {
    pub fn start(limit: Option<Duration>) -> Self {
        Self { start: Instant::now(), limit, interrupted: Arc::default(), grace: Duration::ZERO }
    }

    /// The same clock, for work that is worth finishing if it ends this soon after a cut.
    #[must_use]
    pub fn with_grace(&self, grace: Duration) -> Self {
        Self { grace, ..self.clone() }
    }

    /// Makes [`Self::check`] fail from now on, in every clone.
    pub fn interrupt(&self) {
        self.interrupted.get_or_init(Instant::now);
    }

    pub fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    pub fn check(&self) -> Result<(), Cut> {
        if self.interrupted.get().is_some_and(|moment| moment.elapsed() >= self.grace) {
            Err(Cut::Interrupted)
        } else if self.limit.is_some_and(|limit| self.start.elapsed() >= limit + self.grace) {
            Err(Cut::TimeLimit)
        } else {
            Ok(())
        }
    }
}
