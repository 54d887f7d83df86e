//! The options of `run`, `score` and `simulate`.

use super::{Hardware, Job, Reading, between, count, refuse_unused};
use crate::error::refuse;
use crate::score::MAX_CELLS;
use crate::structure::{MOST_PARENTS, Method, Model, Prior, Settings};
use crate::table::{ReadOptions, ScoreKind, Transform};
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Run {
    #[command(flatten)]
    pub job: Job,
    #[command(flatten)]
    pub scoring: Scoring,
    /// The prior over each variable's parents
    #[arg(long, value_enum, default_value = "fair", help_heading = "Model")]
    pub prior: Prior,
    /// The most parents that a variable may have
    #[arg(long, value_name = "K", default_value_t = Model::DEFAULT_MAX_PARENTS, value_parser = count(1, MOST_PARENTS), help_heading = "Model")]
    pub max_parents: usize,
    /// The largest table of a family with two or more parents [default: the number of rows]
    #[arg(long, value_name = "N|none", value_parser = cell_cap, help_heading = "Model")]
    pub max_cells: Option<CellCap>,
    /// Forbidden, required and likely arcs: a CSV of from,to,prior, or a Tetrad knowledge file
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    pub knowledge: Option<PathBuf>,

    /// The sampler
    #[arg(long, value_enum, default_value = "mc3", help_heading = "Sampler")]
    pub sampler: Method,
    /// Chains in each population; for mc3, multiples of 8 run fastest [default: 8 for mc3, 30 for hsmhs and pop-mcmc]
    #[arg(long, value_name = "N", value_parser = count(1, 256), help_heading = "Sampler")]
    pub population: Option<usize>,
    /// The share of hsmhs's moves that read the population [default: 0.2]
    #[arg(long, value_name = "SHARE", value_parser = between(0.0, 1.0), help_heading = "Sampler")]
    pub xi: Option<f64>,
    /// For mc3 and hsmhs: pairs with less mutual information start without an arc [default: 0.001]
    #[arg(long, value_name = "NATS", value_parser = between(0.0, 100.0), help_heading = "Sampler")]
    pub epsilon: Option<f64>,

    /// Keep columns that equal an earlier one up to the names of their levels
    #[arg(long, help_heading = "Table")]
    pub keep_duplicates: bool,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Score {
    /// A .bif file, a CSV of from,to, or the CSV that this command prints
    #[arg(long, value_name = "FILE")]
    pub network: PathBuf,
    #[command(flatten)]
    pub scoring: Scoring,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub hardware: Hardware,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Simulate {
    /// How many rows to draw
    #[arg(long, value_name = "N", value_parser = count(1, usize::MAX))]
    pub rows: usize,
    /// One seed gives one table [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

#[derive(Args)]
pub struct Scoring {
    /// The marginal likelihood [default: bge if every column is continuous]
    #[arg(long, value_enum, help_heading = "Model")]
    pub score: Option<ScoreKind>,
    /// How many bins a continuous column is cut into for BDeu [default: rows^(1/5), and at least 3]
    #[arg(long, value_name = "N", value_parser = count(2, 1000), help_heading = "Model")]
    pub bins: Option<usize>,
    /// Which continuous columns BGe takes as normal scores [default: auto for run, none for score]
    #[arg(long, value_enum, help_heading = "Model")]
    pub transform: Option<Transform>,
    /// The column that names the variables set by hand in each row, separated by ;
    #[arg(long, value_name = "COLUMN", help_heading = "Model")]
    pub interventions: Option<String>,
    /// BDeu's equivalent sample size
    #[arg(long, value_name = "A", default_value_t = Model::DEFAULT_ESS, value_parser = between(1e-6, 1e6), help_heading = "Model")]
    pub ess: f64,
}

#[derive(Clone, Copy)]
pub struct CellCap(Option<u64>);

fn cell_cap(text: &str) -> Result<CellCap, String> {
    match text.parse() {
        Ok(cells @ 1..=MAX_CELLS) => Ok(CellCap(Some(cells))),
        _ if text.eq_ignore_ascii_case("none") => Ok(CellCap(None)),
        _ => Err(format!("give a whole number from 1 to {MAX_CELLS}, or none")),
    }
}

impl Run {
    /// Refuses a flag that the sampler would ignore.
    pub fn check(&self) -> crate::error::Result<()> {
        let is_single = self.sampler.usual_population() == 1;
        refuse_unused(&[
            ("--xi", self.xi.is_some() && self.sampler != Method::Hsmhs),
            ("--epsilon", self.epsilon.is_some() && !matches!(self.sampler, Method::Mc3 | Method::Hsmhs)),
            ("--population", is_single && self.population.is_some_and(|size| size > 1)),
            ("--iterations", self.job.iterations.is_some() && self.sampler == Method::Exact),
        ])?;
        if !is_single && self.population == Some(1) {
            refuse!("this sampler's chains read each other. Give --population 2 or more");
        }
        Ok(())
    }

    pub fn settings(&self, model: Model, seed: u64) -> Settings {
        let usual = Settings::new(model, self.sampler, seed);
        Settings {
            population: self.population.unwrap_or(usual.population),
            replicates: self.job.replicates,
            xi: self.xi.unwrap_or(usual.xi),
            epsilon: self.epsilon.unwrap_or(usual.epsilon),
            ..usual
        }
    }

    pub fn model(&self, rows: usize) -> Model {
        let max_cells = self.max_cells.map_or(Model::for_rows(rows).max_cells, |cap| cap.0);
        Model { ess: self.scoring.ess, prior: self.prior, max_parents: self.max_parents, max_cells, knowledge: None }
    }
}

impl Scoring {
    pub fn options(&self, reading: &Reading, usual_transform: Transform) -> ReadOptions {
        ReadOptions {
            interventions: self.interventions.clone(),
            score: self.score,
            bins: self.bins,
            transform: self.transform.unwrap_or(usual_transform),
            ..reading.options()
        }
    }
}
