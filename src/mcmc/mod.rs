//! What every sampler shares: random streams, the heat ladder, error estimates and the driver.

mod course;
mod diagnostics;
mod driver;
mod estimate;
mod history;
mod ladder;
mod ranks;
mod stop;
mod thinned;
mod weights;

pub use diagnostics::Diagnostics;
pub use driver::{Chains, Driver, GRACE, Progress, Sampler, Stop};
pub use estimate::{Estimate, Estimates};
pub use history::{Batch, Event, History};
pub use ladder::Ladder;
pub use ranks::{Mixing, Ranker, quantile};
pub use stop::StopRule;
pub use thinned::{Recent, Thinned, spread};
pub use weights::{draw_by_logs, draw_index, likeliest, normalise};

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

/// Short enough to type again, and exact in any JSON reader.
pub fn random_seed() -> u64 {
    rand::random::<u32>().into()
}

/// The Metropolis-Hastings decision. `libm` gives the same bits on every platform.
pub fn accept(log_ratio: f64, rng: &mut impl rand::Rng) -> bool {
    log_ratio >= 0.0 || rng.random::<f64>() < libm::exp(log_ratio)
}

/// Whether these are the numbers below `count`, in some order.
pub fn is_permutation(places: &[usize], count: usize) -> bool {
    itertools::sorted(places).copied().eq(0..count)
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
