//! Reading a table, and encoding its columns as small whole numbers.

mod column;
mod levels;
mod read;
mod records;
#[cfg(test)]
mod tests;

pub use column::{ColumnReport, Kind};
pub use read::{DEFAULT_GAPS, Missing, ReadOptions, Reading, read};
pub use records::{Records, decode, is_number};

use crate::dag::{Var, VarSet};
use std::ops::Range;

/// A level's position in its column.
pub type Code = u16;

pub const MOST_LEVELS: usize = 4096;
pub const MOST_COLUMNS: usize = 25_000;
pub const MOST_ROWS: usize = 1_000_000_000;

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub levels: usize,
    pub codes: Vec<Code>,
}

/// The columns that are modelled. Every level of each occurs, and none has a gap.
#[derive(Clone, Debug)]
pub struct Table {
    variables: Vec<Variable>,
}

impl Table {
    /// # Panics
    /// If there are no variables, or they differ in length, or a code or a size is out of range.
    pub fn new(variables: Vec<Variable>) -> Self {
        let rows = variables[0].codes.len();
        assert!(variables.len() <= MOST_COLUMNS && (1..=MOST_ROWS).contains(&rows));
        for Variable { levels, codes, .. } in &variables {
            assert!(codes.len() == rows && *levels <= MOST_LEVELS);
            assert!(usize::from(codes.iter().copied().fold(0, Code::max)) < *levels);
        }
        Self { variables }
    }

    pub fn rows(&self) -> usize {
        self.variables[0].codes.len()
    }

    pub fn variables(&self) -> usize {
        self.variables.len()
    }

    pub fn vars(&self) -> Range<Var> {
        0..self.variables.len() as Var
    }

    pub fn name(&self, var: Var) -> &str {
        &self.variables[usize::from(var)].name
    }

    #[inline]
    pub fn levels(&self, var: Var) -> usize {
        self.variables[usize::from(var)].levels
    }

    pub fn codes(&self, var: Var) -> &[Code] {
        &self.variables[usize::from(var)].codes
    }

    /// The size of a set's count table.
    #[inline]
    pub fn cells(&self, set: &VarSet) -> u64 {
        set.iter().fold(1, |cells, var| cells.saturating_mul(self.levels(var) as u64))
    }
}

#[cfg(test)]
impl Table {
    /// Each column copies the one before it with probability `copying`, and is otherwise uniform.
    pub fn random(levels: &[usize], rows: usize, copying: f64, seed: u64) -> std::sync::Arc<Self> {
        use rand::RngExt;
        let mut rng = crate::mcmc::stream(seed, 0);
        let mut codes = vec![0; rows];
        let variable = |(index, &levels): (usize, &usize)| {
            for code in &mut codes {
                let copies = index > 0 && rng.random_bool(copying);
                *code = if copies { *code % levels as Code } else { rng.random_range(0..levels as Code) };
            }
            Variable { name: format!("v{index}"), levels, codes: codes.clone() }
        };
        Self::new(levels.iter().enumerate().map(variable).collect()).into()
    }
}
