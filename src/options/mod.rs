//! Every command's options and their checks, for all three interfaces.

mod classify;
mod network;
mod questions;
mod select;

pub use classify::Classify;
pub use network::{Run, Score, Simulate};
pub use questions::{Compare, Predict, Query};
pub use select::{Select, SelectSampler};

use crate::error::{Error, Result, refuse};
use crate::grid::Shape;
use crate::mcmc::{DEFAULT_REPLICATES, StopRule};
use crate::score::Backend;
use crate::table::{Missing, ReadOptions};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use std::path::PathBuf;
use std::time::Duration;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(600);

/// What every sampling command takes.
#[derive(Args)]
pub struct Job {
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
    /// Under mpirun, for run and classify: N rows of chains by P columns of data shards
    #[arg(long, value_name = "NxP", help_heading = "Hardware")]
    pub grid: Option<Shape>,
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

#[derive(Args, Clone, Copy, Default)]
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

pub fn count(low: usize, high: usize) -> RangedU64ValueParser<usize> {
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

impl Threads {
    /// The threads end with the work, so a process may fork afterwards.
    pub fn run<T: Send>(self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.count.unwrap_or(0)).build();
        pool.map_err(|cause| Error::Input(format!("cannot start the threads: {cause}. Ask for fewer with --threads")))?
            .install(work)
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
