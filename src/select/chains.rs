//! Independent chains of any of the three samplers, for the shared driver.

use super::problem::Problem;
use super::record::{MOST_DRAWS, Record, Sums};
use crate::error::Result;
use crate::mcmc::{Batch, Estimates, History, Rate, Recent, Sampler, Stream, TRACE_POINTS, Thinned, stream};
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// A conditional probability is counted in these parts of a draw.
const PARTS: f64 = (1 << 24) as f64;

/// Threads meet, and the clock is looked at, about this often. No result depends on it.
const STINT: Duration = Duration::from_millis(20);

pub trait Kernel: Sync {
    /// All that a sweep takes over from the last.
    type State: Clone + Send + Serialize + DeserializeOwned;
    type Scratch: Send;

    /// What the two rates of a [`Counter`] are of.
    const MOVES: [&'static str; 2];
    const FIRST_BATCH: u64;

    fn scratch(&self) -> Self::Scratch;

    fn start(&self, population: usize, rng: &mut Stream) -> Self::State;

    /// Whether a stored state is one that a sweep can take over.
    fn is_sound(&self, state: &Self::State) -> bool;
    /// Returns a score to trace.
    fn sweep(
        &self,
        state: &mut Self::State,
        scratch: &mut Self::Scratch,
        counter: &mut Counter,
        rng: &mut Stream,
    ) -> f64;
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Counter {
    /// Each predictor's sum over the draws of the unfinished batch.
    pub inclusion: Vec<f64>,
    draws: u64,
    pub record: Recent<Record>,
    pub trace: Thinned<f64>,
    pub rates: [Rate; 2],
}

impl Counter {
    /// Whether a stored counter can be one of this problem.
    pub fn is_sound(&self, problem: &Problem) -> bool {
        self.inclusion.len() == problem.groups.len()
            && self.record.is_sound(|record| record.is_sound(problem))
            && self.trace.is_sound(|_| true)
    }

    pub fn next_draw(&mut self) -> &mut Record {
        self.draws += 1;
        self.record.draw()
    }
}

pub struct Chains<'a, K: Kernel> {
    kernel: &'a K,
    pub chains: Vec<(K::State, Counter, Stream)>,
    scratch: Vec<K::Scratch>,
    sweeps_per_stint: u64,
}

impl<'a, K: Kernel> Chains<'a, K> {
    pub fn start(kernel: &'a K, problem: &Problem, seed: u64, replicates: usize) -> Self {
        let counter = Counter {
            inclusion: vec![0.0; problem.groups.len()],
            draws: 0,
            record: Recent::new(Record {
                sums: Sums::new(problem.columns()),
                draws: Thinned::new(1, MOST_DRAWS.div_ceil(replicates)),
            }),
            trace: Thinned::new(1, TRACE_POINTS),
            rates: Default::default(),
        };
        let chain = |population: usize| {
            let mut rng = stream(seed, population as u64);
            (kernel.start(population, &mut rng), counter.clone(), rng)
        };
        Self::restore(kernel, (0..replicates).map(chain).collect())
    }

    pub fn end_epoch(&mut self) {
        self.chains.iter_mut().for_each(|(_, counter, _)| counter.record.end_epoch());
    }

    pub fn restore(kernel: &'a K, chains: Vec<(K::State, Counter, Stream)>) -> Self {
        Self { kernel, scratch: chains.iter().map(|_| kernel.scratch()).collect(), chains, sweeps_per_stint: 1 }
    }
}

impl<K: Kernel> Sampler for Chains<'_, K> {
    type Saved = Vec<(K::State, Counter, Stream)>;

    fn sweep(&mut self, most: u64) -> Result<u64> {
        let (sweeps, start) = (most.min(self.sweeps_per_stint), Instant::now());
        self.chains.par_iter_mut().zip(&mut self.scratch).for_each(|((state, counter, rng), scratch)| {
            for _ in 0..sweeps {
                let score = self.kernel.sweep(state, scratch, counter, rng);
                counter.trace.offer(|| score);
            }
        });
        self.sweeps_per_stint = (STINT.div_duration_f64(start.elapsed()) * sweeps as f64).clamp(1.0, 1e4) as u64;
        Ok(sweeps)
    }

    fn first_batch(&self) -> u64 {
        K::FIRST_BATCH
    }

    fn take_batches(&mut self) -> Vec<Batch> {
        let batch = |(_, counter, _): &mut (K::State, Counter, Stream)| {
            let counts = (0..)
                .zip(&mut counter.inclusion)
                .map(|(event, sum)| (event, (std::mem::take(sum) * PARTS).round() as i64));
            Batch { counts: counts.filter(|count| count.1 > 0).collect(), draws: std::mem::take(&mut counter.draws) }
        };
        self.chains.iter_mut().map(batch).collect()
    }

    fn populations(&self) -> usize {
        self.chains.len()
    }

    fn estimates(&self, history: &History) -> Estimates {
        Estimates::in_parts(history, PARTS)
    }

    fn adapt(&mut self, _: &Estimates) -> Result<()> {
        self.end_epoch();
        Ok(())
    }

    fn saved(&self) -> Self::Saved {
        self.chains.clone()
    }
}
