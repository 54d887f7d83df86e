//! Says in plain words how far a run's figures can be trusted.

use crate::clock::Cut;
use crate::mcmc::{Diagnostics, Stop};

#[derive(Default)]
pub struct Verdict {
    pub is_sure: bool,
    /// The time may go between this and `rest`.
    pub opening: String,
    pub rest: String,
    /// Further sentences.
    pub advice: Vec<String>,
}

fn cause(stop: Stop) -> (String, &'static str) {
    match stop {
        Stop::Cut(cut @ Cut::TimeLimit) => (cut.to_string(), "Raise --time-limit or carry on with --resume"),
        Stop::Cut(cut @ Cut::Interrupted) => (cut.to_string(), "Carry on with --resume"),
        Stop::Sweeps | Stop::Precision => ("the sweeps ran out".into(), "Raise --iterations or leave it out"),
    }
}

impl Verdict {
    /// In lines of plain text, for a job that took so long.
    pub fn in_words(&self, seconds: f64) -> String {
        let first =
            format!("{} {} {seconds:.1} s{}", self.opening, if self.is_sure { "in" } else { "after" }, self.rest);
        itertools::join([&first].into_iter().chain(&self.advice), "\n")
    }

    pub fn unsampled(stop: Stop) -> Self {
        let (cause, remedy) = cause(stop);
        Self {
            is_sure: false,
            opening: format!("NOT CONVERGED: {cause}"),
            rest: ", before anything was sampled, so there are no probabilities.".into(),
            advice: vec![format!("{remedy}, or use fewer columns or rows.")],
        }
    }

    pub fn exact(log_evidence: f64) -> Self {
        let rest = format!(": the probabilities have no Monte Carlo error. The log evidence is {log_evidence:.6}.");
        Self { is_sure: true, opening: "Solved exactly".into(), rest, advice: Vec::new() }
    }

    /// `claim` is what holds of a converged run, 19 runs in 20.
    pub fn new(converged: bool, stop: Stop, diagnostics: &Diagnostics, precision: f64, claim: &str) -> Self {
        if converged {
            let rest = format!(": {claim}, 19 runs in 20.");
            return Self { is_sure: true, opening: "Converged".into(), rest, advice: Vec::new() };
        }
        let (cause, remedy) = cause(stop);
        let advice = match diagnostics.burn_in_sweeps {
            None => vec![
                format!(
                    "Burn-in had not ended, and independent populations differ by up to {:.2}. Any figure below may be wrong.",
                    diagnostics.largest_disagreement
                ),
                format!("{remedy}, or make the job easier with fewer columns."),
            ],
            Some(_) => vec![
                format!(
                    "The precision seems to be about {:.3}, but {precision} is not assured.",
                    diagnostics.precision_reached
                ),
                format!("{remedy}, or ask for less with --precision."),
            ],
        };
        Self { is_sure: false, opening: format!("NOT CONVERGED: {cause}"), rest: ".".into(), advice }
    }
}
