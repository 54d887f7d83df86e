//! The ranks of one job: N rows of chains by P columns of data shards.
//!
//! Every rank runs the same code, and calls a team's methods in the same order as its other
//! members. One process alone is the 1×1 grid, on which nothing is sent or copied.

#[cfg(feature = "mpi")]
pub mod mpi;
mod team;

pub use team::{Team, Traffic};

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub rows: usize,
    pub columns: usize,
}

/// One rank's view of the grid.
#[derive(Clone, Default)]
pub struct Grid {
    pub all: Team,
    /// Its row: the ranks that run the same chains, each on its own shard.
    pub shards: Team,
    /// Its column: the ranks that hold the same shard, each with its own chains.
    pub chains: Team,
}

impl Grid {
    pub fn shape(&self) -> Shape {
        Shape { rows: self.chains.size(), columns: self.shards.size() }
    }

    /// What this rank has exchanged so far.
    pub fn traffic(&self) -> Traffic {
        [&self.all, &self.shards, &self.chains].map(Team::traffic).into_iter().sum()
    }
}

impl FromStr for Shape {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let side = |text: &str| Some(text.trim().parse::<std::num::NonZeroU16>().ok()?.get().into());
        let shape = |(rows, columns)| Some(Self { rows: side(rows)?, columns: side(columns)? });
        text.split_once(['x', 'X', '×']).and_then(shape).ok_or("give rows of chains by columns of shards, as in 2x4")
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.rows, self.columns)
    }
}
