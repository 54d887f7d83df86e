//! Counts the arcs and adjacencies of the drawn graphs.

use crate::dag::{Dag, Var};
use crate::mcmc::{Batch, Event};
use hashbrown::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// From the first variable to the second.
    Arc(Var, Var),
    /// An arc either way.
    Adjacency(Var, Var),
}

impl From<Feature> for Event {
    fn from(feature: Feature) -> Self {
        let (kind, a, b) = match feature {
            Feature::Arc(from, to) => (0, from, to),
            Feature::Adjacency(a, b) => (1, a.min(b), a.max(b)),
        };
        kind << 32 | u64::from(a) << 16 | u64::from(b)
    }
}

impl From<Event> for Feature {
    fn from(event: Event) -> Self {
        let (a, b) = ((event >> 16) as Var, event as Var);
        if event >> 32 == 0 { Self::Arc(a, b) } else { Self::Adjacency(a, b) }
    }
}

#[derive(Default)]
pub struct Tally {
    draws: u64,
    arcs: HashMap<[Var; 2], u64>,
}

impl Tally {
    pub fn count(&mut self, dag: &Dag) {
        self.draws += 1;
        for (child, parents) in dag.families() {
            parents.iter().for_each(|parent| *self.arcs.entry([parent, child]).or_default() += 1);
        }
    }

    pub fn take_batch(&mut self) -> Batch {
        let both = |([from, to], count): ([Var; 2], u64)| {
            [Feature::Arc(from, to), Feature::Adjacency(from, to)].map(|feature| (feature.into(), count))
        };
        let mut counts: Vec<(Event, u64)> = self.arcs.drain().flat_map(both).collect();
        counts.sort_unstable();
        counts.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            kept.1 += if same { later.1 } else { 0 };
            same
        });
        Batch { draws: std::mem::take(&mut self.draws), counts }
    }
}
