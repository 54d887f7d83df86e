//! `run`: from a table to a results folder.

use super::{Finished, Host, Job, check_grid, file_name, links};
use crate::dag::{Knowledge, MOST_PROBABILITIES, VarSet};
use crate::error::{Result, refuse};
use crate::infer::Ensemble;
use crate::mcmc::GRACE;
use crate::report::{Verdict, network};
use crate::score::{Backend, Hardware, nats};
use crate::structure::{self, Method, Model, Posterior, Settings};
use crate::table::{self, Data, ReadOptions, Reading, ScoreKind, Table, Transform};
use crate::{notices, options};
use itertools::Itertools;
use serde_json::json;
use std::sync::Arc;

/// Imputation keeps each family's counts in a dense table.
const MOST_CELLS_WITH_GAPS: u64 = 1 << 24;

pub fn run(data: Data, options: &options::Run, host: Host) -> Result<Option<Finished>> {
    options.check()?;
    check_grid(&options.job, &host.grid, &data, options.job.replicates)?;
    if options.job.hardware.backend == Backend::Gpu && !host.grid.shards.is_alone() {
        refuse!("ranks that share out the rows count them on the CPU. Give --grid one column, or leave --backend out");
    }
    let job = Job::start("run", &network::NAMES, (&data, options.knowledge.as_deref()), &options.job, host)?;
    job.run(|job| work(job, data, options))
}

fn work(job: &mut Job, data: Data, options: &options::Run) -> Result<(Verdict, String)> {
    let hardware = Hardware::find(options.job.hardware.backend, options.job.hardware.shards)?;
    let (table, settings) = prepare(job, data, options)?;
    let mut scorer = hardware.scorer(&table);
    let posterior = job.drive(|driver| structure::sample(Arc::clone(&table), &settings, &mut *scorer, driver));
    let (usage, voice) = (scorer.usage(), job.voice);
    drop(scorer);
    notices::gpu_failure(voice, &usage);
    job.summary.backend = if usage.gpu_sets > 0 { Backend::Gpu } else { Backend::Cpu };
    job.summary.add_results(json!({ "scorer": usage }));
    let posterior = posterior?;
    job.note_end(posterior.stop, posterior.converged, posterior.times);
    job.summary.add_results(results(&table, &posterior));
    let verdict = verdict(settings.method, job.rule.precision, &posterior);
    let ensemble =
        Ensemble::fit(&table, &job.summary.columns, settings.model.ess, &posterior, &job.clock.with_grace(GRACE));
    let files = network::files(&posterior, &ensemble, &job.summary, &verdict)?;
    job.summary.files = Job::stage(&mut job.folder, files)?;
    if !table.is_continuous() && !job.summary.files.contains(&network::MODEL) {
        voice.notice(format_args!(
            "There is no {}: its tables would hold over {MOST_PROBABILITIES} probabilities.",
            network::MODEL
        ));
    }
    let mut details = String::new();
    links::write(&mut details, &table, &posterior).expect("memory takes any write");
    Ok((verdict, details))
}

/// Reads the inputs, and records the settings.
fn prepare(job: &mut Job, data: Data, options: &options::Run) -> Result<(Arc<Table>, Settings)> {
    let how = ReadOptions {
        keep_duplicates: options.keep_duplicates,
        ..options.scoring.options(&options.job.reading, Transform::Auto)
    };
    job.summary.add_settings(json!({
        "knowledge": options.knowledge.as_deref().map(file_name),
        "interventions": how.interventions,
        "score": how.score,
        "bins": how.bins,
        "transform": how.transform,
        "missing": how.missing,
        "keep_duplicates": how.keep_duplicates,
        "sampler": options.sampler,
        "population": options.population.unwrap_or(options.sampler.usual_population()),
        "replicates": options.job.replicates,
    }));
    let usage = crate::score::Usage::default();
    job.summary
        .add_results(json!({ "best_log_score": null, "binding_caps": null, "diagnostics": null, "scorer": usage }));
    let reading = table::read(data, &how, &job.clock)?;
    options.sampler.check(&reading.table)?;
    let settings = options.settings(model(options, &reading)?, job.summary.seed);
    notices::describe_network_table(job.voice, &reading, &how);
    let table = Arc::new(reading.table);
    job.summary.add_settings(json!({ "score": if table.is_continuous() { ScoreKind::Bge } else { ScoreKind::Bdeu } }));
    job.summary.add_settings(&settings.model);
    job.summary.add_settings(json!({
        "xi": (options.sampler == Method::Hsmhs).then_some(settings.xi),
        "epsilon": matches!(options.sampler, Method::Mc3 | Method::Hsmhs).then_some(settings.epsilon),
    }));
    (job.summary.rows, job.summary.columns) = (table.rows(), reading.account.columns);
    let knowledge = settings.model.knowledge.as_ref().map(|knowledge| ("--knowledge", knowledge.fingerprint()));
    job.begin(&[("the table", table.fingerprint())].into_iter().chain(knowledge).collect_vec(), &[])?;
    Ok((table, settings))
}

fn verdict(method: Method, precision: f64, posterior: &Posterior) -> Verdict {
    if let Some(log_evidence) = posterior.log_evidence {
        let mut verdict = Verdict::exact(log_evidence);
        verdict.advice.push(format!(
            "Paths, blankets, directions and queries come from {} independent draws.",
            posterior.diagnostics.chains.draws
        ));
        return verdict;
    }
    let is_biased = method == Method::OrderMcmc;
    let claim = format!(
        "every probability is within {precision} of its {} value",
        if is_biased { "order-weighted" } else { "posterior" }
    );
    let mut verdict =
        Verdict::new(posterior.converged, posterior.stop, &posterior.diagnostics.chains, precision, &claim);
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

fn model(options: &options::Run, reading: &Reading) -> Result<Model> {
    let (table, model) = (&reading.table, options.model(reading.table.rows()));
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
    Ok(Model { knowledge: options.knowledge.as_deref().map(read).transpose()?, ..model })
}
