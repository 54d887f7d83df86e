//! One member of a population: a graph, its likelihood, its random stream and its guesses in the gaps.

use super::tables::{Slot, Tables};
use super::target::Target;
use crate::dag::{Dag, PackedDag, Var, VarSet};
use crate::mcmc::Stream;
use crate::score::Score;
use crate::table::{Cells, Guesses, Table};

pub struct Completion {
    /// Its place among those that the scorer is given.
    pub id: u16,
    pub cells: Cells,
    /// Of this sweep's guesses. The log likelihood less this is close to that of the observed cells alone.
    pub log_chance: f64,
}

pub struct Chain {
    dag: Dag,
    /// Where each variable's parent set stands in its table, if it does.
    slots: Vec<Option<Slot>>,
    /// Whoever changes the graph or the completion keeps this in step.
    pub log_likelihood: Score,
    /// `None` if the table has no gaps.
    pub completion: Option<Completion>,
    pub rng: Stream,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct SavedChain {
    dag: PackedDag,
    log_likelihood: Score,
    completion: Option<(u16, Guesses)>,
    rng: Stream,
}

impl SavedChain {
    /// `position` is among the chains of all populations.
    pub fn is_sound(&self, target: &Target, position: usize) -> bool {
        let is_own = |(id, guesses): &(u16, Guesses)| usize::from(*id) == position && target.table.can_hold(guesses);
        target.has_graph(&self.dag)
            && self.completion.is_some() == target.table.has_gaps()
            && self.completion.iter().all(is_own)
    }
}

impl Chain {
    pub fn saved(&self, table: &Table) -> SavedChain {
        let completion =
            self.completion.as_ref().map(|completion| (completion.id, table.guesses_in(&completion.cells)));
        SavedChain {
            dag: PackedDag::new(&self.dag),
            log_likelihood: self.log_likelihood,
            completion,
            rng: self.rng.clone(),
        }
    }

    pub fn restore(
        SavedChain { dag, log_likelihood, completion, rng }: SavedChain,
        table: &Table,
        tables: &Tables,
    ) -> Self {
        let completion =
            completion.map(|(id, guesses)| Completion { id, cells: table.cells_with(&guesses), log_chance: 0.0 });
        Self::at(dag.unpack(), log_likelihood, completion, rng, tables)
    }

    pub fn at(dag: Dag, log_likelihood: Score, completion: Option<Completion>, rng: Stream, tables: &Tables) -> Self {
        let mut chain = Self { dag, slots: Vec::new(), log_likelihood, completion, rng };
        chain.reslot(tables);
        chain
    }

    /// Takes the other's state, and keeps its own stream.
    pub fn join(&mut self, other: &Self) {
        (self.dag, self.slots, self.log_likelihood) = (other.dag.clone(), other.slots.clone(), other.log_likelihood);
        if let Some((own, cells)) = self.completion.as_mut().zip(other.cells()) {
            own.cells = cells.clone();
        }
    }

    pub fn cells(&self) -> Option<&Cells> {
        self.completion.as_ref().map(|completion| &completion.cells)
    }

    /// Starts from the required arcs, and gives each node the best set in its table that adds
    /// only arcs of `start` and no cycle.
    pub fn new(start: &Dag, target: &Target, tables: &Tables, completion: Option<Completion>, rng: Stream) -> Self {
        let mut chain = Self::at(target.required_graph(), 0, completion, rng, tables);
        for (child, wanted) in start.families() {
            let (table, required) = (tables.of(child), target.required(child));
            let fits = |set: &VarSet| {
                set.iter().all(|parent| wanted.contains(parent) || required.contains(parent))
                    && !chain.dag.reaches(child, set)
            };
            let slot = table.sets().iter().position(fits).expect("every table has the required set");
            chain.set_parents(child, table.sets()[slot], tables);
            chain.log_likelihood += table.score(slot as Slot);
        }
        chain
    }

    #[inline]
    pub fn dag(&self) -> &Dag {
        &self.dag
    }

    pub fn parts(&mut self) -> (&Dag, Option<&mut Completion>, &mut Stream) {
        (&self.dag, self.completion.as_mut(), &mut self.rng)
    }

    #[inline]
    pub fn completion_id(&self) -> Option<u16> {
        self.completion.as_ref().map(|completion| completion.id)
    }

    #[inline]
    pub fn slot(&self, child: Var) -> Option<Slot> {
        self.slots[usize::from(child)]
    }

    pub fn set_parents(&mut self, child: Var, parents: VarSet, tables: &Tables) {
        self.slots[usize::from(child)] = tables.of(child).find(&parents);
        self.dag.set_parents(child, parents);
    }

    /// What the tables say that `child`, whose set is in its table, gains by taking this one.
    #[inline]
    fn gain_of_slot(&self, child: Var, slot: Slot, tables: &Tables) -> Score {
        tables.of(child).score(slot) - tables.of(child).score(self.slot(child).expect("the old set is in the table"))
    }

    pub fn gain_of_slots(&self, slots: &[(Var, Slot)], tables: &Tables) -> Score {
        slots.iter().map(|&(child, slot)| self.gain_of_slot(child, slot, tables)).sum()
    }

    pub fn move_to_slot(&mut self, child: Var, slot: Slot, tables: &Tables) {
        self.log_likelihood += self.gain_of_slot(child, slot, tables);
        self.slots[usize::from(child)] = Some(slot);
        self.dag.set_parents(child, tables.of(child).sets()[slot as usize]);
    }

    /// Finds every parent set again, after the tables have changed.
    pub fn reslot(&mut self, tables: &Tables) {
        self.slots = self.dag.families().map(|(child, parents)| tables.of(child).find(parents)).collect();
    }
}
