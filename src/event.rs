//! What a command says while it works. Only the command line prints it.

use crate::mcmc::{Progress, StopRule};
use std::fmt::Display;

/// Something that a command has to say.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// How a table was read, the seed, the verdict of a converged run, and the like.
    Notice(String),
    /// Something that may not be what was meant, such as a level that the run never saw.
    Warning(String),
    /// The figures are less precise than was asked, and may be wrong.
    NotConverged(String),
    /// How far a job has come.
    Progress {
        /// From 0 to 1, within the present phase.
        done: f64,
        /// The phase, in words.
        message: String,
    },
}

/// Where events go.
#[derive(Clone, Copy)]
pub struct Voice<'a>(pub &'a (dyn Fn(Event) + Sync));

impl Voice<'_> {
    pub fn notice(self, text: impl Display) {
        self.0(Event::Notice(text.to_string()));
    }

    pub fn warning(self, text: impl Display) {
        self.0(Event::Warning(text.to_string()));
    }

    pub fn progress(self, rule: StopRule, progress: Progress) {
        let of_sweeps = |sweeps: u64| rule.sweeps.map(|all| sweeps as f64 / all as f64);
        let (done, message) = match progress {
            Progress::Scoring { parents, done } => (done, format!("scoring sets of {parents} parent(s)")),
            Progress::Summing { done } => (done, "summing".into()),
            Progress::BurnIn { sweeps } => (of_sweeps(sweeps).unwrap_or(0.0), format!("burn-in, sweep {sweeps}")),
            // The error falls as the square root of the work.
            Progress::Sampling { sweeps, reached } => (
                of_sweeps(sweeps).unwrap_or((rule.precision / reached).powi(2)),
                format!("sampling, sweep {sweeps}: within {reached:.3}, aiming for {}", rule.precision),
            ),
        };
        self.0(Event::Progress { done: done.min(1.0), message });
    }
}
