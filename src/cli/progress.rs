//! The progress bar. It is drawn only on a terminal.

use crate::mcmc::{Progress, StopRule};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::Duration;

const STEPS: u64 = 1000;

pub struct Bar {
    bar: ProgressBar,
    rule: StopRule,
}

impl Bar {
    pub fn new(rule: StopRule) -> Self {
        let style = ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {wide_msg}")
            .expect("the template is valid")
            .progress_chars("=> ");
        let bar = ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self { bar, rule }
    }

    pub fn show(&self, progress: Progress) {
        let of_sweeps = |sweeps: u64| self.rule.sweeps.map(|all| sweeps as f64 / all as f64);
        let (done, message) = match progress {
            Progress::Scoring { parents, done } => (done, format!("scoring sets of {parents} parent(s)")),
            Progress::Summing { done } => (done, "summing".into()),
            Progress::BurnIn { sweeps } => (of_sweeps(sweeps).unwrap_or(0.0), format!("burn-in, sweep {sweeps}")),
            // The error falls as the square root of the work.
            Progress::Sampling { sweeps, reached } => (
                of_sweeps(sweeps).unwrap_or((self.rule.precision / reached).powi(2)),
                format!("sampling, sweep {sweeps}: within {reached:.3}, aiming for {}", self.rule.precision),
            ),
        };
        self.bar.set_position((done.min(1.0) * STEPS as f64) as u64);
        self.bar.set_message(message);
    }
}
