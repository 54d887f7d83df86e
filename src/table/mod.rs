//! Reading a table, and encoding its columns as small whole numbers or standardised reals.

mod column;
mod continuous;
mod encoded;
mod gaps;
mod header;
mod interventions;
mod levels;
mod names;
mod numbers;
mod raw;
mod read;
mod records;
mod source;
#[cfg(test)]
mod tests;
mod twins;

pub use column::{ColumnReport, Kind};
pub use continuous::Transform;
pub use encoded::{Cells, Code, Table, Variable};
pub use gaps::Missing;
pub use names::suggestion;
pub use numbers::is_number;
pub use read::{DEFAULT_GAPS, ReadOptions, Reading, ScoreKind, read};
pub use records::Records;
pub use source::read_text;

pub const MOST_LEVELS: usize = 4096;
pub const MOST_COLUMNS: usize = 25_000;
pub const MOST_ROWS: usize = 1_000_000_000;
