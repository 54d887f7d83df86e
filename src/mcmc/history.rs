//! How often each event held, batch by batch, in each population.

use itertools::{EitherOrBoth, Itertools};

/// Something that holds in a draw or does not, such as an arc. The sampler chooses the numbers.
pub type Event = u64;

/// Consecutive draws of one population.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Batch {
    pub draws: u64,
    /// Sorted by event. Events that never held are left out.
    pub counts: Vec<(Event, i64)>,
}

impl Batch {
    fn joined(&self, other: &Self) -> Self {
        let pairs = self.counts.iter().merge_join_by(&other.counts, |a, b| a.0.cmp(&b.0));
        let add = |pair: EitherOrBoth<&(Event, i64)>| pair.map_any(|&a| a, |&b| b).reduce(|a, b| (a.0, a.1 + b.1));
        Self { draws: self.draws + other.draws, counts: pairs.map(add).collect() }
    }
}

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct History {
    pub populations: Vec<Vec<Batch>>,
}

impl History {
    /// Batches in each population.
    pub(super) fn len(&self) -> usize {
        self.populations.first().map_or(0, Vec::len)
    }

    /// Adds one batch to each population.
    pub(super) fn push(&mut self, batches: Vec<Batch>) {
        self.populations.resize_with(batches.len(), Vec::new);
        self.populations.iter_mut().zip(batches).for_each(|(population, batch)| population.push(batch));
    }

    /// Joins neighbouring batches, so that half as many are left.
    pub(super) fn coarsen(&mut self) {
        for batches in &mut self.populations {
            *batches = batches.chunks_exact(2).map(|pair| pair[0].joined(&pair[1])).collect();
        }
    }
}
