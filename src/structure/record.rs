//! What a population keeps of the graphs that it draws.

use super::events::Tally;
use super::moves::Rates;
use super::target::Target;
use crate::dag::{Dag, PackedDag};
use crate::mcmc::{Rate, Recent, TRACE_POINTS, Thinned};
use crate::score::Score;
use crate::table::{Cells, Guesses, Table};
use serde::{Deserialize, Serialize};

/// Neighbouring draws are much alike, so few are kept.
const FIRST_STRIDE: u64 = 8;

/// Of all the populations together. The bound on variables × graphs keeps a checkpoint small.
const GRAPHS: [usize; 2] = [1024, 16_384];
const MOST_FAMILIES: usize = 1 << 19;
/// Likewise for the graphs that keep the values in their gaps.
const COMPLETED_GRAPHS: [usize; 2] = [256, 2000];
const MOST_GUESSES: usize = 1 << 20;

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
    pub graphs: Recent<Thinned<PackedDag>>,
    /// Empty unless the table has gaps.
    pub completed: Recent<Thinned<Draw>>,
    /// The log weight of one cold chain or, for the paper's samplers, the members' mean.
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
    pub fn new(table: &Table, populations: usize) -> Self {
        Self::with_stride(table, populations, FIRST_STRIDE)
    }

    pub fn of_independent_draws(table: &Table, populations: usize) -> Self {
        Self::with_stride(table, populations, 1)
    }

    fn with_stride(table: &Table, populations: usize, stride: u64) -> Self {
        let graphs = (MOST_FAMILIES / table.variables()).clamp(GRAPHS[0], GRAPHS[1]);
        let completed = (MOST_GUESSES / table.gap_count().max(1)).clamp(COMPLETED_GRAPHS[0], COMPLETED_GRAPHS[1]);
        Self {
            tally: Tally::default(),
            graphs: Recent::new(Thinned::new(stride, graphs.div_ceil(populations))),
            completed: Recent::new(Thinned::new(stride, completed.div_ceil(populations))),
            trace: Thinned::new(1, TRACE_POINTS),
            best: None,
            moves: Rates::default(),
            swaps: Rate::default(),
        }
    }

    /// Whether a stored record can be one of this target.
    pub fn is_sound(&self, target: &Target) -> bool {
        let is_draw = |draw: &Draw| target.has_graph(&draw.dag) && target.table.can_hold(&draw.guesses);
        self.tally.is_sound(target.variables())
            && self.graphs.is_sound(|graphs| graphs.is_sound(|dag| target.has_graph(dag)))
            && self.completed.is_sound(|draws| draws.is_sound(is_draw))
            && self.trace.is_sound(|_| true)
            && self.best.as_ref().is_none_or(|best| is_draw(&best.draw))
    }

    pub fn has_draws(&self, table: &Table) -> bool {
        self.best.is_some()
            && !self.graphs.get().items().is_empty()
            && self.completed.get().items().is_empty() != table.has_gaps()
    }

    /// Counts a draw from the posterior.
    pub fn count(&mut self, table: &Table, dag: &Dag, cells: Option<&Cells>) {
        self.tally.count(dag);
        self.graphs.draw().offer(|| PackedDag::new(dag));
        if cells.is_some() {
            self.completed.draw().offer(|| Draw::new(table, dag, cells));
        }
    }

    /// Returns the graph's log weight.
    pub fn note_if_best(&mut self, target: &Target, dag: &Dag, cells: Option<&Cells>, log_likelihood: Score) -> f64 {
        let log_weight = target.log_weight_of(dag, log_likelihood);
        if self.best.as_ref().is_none_or(|best| log_weight > best.log_weight) {
            self.best = Some(Best { log_weight, log_likelihood, draw: Draw::new(&target.table, dag, cells) });
        }
        log_weight
    }

    pub fn end_epoch(&mut self) {
        self.graphs.end_epoch();
        self.completed.end_epoch();
    }
}
