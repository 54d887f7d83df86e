//! What a population keeps of the graphs that it draws.

use super::events::Tally;
use super::moves::Rates;
use crate::dag::{Dag, PackedDag};
use crate::mcmc::{Rate, Recent, Thinned};
use crate::score::Score;
use crate::table::{Cells, Guesses, Table};
use serde::{Deserialize, Serialize};

/// Neighbouring draws are much alike, so few are kept.
const FIRST_STRIDE: u64 = 8;

/// Of all the populations together. The bound on variables × graphs keeps a checkpoint small.
const GRAPHS: [usize; 2] = [1024, 16_384];
const MOST_FAMILIES: usize = 1 << 19;
const COMPLETED_GRAPHS: usize = 256;

const TRACE_POINTS: usize = 400;

/// A graph with the values that its chain had in the gaps.
#[derive(Clone, Serialize, Deserialize)]
pub struct Draw {
    pub dag: PackedDag,
    pub guesses: Guesses,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Best {
    pub log_weight: f64,
    pub log_likelihood: Score,
    pub draw: Draw,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub tally: Tally,
    pub graphs: Recent<PackedDag>,
    /// Empty unless the table has gaps.
    pub completed: Recent<Draw>,
    /// The log weight of one cold chain.
    pub trace: Thinned<f64>,
    /// The most probable graph met.
    pub best: Option<Best>,
    pub moves: Rates,
    pub swaps: Rate,
}

impl Draw {
    fn new(table: &Table, dag: &Dag, cells: Option<&Cells>) -> Self {
        Self { dag: PackedDag::new(dag), guesses: cells.map(|cells| table.guesses_in(cells)).unwrap_or_default() }
    }
}

impl Record {
    pub fn new(variables: usize, populations: usize) -> Self {
        let graphs = (MOST_FAMILIES / variables).clamp(GRAPHS[0], GRAPHS[1]);
        Self {
            tally: Tally::default(),
            graphs: Recent::new(FIRST_STRIDE, graphs.div_ceil(populations)),
            completed: Recent::new(FIRST_STRIDE, COMPLETED_GRAPHS.div_ceil(populations)),
            trace: Thinned::new(1, TRACE_POINTS),
            best: None,
            moves: Rates::default(),
            swaps: Rate::default(),
        }
    }

    /// Counts a draw from the posterior.
    pub fn count(&mut self, table: &Table, dag: &Dag, cells: Option<&Cells>) {
        self.tally.count(dag);
        self.graphs.offer(|| PackedDag::new(dag));
        if cells.is_some() {
            self.completed.offer(|| Draw::new(table, dag, cells));
        }
    }

    pub fn note_if_best(
        &mut self,
        table: &Table,
        dag: &Dag,
        cells: Option<&Cells>,
        log_weight: f64,
        log_likelihood: Score,
    ) {
        if self.best.as_ref().is_none_or(|best| log_weight > best.log_weight) {
            self.best = Some(Best { log_weight, log_likelihood, draw: Draw::new(table, dag, cells) });
        }
    }

    pub fn end_epoch(&mut self) {
        self.graphs.end_epoch();
        self.completed.end_epoch();
    }
}
