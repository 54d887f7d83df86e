//! Reading a table, and encoding its columns as small whole numbers or standardised reals.

mod cases;
mod column;
mod continuous;
mod encoded;
mod gaps;
mod header;
mod input;
mod interventions;
mod levels;
mod moments;
mod names;
mod numbers;
mod raw;
mod read;
mod records;
mod scale;
mod shard;
mod source;
mod supervised;
#[cfg(test)]
mod tests;
mod twins;
mod typed;

pub use cases::{Cases, Values, read_cases};
pub use column::{ColumnReport, Kind};
pub use continuous::{Transform, mean_and_sd, standardise};
pub use encoded::{Cells, Code, Guesses, Table, Variable};
pub use gaps::{GapSpellings, Missing, retain};
pub use input::Data;
pub use moments::{MOST_PRODUCTS, Moments};
pub use names::{Names, suggestion};
pub use numbers::{is_number, number};
pub use raw::GAP;
pub use read::{Account, ReadOptions, Reading, ScoreKind, read};
pub use records::Records;
pub use scale::Scale;
pub use source::read_text;
pub use supervised::{Outcome, Supervised, read_supervised};

pub const MOST_LEVELS: usize = 4096;
pub const MOST_COLUMNS: usize = 25_000;
pub const MOST_ROWS: usize = 1_000_000_000;
