//! The weight of every set in the tables, at the heats of eight lanes.
//!
//! A table is cut into bands of similar scores. Within a band weights are plain f64s over a
//! shared power of two, so that summing them by class costs one addition each.

use crate::dag::Var;
use crate::score::nats;
use crate::structure::tables::{NodeTable, Slot, Tables};
use crate::structure::target::Target;
use crate::structure::wide::{LANES, PerLane};
use rayon::prelude::*;
use std::f64::consts::LOG2_E;
use std::ops::Range;

/// With the prior's 320 nats at most, this stays within f64's 708.
const BAND_NATS: f64 = 380.0;

pub(super) struct Band {
    pub slots: Range<usize>,
    /// A set's weight is its entry in `plain` times two to this power.
    pub exponents: PerLane,
}

pub(super) struct NodeWeights {
    pub plain: Vec<PerLane>,
    pub bands: Vec<Band>,
}

pub struct Weights(Vec<NodeWeights>);

impl Weights {
    /// Lanes past the end of `heats` repeat the last.
    pub fn new(target: &Target, tables: &Tables, heats: &[f64]) -> Self {
        let heats = std::array::from_fn(|lane| heats[lane.min(heats.len() - 1)]);
        Self(
            target
                .table
                .vars()
                .into_par_iter()
                .map(|var| NodeWeights::new(target, var, tables.of(var), heats))
                .collect(),
        )
    }

    #[inline(always)]
    pub(super) fn of(&self, var: Var) -> &NodeWeights {
        &self.0[usize::from(var)]
    }
}

impl NodeWeights {
    fn new(target: &Target, child: Var, table: &NodeTable, heats: [f64; LANES]) -> Self {
        let (mut plain, mut bands) = (Vec::with_capacity(table.sets().len()), Vec::<Band>::new());
        let mut band_top = f64::INFINITY;
        for (slot, set) in table.sets().iter().enumerate() {
            let score = nats(table.score(slot as Slot) - table.score(0));
            if score < band_top - BAND_NATS || slot == table.core_len() {
                band_top = score;
                bands.push(Band {
                    slots: slot..slot,
                    exponents: PerLane(heats.map(|heat| (heat * score * LOG2_E).floor())),
                });
            }
            let band = bands.last_mut().expect("the first set starts a band");
            band.slots.end += 1;
            let log_prior = target.log_prior(child, set);
            let power = |lane: usize| (heats[lane] * score + log_prior) * LOG2_E - band.exponents.0[lane];
            plain.push(PerLane(std::array::from_fn(|lane| libm::exp2(power(lane)))));
        }
        Self { plain, bands }
    }
}
