//! The command line, and its checks.

mod network;
pub mod select;

pub use network::{Run, Score};

use crate::error::{Result, refuse};
use crate::mcmc::{DEFAULT_REPLICATES, StopRule};
use crate::score::Backend;
use crate::table::{Missing, ReadOptions};
use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser, Subcommand};
use std::path::PathBuf;
use std::time::Duration;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(600);

/// Which variables depend on which, and how sure that is.
#[derive(Parser)]
#[command(name = "hsmhs-gpu", version, after_help = "Example:\n  hsmhs-gpu run data/alarm.csv")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Sample the posterior over Bayesian networks, and write each edge's probability
    Run(Run),
    /// Find which predictors matter for one response, in a linear model
    Select(select::Select),
    /// Fit a Bayesian logistic or softmax classifier
    Classify(Classify),
    /// Ask the sampled networks what to expect, given what was seen or set
    Query(Query),
    /// Print predictions for new rows, as CSV
    Predict(Predict),
    /// Measure a run against a known network: ROC AUC, precision-recall and SHD
    Compare(Compare),
    /// Print the score of each family of a given network, as CSV
    Score(Score),
    /// Print rows drawn from a network, as CSV
    Simulate(Simulate),
    /// List the GPU adapters, and say which one --backend auto would take
    Devices,
    /// Measure the GPU against the CPU on this machine; needs no files
    Bench(Bench),
}

#[derive(Args)]
pub struct Bench {
    /// Stop at tables of this many rows
    #[arg(long, value_name = "N", default_value = "10000000", value_parser = count(1000, 10_000_000))]
    pub max_rows: usize,
}

/// What every sampling command takes.
#[derive(Args)]
pub struct Job {
    /// A table with a header row: CSV or TSV (also gzipped), xlsx or Parquet, or - for standard input
    pub data: PathBuf,
    /// The folder for the results [default: named after the data, with the next free number]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Replace earlier results in --out
    #[arg(long, requires = "out")]
    pub overwrite: bool,
    /// Carry on from the checkpoint in --out, or in the latest folder for this table; repeat the other flags
    #[arg(long, conflicts_with = "overwrite")]
    pub resume: bool,
    /// One seed gives one answer, on any backend and any number of threads [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Stop when every probability is within this of the truth, all together, 19 runs in 20; for classify, every mean within 5E standard deviations
    #[arg(long, value_name = "E", default_value_t = StopRule::DEFAULT_PRECISION, value_parser = between(1e-6, 0.5))]
    pub precision: f64,
    /// Stop after this long, with exit status 3 [default: 600, or none with --iterations]
    #[arg(long, value_name = "SECONDS", value_parser = between(1e-6, 1e9))]
    pub time_limit: Option<f64>,
    /// Run exactly this many sweeps, burn-in included; for the paper's samplers, single moves
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(2..))]
    pub iterations: Option<u64>,
    /// Independent populations, whose agreement the verdict rests on
    #[arg(long, value_name = "N", default_value_t = DEFAULT_REPLICATES, value_parser = count(4, 256), help_heading = "Sampler")]
    pub replicates: usize,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub hardware: Hardware,
}

#[derive(Args)]
#[command(
    after_help = "Examples:\n  hsmhs-gpu query alarm-1 --target BP --given CO=LOW\n  hsmhs-gpu query alarm-1 --target BP --do TPR=HIGH"
)]
pub struct Query {
    /// The folder that `run` wrote
    pub results: PathBuf,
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
#[command(
    allow_negative_numbers = true,
    after_help = "Example:\n  hsmhs-gpu classify train.csv --class outcome --test test.csv"
)]
pub struct Classify {
    #[command(flatten)]
    pub job: Job,
    /// The column of classes; of two, the last in sorted order is the positive one
    #[arg(long, value_name = "COLUMN", allow_hyphen_values = true)]
    pub class: String,
    /// Held-out rows to assess the classifier on [default: leave-one-out]
    #[arg(long, value_name = "FILE")]
    pub test: Option<PathBuf>,
    /// Chains in each population; all but one are heated
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = count(1, 256), help_heading = "Sampler")]
    pub population: usize,
}

#[derive(Args)]
pub struct Predict {
    /// A results folder
    pub results: PathBuf,
    /// The new rows; columns are matched by name
    pub data: PathBuf,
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
    /// The folder that `run` wrote
    pub results: PathBuf,
    /// The known network: a .bif file, a CSV of from,to, or the CSV that `score` prints
    #[arg(long, value_name = "FILE")]
    pub network: PathBuf,
    /// Print the points of the ROC and precision-recall curves instead
    #[arg(long)]
    pub curves: bool,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Simulate {
    /// A network in BIF
    #[arg(value_name = "FILE.bif")]
    pub network: PathBuf,
    /// How many rows to draw
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub rows: u64,
    /// One seed gives one table [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

#[derive(Args)]
pub struct Reading {
    /// What to do with gaps
    #[arg(long, value_enum, default_value = "impute", help_heading = "Table")]
    pub missing: Missing,
    /// The spellings of a gap, besides an empty cell [default: NA,NaN,?,*]
    #[arg(long, value_name = "SPELLINGS", value_delimiter = ',', help_heading = "Table")]
    pub na: Option<Vec<String>>,
    /// Columns in which every distinct value is a level, however they look
    #[arg(long, value_name = "COLUMNS", help_heading = "Table")]
    pub categorical: Vec<String>,
    /// Columns of numbers to take as measurements, however few their values
    #[arg(long, value_name = "COLUMNS", help_heading = "Table")]
    pub continuous: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "COLUMNS", help_heading = "Table")]
    pub ignore: Vec<String>,
}

#[derive(Args)]
pub struct Hardware {
    /// Where counting and scoring run
    #[arg(long, value_enum, default_value = "auto", help_heading = "Hardware")]
    pub backend: Backend,
    #[command(flatten)]
    pub threads: Threads,
    /// The parts that the rows are counted in [default: chosen for each batch]
    #[arg(long, value_name = "P", value_parser = count(1, 1024), help_heading = "Hardware")]
    pub shards: Option<usize>,
}

#[derive(Args)]
pub struct Threads {
    /// [default: one for each core]
    #[arg(long = "threads", value_name = "N", value_parser = count(1, 1024), help_heading = "Hardware")]
    pub count: Option<usize>,
}

fn between(low: f64, high: f64) -> impl Fn(&str) -> std::result::Result<f64, String> + Clone {
    move |text| {
        text.parse()
            .ok()
            .filter(|value| (low..=high).contains(value))
            .ok_or_else(|| format!("give a number from {low} to {high}"))
    }
}

fn count(low: usize, high: usize) -> RangedU64ValueParser<usize> {
    (low as u64..=high as u64).into()
}

fn refuse_unused(flags: &[(&str, bool)]) -> Result<()> {
    match flags.iter().find(|flag| flag.1) {
        Some((flag, _)) => refuse!("{flag} means nothing to this --sampler. Leave it out, or choose another sampler"),
        None => Ok(()),
    }
}

impl Job {
    pub fn rule(&self) -> StopRule {
        StopRule { precision: self.precision, sweeps: self.iterations }
    }

    pub fn time_limit(&self) -> Option<Duration> {
        self.time_limit.map(Duration::from_secs_f64).or(self.iterations.is_none().then_some(DEFAULT_TIME_LIMIT))
    }
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            gaps: self.na.clone(),
            missing: self.missing,
            categorical: self.categorical.clone(),
            continuous: self.continuous.clone(),
            ignore: self.ignore.clone(),
            ..ReadOptions::default()
        }
    }
}
