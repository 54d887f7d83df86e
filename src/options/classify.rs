//! The options of `classify`.

use super::{Job, count};
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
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
