//! The options of the commands that ask finished results.

use super::Threads;
use clap::Args;

#[derive(Args)]
pub struct Query {
    /// The variable to ask about
    #[arg(long, value_name = "COLUMN", allow_hyphen_values = true)]
    pub target: String,
    /// Values that were seen
    #[arg(long, value_name = "A=a", num_args = 1..)]
    pub given: Vec<String>,
    /// Values that are set by hand; for a continuous run, a name alone asks for its total effect
    #[arg(long = "do", value_name = "B=b", num_args = 1..)]
    pub set: Vec<String>,
}

#[derive(Args)]
pub struct Predict {
    /// The variable that a network is to predict
    #[arg(long, value_name = "COLUMN", allow_hyphen_values = true)]
    pub target: Option<String>,
    /// The spellings of a gap, besides an empty cell [default: those of the run]
    #[arg(long, value_name = "SPELLINGS", value_delimiter = ',', allow_negative_numbers = true)]
    pub na: Option<Vec<String>>,
    #[command(flatten)]
    pub threads: Threads,
}

#[derive(Args)]
pub struct Compare {
    /// The known network: a .bif file, a CSV of from,to, or the CSV that `score` prints
    #[arg(long, value_name = "FILE")]
    pub network: std::path::PathBuf,
    /// Print the points of the ROC and precision-recall curves instead
    #[arg(long)]
    pub curves: bool,
}
