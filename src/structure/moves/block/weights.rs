//! The weight of every set in the tables, at one heat.

use super::wide::Wide;
use crate::dag::Var;
use crate::score::nats;
use crate::structure::tables::Tables;
use crate::structure::target::Target;

pub struct Weights(Vec<Vec<Wide>>);

impl Weights {
    pub fn new(target: &Target, tables: &Tables, heat: f64) -> Self {
        let of_node = |var: Var| {
            let table = tables.of(var);
            let weight = |(slot, set): (_, &crate::dag::VarSet)| Wide::exp(heat * nats(table.score(slot) - table.score(0)) + target.log_prior(set.len()));
            (0..).zip(table.sets()).map(weight).collect()
        };
        Self(target.table.vars().map(of_node).collect())
    }

    #[inline(always)]
    pub(super) fn of(&self, var: Var) -> &[Wide] {
        &self.0[usize::from(var)]
    }
}
