//! `run`: from a table to a results folder.

use super::progress::Bar;
use super::{NOT_CONVERGED, flags, notice, notices, print, random_seed, verdict};
use crate::clock::Clock;
use crate::error::{Error, Result};
use crate::mcmc::{Stop, StopRule};
use crate::report::{EDGES, Folder, RunSettings, SUMMARY, Summary, Timings, write_edges};
use crate::score::Hardware;
use crate::structure::{self, Model, Settings, Work};
use crate::table::{self, ReadOptions};
use std::process::ExitCode;
use std::sync::Arc;

/// The status of a process that a second Ctrl-C ends, as shells report it.
const KILLED: i32 = 130;

pub fn run(flags: &flags::Run) -> Result<ExitCode> {
    let clock = Clock::start(flags.time_limit());
    stop_on_interrupt(&clock);
    let seed = flags.seed.unwrap_or_else(random_seed);
    let mut folder = match &flags.out {
        Some(path) => Folder::at(path, flags.overwrite, &flags.data)?,
        None => Folder::numbered(&flags.data)?,
    };
    let hardware = Hardware::find(flags.hardware.backend, flags.hardware.shards)?;
    let options = ReadOptions { keep_duplicates: flags.keep_duplicates, ..flags.reading.options() };
    let reading = match table::read(&flags.data, &options, &clock) {
        Err(Error::Cut(cut)) => {
            let timings = Timings { reading: clock.seconds(), total: clock.seconds(), ..Timings::default() };
            folder.stage(SUMMARY, |out| {
                Summary::new(recorded_settings(flags, None), seed, Stop::Cut(cut), timings).write(out)
            })?;
            let path = folder.publish()?;
            print(|out| verdict::write_unsampled(out, Stop::Cut(cut), &path))?;
            return Ok(NOT_CONVERGED.into());
        }
        other => other?,
    };
    notices::describe(&flags.data, &reading);
    notice(format_args!("Seed {seed}."));
    let (table, read_at) = (Arc::new(reading.table), clock.seconds());

    let rule = StopRule { precision: flags.precision, sweeps: flags.iterations };
    let settings = Settings {
        model: flags.model(table.rows()),
        seed,
        rule,
        population: flags.population,
        replicates: flags.replicates,
    };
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
    let summary = Summary::new(recorded_settings(flags, Some(settings.model)), seed, stop, timings);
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

fn recorded_settings(flags: &flags::Run, model: Option<Model>) -> RunSettings {
    RunSettings {
        data: flags.data.file_name().unwrap_or_default().to_string_lossy().into(),
        score: "bdeu",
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
