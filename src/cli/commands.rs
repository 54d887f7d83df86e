//! The commands, with their inputs and the examples in their help.

use crate::options::{self, count};
use clap::{Args, Parser, Subcommand, ValueHint};
use std::path::PathBuf;

/// Which variables depend on which, and how sure that is.
#[derive(Parser)]
#[command(name = "hsmhs-gpu", version)]
#[command(after_help = "Examples:
  hsmhs-gpu run data/alarm.csv
  hsmhs-gpu query alarm-1 --target BP --given CO=LOW
  hsmhs-gpu help classify")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Sample the posterior over Bayesian networks, and write each edge's probability
    #[command(after_help = "Examples:
  hsmhs-gpu run data/alarm.csv --seed 1
  hsmhs-gpu run data/alarm.csv --resume --precision 0.01")]
    Run(OnTable<options::Run>),
    /// Find which predictors matter for one response, in a linear model
    #[command(after_help = "Examples:
  hsmhs-gpu select penguins.csv --response body_mass_g
  hsmhs-gpu select penguins.csv --response body_mass_g --include sex")]
    Select(OnTable<options::Select>),
    /// Fit a Bayesian logistic or softmax classifier
    #[command(after_help = "Examples:
  hsmhs-gpu classify data/alarm.csv --class HISTORY
  hsmhs-gpu classify penguins.csv --class species --ignore island")]
    Classify(OnTable<options::Classify>),
    /// Ask the sampled networks what to expect, given what was seen or set
    #[command(after_help = "Examples:
  hsmhs-gpu query alarm-1 --target BP --given CO=LOW
  hsmhs-gpu query alarm-1 --target BP --do TPR=HIGH")]
    Query(OnResults<options::Query>),
    /// Print predictions for new rows, as CSV
    #[command(after_help = "Example:
  hsmhs-gpu predict alarm-1 data/alarm.csv --target BP")]
    Predict(OnResults<OnTable<options::Predict>>),
    /// Measure a run against a known network: ROC AUC, precision-recall and SHD
    #[command(after_help = "Example:
  hsmhs-gpu compare alarm-1 --network data/alarm.bif")]
    Compare(OnResults<options::Compare>),
    /// Print the score of each family of a given network, as CSV
    #[command(after_help = "Example:
  hsmhs-gpu score data/alarm.csv --network data/alarm.bif")]
    Score(OnTable<options::Score>),
    /// Print rows drawn from a network, as CSV
    #[command(after_help = "Example:
  hsmhs-gpu simulate data/asia.bif --rows 1000 > asia.csv")]
    Simulate {
        /// A network in BIF
        #[arg(value_name = "FILE.bif")]
        network: PathBuf,
        #[command(flatten)]
        options: options::Simulate,
    },
    /// List the GPU adapters, and say which one --backend auto would take
    #[command(after_help = "Example:
  hsmhs-gpu devices")]
    Devices,
    /// Measure the GPU against the CPU on this machine; needs no files
    #[command(after_help = "Example:
  hsmhs-gpu bench --max-rows 1000")]
    Bench {
        /// Stop at tables of this many rows
        #[arg(long, value_name = "N", default_value = "10000000", value_parser = count(1000, 10_000_000))]
        max_rows: usize,
    },
    /// Print a script with which a shell completes these commands and flags
    #[command(after_help = "Example:
  source <(hsmhs-gpu completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[group(skip)]
pub struct OnTable<T: Args> {
    /// A table with a header row: CSV or TSV (also gzipped), xlsx or Parquet, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    pub data: PathBuf,
    #[command(flatten)]
    pub options: T,
}

#[derive(Args)]
#[group(skip)]
pub struct OnResults<T: Args> {
    /// The folder that a job wrote
    #[arg(value_hint = ValueHint::DirPath)]
    pub results: PathBuf,
    #[command(flatten)]
    pub rest: T,
}
