//! summary.json.

use crate::clock::Cut;
use crate::mcmc::Stop;
use crate::score::{Backend, Usage};
use crate::structure::{Diagnostics, Model, Posterior};
use crate::table::{ColumnReport, Missing, ScoreKind, Table, Transform};
use serde::Serialize;
use std::io::{self, Write};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct RunSettings {
    pub data: String,
    pub knowledge: Option<String>,
    pub interventions: Option<String>,
    pub score: Option<ScoreKind>,
    pub bins: Option<usize>,
    pub transform: Transform,
    pub sampler: &'static str,
    /// `None` if the run was cut while it read the table.
    #[serde(flatten)]
    pub model: Option<Model>,
    pub precision: f64,
    pub time_limit: Option<f64>,
    pub iterations: Option<u64>,
    pub population: usize,
    pub replicates: usize,
    pub backend: Backend,
    pub threads: usize,
    pub shards: Option<usize>,
    pub missing: Missing,
    pub keep_duplicates: bool,
}

/// In seconds.
#[derive(Default, Serialize)]
pub struct Timings {
    pub reading: f64,
    pub scoring: f64,
    pub sampling: f64,
    pub total: f64,
}

#[derive(Serialize)]
struct BindingCaps<'a> {
    max_parents: Vec<&'a str>,
    max_cells: Vec<&'a str>,
}

#[derive(Serialize)]
pub struct Summary<'a> {
    format_version: u32,
    program_version: &'static str,
    command: &'static str,
    converged: bool,
    stopped_by: &'static str,
    seed: u64,
    backend: Backend,
    rows: usize,
    best_log_score: Option<f64>,
    settings: RunSettings,
    binding_caps: Option<BindingCaps<'a>>,
    diagnostics: Option<&'a Diagnostics>,
    scorer: Usage,
    timings: Timings,
    columns: &'a [ColumnReport],
}

impl<'a> Summary<'a> {
    /// For a run that has come no further than its settings.
    pub fn new(settings: RunSettings, seed: u64, stop: Stop, timings: Timings) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            program_version: env!("CARGO_PKG_VERSION"),
            command: "run",
            converged: false,
            stopped_by: match stop {
                Stop::Precision => "precision",
                Stop::Sweeps => "iterations",
                Stop::Cut(Cut::TimeLimit) => "time_limit",
                Stop::Cut(Cut::Interrupted) => "interrupt",
            },
            seed,
            backend: Backend::Cpu,
            rows: 0,
            best_log_score: None,
            settings,
            binding_caps: None,
            diagnostics: None,
            scorer: Usage::default(),
            timings,
            columns: &[],
        }
    }

    #[must_use]
    pub fn with_results(
        self,
        table: &'a Table,
        columns: &'a [ColumnReport],
        scorer: Usage,
        posterior: Option<&'a Posterior>,
    ) -> Self {
        let names = |vars: &[crate::dag::Var]| vars.iter().map(|&var| table.name(var)).collect();
        let binding = posterior.and_then(|posterior| posterior.binding_caps.as_ref());
        Self {
            converged: posterior.is_some_and(|posterior| posterior.converged),
            backend: if scorer.gpu_sets > 0 { Backend::Gpu } else { Backend::Cpu },
            rows: table.rows(),
            best_log_score: posterior.map(|posterior| posterior.best_log_score),
            binding_caps: binding
                .map(|caps| BindingCaps { max_parents: names(&caps.max_parents), max_cells: names(&caps.max_cells) }),
            diagnostics: posterior.map(|posterior| &posterior.diagnostics),
            scorer,
            columns,
            ..self
        }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        writeln!(out)
    }
}
