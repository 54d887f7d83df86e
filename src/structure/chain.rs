//! One member of a population: a graph, its likelihood and its random stream.

use super::tables::{Slot, Tables};
use crate::dag::{Dag, Var, VarSet};
use crate::mcmc::Stream;
use crate::score::Score;

#[derive(Clone)]
pub struct Chain {
    dag: Dag,
    /// Where each variable's parent set stands in its table, if it does.
    slots: Vec<Option<Slot>>,
    /// Whoever changes the graph keeps this in step.
    pub log_likelihood: Score,
    pub rng: Stream,
}

impl Chain {
    /// Starts from `start`, with each parent set thinned to its best subset in the tables.
    pub fn new(start: &Dag, tables: &Tables, rng: Stream) -> Self {
        let mut chain =
            Self { dag: Dag::empty(start.variables()), slots: vec![None; start.variables()], log_likelihood: 0, rng };
        for (child, parents) in start.families() {
            let table = tables.of(child);
            let slot =
                table.sets().iter().position(|set| set.is_subset_of(parents)).expect("every table has the empty set");
            chain.place(child, slot as Slot, tables);
            chain.log_likelihood += table.score(slot as Slot);
        }
        chain
    }

    #[inline]
    pub fn dag(&self) -> &Dag {
        &self.dag
    }

    pub fn dag_and_rng(&mut self) -> (&Dag, &mut Stream) {
        (&self.dag, &mut self.rng)
    }

    #[inline]
    pub fn slot(&self, child: Var) -> Option<Slot> {
        self.slots[usize::from(child)]
    }

    pub fn set_parents(&mut self, child: Var, parents: VarSet, tables: &Tables) {
        self.slots[usize::from(child)] = tables.of(child).find(&parents);
        self.dag.set_parents(child, parents);
    }

    /// Gives `child` the parent set at this slot of its table.
    pub fn place(&mut self, child: Var, slot: Slot, tables: &Tables) {
        self.slots[usize::from(child)] = Some(slot);
        self.dag.set_parents(child, tables.of(child).sets()[slot as usize]);
    }

    /// Finds every parent set again, after the tables have changed.
    pub fn reslot(&mut self, tables: &Tables) {
        self.slots = self.dag.families().map(|(child, parents)| tables.of(child).find(parents)).collect();
    }
}
