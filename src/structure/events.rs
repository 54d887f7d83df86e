//! Counts the arcs and adjacencies of the drawn graphs.

use crate::dag::{Dag, Var};
use crate::mcmc::{Batch, Event};
use crate::serial::Map;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// From the first variable to the second.
    Arc(Var, Var),
    /// An arc either way.
    Adjacency(Var, Var),
    /// Each is in the other's Markov blanket.
    Blanket(Var, Var),
    /// An arc that every equivalent graph has too.
    Compelled(Var, Var),
}

impl From<Feature> for Event {
    fn from(feature: Feature) -> Self {
        let (kind, a, b) = match feature {
            Feature::Arc(from, to) => (0, from, to),
            Feature::Adjacency(a, b) => (1, a.min(b), a.max(b)),
            Feature::Blanket(a, b) => (2, a.min(b), a.max(b)),
            Feature::Compelled(from, to) => (3, from, to),
        };
        kind << 32 | u64::from(a) << 16 | u64::from(b)
    }
}

impl From<Event> for Feature {
    fn from(event: Event) -> Self {
        let (a, b) = ((event >> 16) as Var, event as Var);
        [Self::Arc, Self::Adjacency, Self::Blanket, Self::Compelled][(event >> 32) as usize](a, b)
    }
}

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Tally {
    draws: u64,
    arcs: Map<[Var; 2], i64>,
}

/// Whether a tally of so many variables can give this estimate.
pub fn is_tallied(variables: usize, event: Event, mean: f64) -> bool {
    let (a, b) = ((event >> 16) as Var, event as Var);
    event >> 32 <= 1 && a != b && usize::from(a.max(b)) < variables && (0.0..=1.0).contains(&mean)
}

impl Tally {
    pub fn is_sound(&self, variables: usize) -> bool {
        let is_count = |(&[from, to], &count): (&[Var; 2], &i64)| {
            is_tallied(variables, Feature::Arc(from, to).into(), count as f64 / self.draws as f64)
        };
        self.arcs.iter().all(is_count)
    }

    pub fn count(&mut self, dag: &Dag) {
        self.draws += 1;
        dag.arcs().for_each(|arc| *self.arcs.entry(arc).or_default() += 1);
    }

    pub fn take_batch(&mut self) -> Batch {
        let both = |([from, to], count): ([Var; 2], i64)| {
            [Feature::Arc(from, to), Feature::Adjacency(from, to)].map(|feature| (feature.into(), count))
        };
        let mut counts: Vec<(Event, i64)> = self.arcs.drain().flat_map(both).collect();
        counts.sort_unstable();
        counts.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            kept.1 += if same { later.1 } else { 0 };
            same
        });
        Batch { draws: std::mem::take(&mut self.draws), counts }
    }
}
