//! summary.json, as far as every command's is alike.

use crate::clock::Cut;
use crate::mcmc::Stop;
use crate::score::Backend;
use crate::table::ColumnReport;
use serde::Serialize;
use serde_json::{Map, Value};
use std::io::{self, Write};

pub(super) const FORMAT_VERSION: u32 = 1;

/// The settings that every sampling command has.
#[derive(Clone, Serialize)]
pub struct JobSettings {
    pub data: String,
    pub na: Option<Vec<String>>,
    pub precision: f64,
    pub time_limit: Option<f64>,
    pub iterations: Option<u64>,
    pub backend: Backend,
    pub threads: usize,
    pub shards: Option<usize>,
    pub grid: Option<String>,
}

/// In seconds.
#[derive(Default, Serialize)]
pub struct Timings {
    pub reading: f64,
    pub scoring: f64,
    pub sampling: f64,
    pub writing: f64,
    pub total: f64,
}

#[derive(Serialize)]
pub struct Summary {
    format_version: u32,
    program_version: &'static str,
    command: &'static str,
    pub converged: bool,
    #[serde(serialize_with = "stop_name")]
    pub stopped_by: Stop,
    pub seed: u64,
    pub backend: Backend,
    pub rows: usize,
    pub settings: Map<String, Value>,
    /// The command's own.
    #[serde(flatten)]
    pub results: Map<String, Value>,
    pub timings: Timings,
    /// The others that the run wrote.
    pub files: Vec<&'static str>,
    pub columns: Vec<ColumnReport>,
}

fn stop_name<S: serde::Serializer>(stop: &Stop, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(match stop {
        Stop::Precision => "precision",
        Stop::Sweeps => "iterations",
        Stop::Cut(Cut::TimeLimit) => "time_limit",
        Stop::Cut(Cut::Interrupted) => "interrupt",
    })
}

fn fields(record: impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(record) {
        Ok(Value::Object(fields)) => fields,
        _ => unreachable!("settings and results are structs of plain data"),
    }
}

impl Summary {
    /// For a run that has come no further than its settings.
    pub fn new(command: &'static str, settings: JobSettings, seed: u64) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            program_version: env!("CARGO_PKG_VERSION"),
            command,
            converged: false,
            stopped_by: Stop::Precision,
            seed,
            backend: Backend::Cpu,
            rows: 0,
            settings: fields(settings),
            results: Map::new(),
            timings: Timings::default(),
            files: Vec::new(),
            columns: Vec::new(),
        }
    }

    pub fn add_settings(&mut self, settings: impl Serialize) {
        self.settings.extend(fields(settings));
    }

    pub fn add_results(&mut self, results: impl Serialize) {
        self.results.extend(fields(results));
    }

    /// The settings that shape the answer, unlike those of hardware and of when to stop.
    pub fn model_settings(&self) -> impl Iterator<Item = (String, &Value)> {
        const OTHERS: [&str; 10] =
            ["data", "test", "na", "precision", "time_limit", "iterations", "backend", "threads", "shards", "grid"];
        let settings = self.settings.iter().filter(|(name, _)| !OTHERS.contains(&name.as_str()));
        settings.map(|(name, value)| (format!("--{}", name.replace('_', "-")), value))
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        writeln!(out)
    }
}
