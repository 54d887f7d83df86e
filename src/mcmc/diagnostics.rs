//! What any run of chains says about its own precision.

use super::{Estimates, StopRule};

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Diagnostics {
    /// Every estimate is this close to the truth, if the populations have found every mode.
    pub precision_reached: f64,
    pub largest_error: f64,
    /// The widest gap between two populations' estimates of one thing.
    pub largest_disagreement: f64,
    pub least_effective_size: f64,
    pub sweeps: u64,
    /// `None` if burn-in never ended.
    pub burn_in_sweeps: Option<u64>,
    pub draws: u64,
}

impl Diagnostics {
    pub fn new(estimates: &Estimates, sweeps: u64, burn_in_sweeps: Option<u64>) -> Self {
        Self {
            precision_reached: StopRule::reached(estimates),
            largest_error: estimates.largest_error(),
            largest_disagreement: estimates.largest_spread(),
            least_effective_size: estimates.least_effective_size(),
            sweeps,
            burn_in_sweeps,
            draws: estimates.draws,
        }
    }
}
