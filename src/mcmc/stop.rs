//! When the estimates are precise enough.

use super::estimate::Estimates;
use std::f64::consts::SQRT_2;

/// The precision is at least this many of the largest standard error.
const Z: f64 = 3.0;

/// The chance that some probability is off by more than the precision.
const MISS_CHANCE: f64 = 0.05;

/// For each population and event. A rare mode that four populations entered once passes only if
/// it took under 0.005 of the draws; at 95% confidence its true share is then within 0.02 of that.
pub(super) const LEAST_EFFECTIVE_SIZE: f64 = 50.0;

#[derive(Clone, Copy, Debug)]
pub struct StopRule {
    /// Every probability is to be this close to the truth, all together, 19 runs in 20.
    pub precision: f64,
    /// Run exactly this many sweeps, whatever the precision.
    pub sweeps: Option<u64>,
}

impl StopRule {
    pub const DEFAULT_PRECISION: f64 = 0.02;

    /// The precision that these estimates have. Among dozens of uncertain events one strays by
    /// [`Z`] errors too often, so the bound widens until their tails add up to little enough.
    pub fn reached(estimates: &Estimates) -> f64 {
        let largest = estimates.largest_error();
        let errors: Vec<f64> =
            estimates.iter().map(|estimate| estimate.error).filter(|&error| error > largest / 2.0).collect();
        let miss_chance = |bound: f64| errors.iter().map(|error| libm::erfc(bound / error / SQRT_2)).sum::<f64>();
        let mut bound = Z * largest;
        while miss_chance(bound) > MISS_CHANCE {
            bound *= 1.01;
        }
        bound.min(1.0)
    }

    pub(super) fn is_met(&self, estimates: &Estimates) -> bool {
        Self::reached(estimates) <= self.precision && estimates.least_effective_size() >= LEAST_EFFECTIVE_SIZE
    }
}
