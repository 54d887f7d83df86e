//! `run`: from a table to a results folder.

use super::progress::Bar;
use super::{NOT_CONVERGED, flags, notice, notices, print, random_seed, verdict};
use crate::clock::Clock;
use crate::dag::{Knowledge, VarSet};
use crate::error::{Error, Result, refuse};
use crate::mcmc::{Stop, StopRule};
use crate::report::{EDGES, Folder, RunSettings, SUMMARY, Summary, Timings, write_edges};
use crate::score::Hardware;
use crate::structure::{self, Model, Settings, Work};
use crate::table::{self, Kind, ReadOptions, Reading, ScoreKind, Transform};
use itertools::Itertools;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

/// The status of a process that a second Ctrl-C ends, as shells report it.
const KILLED: i32 = 130;

/// Imputation keeps each family's counts in a dense table.
const MOST_CELLS_WITH_GAPS: u64 = 1 << 24;

pub fn run(flags: &flags::Run) -> Result<ExitCode> {
    let clock = Clock::start(flags.time_limit());
    stop_on_interrupt(&clock);
    let seed = flags.seed.unwrap_or_else(random_seed);
    let mut folder = match &flags.out {
        Some(path) => Folder::at(path, flags.overwrite, &flags.data)?,
        None => Folder::numbered(&flags.data)?,
    };
    let hardware = Hardware::find(flags.hardware.backend, flags.hardware.shards)?;
    let options = ReadOptions {
        keep_duplicates: flags.keep_duplicates,
        ..flags.reading.options(&flags.scoring, Transform::Auto)
    };
    let reading = match table::read(&flags.data, &options, &clock) {
        Err(Error::Cut(cut)) => {
            let timings = Timings { reading: clock.seconds(), total: clock.seconds(), ..Timings::default() };
            folder.stage(SUMMARY, |out| {
                Summary::new(recorded_settings(flags, &options, None), seed, Stop::Cut(cut), timings).write(out)
            })?;
            let path = folder.publish()?;
            print(|out| verdict::write_unsampled(out, Stop::Cut(cut), &path))?;
            return Ok(NOT_CONVERGED.into());
        }
        other => other?,
    };
    let model = model(flags, &reading)?;
    notices::describe(&flags.data, &reading, &options);
    notice(format_args!("Seed {seed}."));
    let (table, read_at) = (Arc::new(reading.table), clock.seconds());

    let rule = StopRule { precision: flags.precision, sweeps: flags.iterations };
    let settings = Settings { model, seed, rule, population: flags.population, replicates: flags.replicates };
    let mut scorer = hardware.scorer(&table);
    let bar = Bar::new(rule);
    let (stop, posterior) = structure::sample(
        Arc::clone(&table),
        &settings,
        Work { scorer: &mut *scorer, clock: &clock, progress: &|progress| bar.show(progress) },
    )?;
    drop(bar);
    let usage = scorer.usage();
    notices::gpu_failure(&usage);

    let total = clock.seconds();
    let scored_at = posterior.as_ref().map_or(total, |posterior| posterior.scored_at);
    let timings = Timings { reading: read_at, scoring: scored_at - read_at, sampling: total - scored_at, total };
    let score = Some(if table.is_continuous() { ScoreKind::Bge } else { ScoreKind::Bdeu });
    let summary = Summary::new(
        recorded_settings(flags, &ReadOptions { score, ..options }, Some(settings.model.clone())),
        seed,
        stop,
        timings,
    );
    if let Some(posterior) = &posterior {
        folder.stage(EDGES, |out| write_edges(out, &table, &posterior.edges))?;
    }
    folder
        .stage(SUMMARY, |out| summary.with_results(&table, &reading.columns, usage, posterior.as_ref()).write(out))?;
    let path = folder.publish()?;
    print(|out| match &posterior {
        Some(posterior) => verdict::write(out, &table, &settings, stop, posterior, total, &path),
        None => verdict::write_unsampled(out, stop, &path),
    })?;
    Ok(if matches!(stop, Stop::Cut(_)) { NOT_CONVERGED.into() } else { ExitCode::SUCCESS })
}

fn model(flags: &flags::Run, reading: &Reading) -> Result<Model> {
    let (table, model) = (&reading.table, flags.model(reading.table.rows()));
    let most_cells = MOST_CELLS_WITH_GAPS.max(table.rows() as u64);
    let largest_family: VarSet =
        table.vars().k_largest_by_key(model.max_parents + 1, |&var| table.levels(var)).collect();
    if table.has_gaps() && table.cells(&largest_family).min(model.max_cells.unwrap_or(u64::MAX)) > most_cells {
        refuse!(
            "gaps can be imputed in tables of up to {most_cells} cells. Lower --max-cells, or use --missing level or drop"
        );
    }
    let left_out = reading.columns.iter().filter(|column| matches!(column.kind, Kind::Duplicate | Kind::Ignored));
    let left_out = left_out.map(|column| column.name.as_str()).collect_vec();
    let read = |path| Knowledge::read(path, table, &left_out, model.max_parents, model.max_cells).map(Arc::new);
    Ok(Model { knowledge: flags.knowledge.as_deref().map(read).transpose()?, ..model })
}

/// Results are passed on, and should not tell where the data is kept.
fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn stop_on_interrupt(clock: &Clock) {
    let (clock, mut seen) = (clock.clone(), false);
    let handler = move || {
        if std::mem::replace(&mut seen, true) {
            std::process::exit(KILLED);
        }
        clock.interrupt();
    };
    if let Err(cause) = ctrlc::set_handler(handler) {
        notice(format_args!("Ctrl-C will end this run without results: {cause}."));
    }
}

fn recorded_settings(flags: &flags::Run, options: &ReadOptions, model: Option<Model>) -> RunSettings {
    RunSettings {
        data: file_name(&flags.data),
        knowledge: flags.knowledge.as_deref().map(file_name),
        interventions: options.interventions.clone(),
        score: options.score,
        bins: options.bins,
        transform: options.transform,
        sampler: "mc3",
        model,
        precision: flags.precision,
        time_limit: flags.time_limit().map(|limit| limit.as_secs_f64()),
        iterations: flags.iterations,
        population: flags.population,
        replicates: flags.replicates,
        backend: flags.hardware.backend,
        threads: rayon::current_num_threads(),
        shards: flags.hardware.shards,
        missing: flags.reading.missing,
        keep_duplicates: flags.keep_duplicates,
    }
}
