//! What every sampler shares: random streams, the heat ladder, error estimates and the driver.

mod diagnostics;
mod driver;
mod estimate;
mod history;
mod ladder;
mod stop;
mod thinned;

pub use diagnostics::Diagnostics;
pub use driver::{Chains, Course, Driver, GRACE, Progress, Sampler, Stop};
pub use estimate::{Estimate, Estimates};
pub use history::{Batch, Event, History};
pub use ladder::Ladder;
pub use stop::StopRule;
pub use thinned::{Recent, Thinned, spread};

use rand::{RngExt, SeedableRng};

/// Independent populations, whose agreement the verdict rests on.
pub const DEFAULT_REPLICATES: usize = 4;

/// Between these shares of a posterior lies its 95% interval.
pub const INTERVAL: [f64; 2] = [0.025, 0.975];

/// In the trace of one population's score.
pub const TRACE_POINTS: usize = 400;

/// A counter-based generator: what a chain draws does not depend on where or when it runs.
pub type Stream = rand_chacha::ChaCha8Rng;

pub fn stream(seed: u64, id: u64) -> Stream {
    let mut stream = Stream::seed_from_u64(seed);
    stream.set_stream(id);
    stream
}

/// The Metropolis-Hastings decision. `libm` gives the same bits on every platform.
pub fn accept(log_ratio: f64, rng: &mut impl rand::Rng) -> bool {
    log_ratio >= 0.0 || rng.random::<f64>() < libm::exp(log_ratio)
}

/// An index drawn in proportion to `weights`, which add up to `total`.
#[inline]
pub fn draw_index(weights: &[f64], total: f64, rng: &mut impl rand::Rng) -> usize {
    let mut left = (f64::from(rng.next_u32()) + 0.5) / (1u64 << 32) as f64 * total;
    let passed = weights[..weights.len() - 1].iter().map(|weight| {
        left -= weight;
        usize::from(left >= 0.0)
    });
    passed.sum()
}

/// An index drawn by these log weights, which become weights relative to the largest. `None` if all are zero.
pub fn draw_by_logs(weights: &mut [f64], rng: &mut impl rand::Rng) -> Option<usize> {
    let top = Some(weights.iter().copied().fold(f64::NEG_INFINITY, f64::max)).filter(|top| top.is_finite())?;
    weights.iter_mut().for_each(|weight| *weight = (*weight - top).exp());
    Some(draw_index(weights, weights.iter().sum(), rng))
}

/// How often something was tried, and how often it changed the state.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Rate {
    pub tried: u64,
    pub accepted: u64,
}

impl Rate {
    pub fn record(&mut self, accepted: bool) {
        self.tried += 1;
        self.accepted += u64::from(accepted);
    }

    pub fn fraction(&self) -> f64 {
        self.accepted as f64 / self.tried.max(1) as f64
    }
}

impl std::iter::Sum for Rate {
    fn sum<I: Iterator<Item = Self>>(rates: I) -> Self {
        rates.fold(Self::default(), |a, b| Self { tried: a.tried + b.tried, accepted: a.accepted + b.accepted })
    }
}
