//! The options of `select`.

use super::{Job, between, count, refuse_unused};
use crate::error::Result;
use crate::select::{BirthDeath, Method, ModelPrior, Ssvs};
use clap::{Args, ValueEnum};
use std::path::PathBuf;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Select {
    #[command(flatten)]
    pub job: Job,
    /// The column of numbers to explain
    #[arg(long, value_name = "COLUMN", allow_hyphen_values = true)]
    pub response: String,
    /// The prior over sets of predictors, for gibbs and exact [default: beta-binomial]
    #[arg(long, value_enum, help_heading = "Model")]
    pub prior: Option<ModelPrior>,
    /// Predictors that every model has
    #[arg(long, value_name = "COLUMNS", help_heading = "Model")]
    pub include: Vec<String>,
    /// The most predictors in a model, besides those of --include [default: all, or n / ln p if they could fit any response]
    #[arg(long, value_name = "K", value_parser = count(1, 1_000_000), help_heading = "Model")]
    pub max_size: Option<usize>,
    /// A CSV of predictor,odds, which multiply the weight of the models with that predictor
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    pub prior_odds: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "gibbs", help_heading = "Sampler")]
    pub sampler: SelectSampler,

    /// The prior's mean number of predictors [default: 1]
    #[arg(long, value_name = "X", value_parser = between(1e-6, 1e6), help_heading = "Birth-death")]
    pub lambda: Option<f64>,
    /// The prior's sd of a standardised coefficient [default: 1]
    #[arg(long, value_name = "X", value_parser = between(1e-4, 1e4), help_heading = "Birth-death")]
    pub tau0: Option<f64>,
    /// The noise prior's degrees of freedom [default: 0, or 1 if some model fits exactly]
    #[arg(long, value_name = "X", value_parser = between(0.0, 1e6), help_heading = "Birth-death")]
    pub nu: Option<f64>,
    /// The noise prior's variance, as a share of the response's [default: 1]
    #[arg(long, value_name = "X", value_parser = between(0.0, 1e6), help_heading = "Birth-death")]
    pub lambda_rho: Option<f64>,
    /// How long births and deaths go on in an iteration [default: 100]
    #[arg(long, value_name = "T", value_parser = between(1e-3, 1e4), help_heading = "Birth-death")]
    pub birth_time: Option<f64>,
    /// Gibbs sweeps in an iteration [default: 10]
    #[arg(long, value_name = "N", value_parser = count(1, 1000), help_heading = "Birth-death")]
    pub gibbs_sweeps: Option<usize>,

    /// A coefficient's least-squares standard error over the sd of its spike [default: 10]
    #[arg(long, value_name = "X", value_parser = between(1e-3, 1e4), help_heading = "SSVS")]
    pub se_ratio: Option<f64>,
    /// The sd of the slab over that of the spike [default: 100]
    #[arg(long, value_name = "C", value_parser = between(1.0, 1e6), help_heading = "SSVS")]
    pub slab_ratio: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SelectSampler {
    /// Collapsed Gibbs under Zellner's g-prior
    Gibbs,
    /// Births and deaths in continuous time, under independent normal priors
    BirthDeath,
    /// George and McCulloch's spike and slab
    Ssvs,
    /// Every model under the g-prior, for up to about 25 predictors
    Exact,
}

impl Select {
    /// Refuses a flag that the sampler would ignore.
    pub fn method(&self) -> Result<Method> {
        let is = |sampler: SelectSampler| self.sampler == sampler;
        let (not_birth_death, not_ssvs) = (!is(SelectSampler::BirthDeath), !is(SelectSampler::Ssvs));
        refuse_unused(&[
            ("--prior", self.prior.is_some() && !(not_birth_death && not_ssvs)),
            ("--max-size", self.max_size.is_some() && !not_ssvs),
            ("--iterations", self.job.iterations.is_some() && is(SelectSampler::Exact)),
            ("--lambda", self.lambda.is_some() && not_birth_death),
            ("--tau0", self.tau0.is_some() && not_birth_death),
            ("--nu", self.nu.is_some() && not_birth_death),
            ("--lambda-rho", self.lambda_rho.is_some() && not_birth_death),
            ("--birth-time", self.birth_time.is_some() && not_birth_death),
            ("--gibbs-sweeps", self.gibbs_sweeps.is_some() && not_birth_death),
            ("--se-ratio", self.se_ratio.is_some() && not_ssvs),
            ("--slab-ratio", self.slab_ratio.is_some() && not_ssvs),
        ])?;
        let (prior, births, search) =
            (self.prior.unwrap_or(ModelPrior::BetaBinomial), BirthDeath::default(), Ssvs::default());
        Ok(match self.sampler {
            SelectSampler::Gibbs => Method::Gibbs(prior),
            SelectSampler::Exact => Method::Exact(prior),
            SelectSampler::BirthDeath => Method::BirthDeath(BirthDeath {
                lambda: self.lambda.unwrap_or(births.lambda),
                tau0: self.tau0.unwrap_or(births.tau0),
                nu: self.nu,
                lambda_rho: self.lambda_rho.unwrap_or(births.lambda_rho),
                birth_time: self.birth_time.unwrap_or(births.birth_time),
                gibbs_sweeps: self.gibbs_sweeps.unwrap_or(births.gibbs_sweeps),
            }),
            SelectSampler::Ssvs => Method::Ssvs(Ssvs {
                se_ratio: self.se_ratio.unwrap_or(search.se_ratio),
                slab_ratio: self.slab_ratio.unwrap_or(search.slab_ratio),
            }),
        })
    }
}
