//! `run`: from a table to a results folder.

use super::job::{Job, file_name};
use super::progress::Bar;
use super::{flags, links, notice, notices};
use crate::dag::{Knowledge, MOST_PROBABILITIES, VarSet};
use crate::error::{Result, refuse};
use crate::infer::Ensemble;
use crate::mcmc::{GRACE, Stop};
use crate::report::{Verdict, network};
use crate::score::{Backend, Hardware, nats};
use crate::structure::{self, Method, Model, Posterior, Settings, Work};
use crate::table::{self, ReadOptions, Reading, ScoreKind, Table, Transform};
use itertools::Itertools;
use serde_json::json;
use std::process::ExitCode;
use std::sync::Arc;

/// Imputation keeps each family's counts in a dense table.
const MOST_CELLS_WITH_GAPS: u64 = 1 << 24;

pub fn run(flags: &flags::Run) -> Result<ExitCode> {
    flags.check()?;
    let job = Job::start("run", &flags.job, &network::NAMES, flags.knowledge.as_deref())?;
    job.run(|job| work(job, flags))
}

fn work(job: &mut Job, flags: &flags::Run) -> Result<(Verdict, Vec<u8>)> {
    let hardware = Hardware::find(flags.job.hardware.backend, flags.job.hardware.shards)?;
    let (table, settings) = prepare(job, flags)?;
    let (mut scorer, bar) = (hardware.scorer(&table), Bar::new(settings.rule));
    let work = Work { scorer: &mut *scorer, clock: &job.clock, progress: &|progress| bar.show(progress) };
    let (stop, posterior) = structure::sample(Arc::clone(&table), &settings, work, &mut job.checkpoint)?;
    drop(bar);
    let usage = scorer.usage();
    notices::gpu_failure(&usage);
    job.summary.backend = if usage.gpu_sets > 0 { Backend::Gpu } else { Backend::Cpu };
    job.summary.add_results(json!({ "scorer": usage }));
    let Some(posterior) = posterior else { return Ok(job.unsampled(stop)) };

    job.note_end(stop, posterior.converged, posterior.times);
    job.summary.add_results(results(&table, &posterior));
    let verdict = verdict(&settings, stop, &posterior);
    let ensemble = Ensemble::fit(
        &table,
        &job.summary.columns,
        settings.model.ess,
        &posterior,
        scorer.moments(),
        &job.clock.with_grace(GRACE),
    );
    let files = network::files(&posterior, &ensemble, &job.summary, &verdict)?;
    job.summary.files = job.folder.stage(files)?;
    if !table.is_continuous() && !job.summary.files.contains(&network::MODEL) {
        notice(format_args!(
            "There is no {}: its tables would hold over {MOST_PROBABILITIES} probabilities.",
            network::MODEL
        ));
    }
    let mut details = Vec::new();
    links::write(&mut details, &table, &posterior).expect("memory takes any write");
    Ok((verdict, details))
}

/// Reads the inputs, and records the settings.
fn prepare(job: &mut Job, flags: &flags::Run) -> Result<(Arc<Table>, Settings)> {
    let options = ReadOptions {
        keep_duplicates: flags.keep_duplicates,
        ..flags.scoring.options(&flags.job.reading, Transform::Auto)
    };
    job.summary.add_settings(json!({
        "knowledge": flags.knowledge.as_deref().map(file_name),
        "interventions": options.interventions,
        "score": options.score,
        "bins": options.bins,
        "transform": options.transform,
        "missing": options.missing,
        "keep_duplicates": options.keep_duplicates,
        "sampler": flags.sampler,
        "population": flags.population.unwrap_or(flags.sampler.usual_population()),
        "replicates": flags.job.replicates,
    }));
    job.summary.add_results(json!({ "best_log_score": null, "binding_caps": null, "diagnostics": null, "scorer": crate::score::Usage::default() }));
    let reading = table::read(&flags.job.data, &options, &job.clock)?;
    flags.sampler.check(&reading.table)?;
    let settings = flags.settings(model(flags, &reading)?, job.summary.seed);
    notices::describe_network_table(&flags.job.data, &reading, &options);
    let table = Arc::new(reading.table);
    job.summary.add_settings(json!({ "score": if table.is_continuous() { ScoreKind::Bge } else { ScoreKind::Bdeu } }));
    job.summary.add_settings(&settings.model);
    job.summary.add_settings(json!({ "xi": (flags.sampler == Method::Hsmhs).then_some(settings.xi), "epsilon": matches!(flags.sampler, Method::Mc3 | Method::Hsmhs).then_some(settings.epsilon) }));
    (job.summary.rows, job.summary.columns) = (table.rows(), reading.account.columns);
    let knowledge = settings.model.knowledge.as_ref().map(|knowledge| ("--knowledge", knowledge.fingerprint()));
    job.begin(&[("the table", table.fingerprint())].into_iter().chain(knowledge).collect_vec(), &[])?;
    Ok((table, settings))
}

fn verdict(settings: &Settings, stop: Stop, posterior: &Posterior) -> Verdict {
    if let Some(log_evidence) = posterior.log_evidence {
        let mut verdict = Verdict::exact(log_evidence);
        verdict.advice.push(format!(
            "Paths, blankets, directions and queries come from {} independent draws.",
            posterior.diagnostics.chains.draws
        ));
        return verdict;
    }
    let (precision, is_biased) = (settings.rule.precision, settings.method == Method::OrderMcmc);
    let claim = format!(
        "every probability is within {precision} of its {} value",
        if is_biased { "order-weighted" } else { "posterior" }
    );
    let mut verdict = Verdict::new(posterior.converged, stop, &posterior.diagnostics.chains, precision, &claim);
    verdict.advice.extend(is_biased.then(|| {
        "order-mcmc is biased: it favours graphs that fit many orders. Leave --sampler out for the posterior.".into()
    }));
    verdict
}

fn results(table: &Table, posterior: &Posterior) -> serde_json::Value {
    let names = |vars: &[crate::dag::Var]| vars.iter().map(|&var| table.name(var)).collect_vec();
    let caps = posterior.binding_caps.as_ref();
    json!({
        "best_log_score": nats(posterior.best.log_likelihood),
        "binding_caps": caps.map(|caps| json!({ "max_parents": names(&caps.max_parents), "max_cells": names(&caps.max_cells) })),
        "log_evidence": posterior.log_evidence, "diagnostics": posterior.diagnostics,
    })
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
    let left_out = reading.account.columns.iter().filter(|column| !column.is_variable());
    let left_out = left_out.map(|column| column.name.as_str()).collect_vec();
    let read = |path| Knowledge::read(path, table, &left_out, model.max_parents, model.max_cells).map(Arc::new);
    Ok(Model { knowledge: flags.knowledge.as_deref().map(read).transpose()?, ..model })
}
