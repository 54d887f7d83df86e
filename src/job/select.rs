//! `select`: from a table to the predictors that matter.

use super::{Finished, Host, Job, check_grid, file_name};

use super::prior::prior;
use crate::error::{Result, refuse};
use crate::notices::{self, list, printable};
use crate::options::Select;
use crate::report::Verdict;
use crate::report::selection::{NAMES, Results};
use crate::select::{self, Method, Problem, Regression};

use crate::table::{Data, Kind, Outcome, standardise};
use itertools::Itertools;
use serde_json::json;
use std::fmt::{self, Write};

/// With fewer, a coefficient's posterior has no variance.
const FEWEST_ROWS: usize = 4;

const MOST_SHOWN: usize = 12;

pub fn select(data: Data, options: &Select, host: Host) -> Result<Option<Finished>> {
    let method = options.method()?;
    if !host.grid.all.is_alone() {
        refuse!("`select` runs on one machine. Start it without mpirun and --grid");
    }
    check_grid(&options.job, &host.grid, &data, 1)?;
    let job = Job::start("select", &NAMES, (&data, options.prior_odds.as_deref()), &options.job, host)?;
    job.run(|job| work(job, data, options, method))
}

fn work(job: &mut Job, data: Data, options: &Select, method: Method) -> Result<(Verdict, String)> {
    let outcome = Outcome { flag: "--response", name: &options.response, kind: Kind::Continuous };
    let ((report, mut response), encoding, design) =
        job.read_design(data, &options.job.reading, &outcome, |_, _| Ok(()))?;
    let (response, rows) = (&mut response.reals, job.summary.rows);
    if rows < FEWEST_ROWS {
        refuse!("{rows} rows have a response, and a regression needs at least {FEWEST_ROWS}. Add rows");
    }
    let (mean, sd) = standardise(response);
    let prior = prior(options, &encoding, &job.summary.columns, rows, job.voice)?;
    let odds = xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&prior.log_odds));
    let contents = [("the table", design.fingerprint(bytemuck::cast_slice(response))), ("--prior-odds", odds)];
    let problem = Problem::new(design.gram(), encoding.groups(), response, true, prior);
    job.summary.add_settings(json!({
        "response": report.name,
        "sampler": options.sampler,
        "replicates": options.job.replicates,
        "include": problem.forced().map(|predictor| &encoding.predictors[predictor].name).collect_vec(),
        "max_size": problem.prior.max_size,
        "prior_odds": options.prior_odds.as_deref().map(file_name),
    }));
    match method {
        Method::Gibbs(prior) | Method::Exact(prior) => job.summary.add_settings(json!({ "prior": prior })),
        Method::BirthDeath(own) => job.summary.add_settings(own),
        Method::Ssvs(own) => job.summary.add_settings(own),
    }
    let sampler = select::Prepared::new(&problem, method)?;
    job.begin(&contents, &[])?;
    let seed = job.summary.seed;
    let found = job.drive(|driver| sampler.select(seed, options.job.replicates, driver))?;
    job.note_end(found.stop, found.converged, found.times);
    let regression = Regression::new(encoding, (report.name, mean, sd), &design, &found);
    let results = Results::new(&found, &regression);
    let at_cap = found.sums.sizes.get(problem.prior.max_size + problem.forced().count()).copied().unwrap_or(0.0);
    let cap_binds = problem.prior.max_size < problem.free.len() && at_cap > 0.01;
    job.summary.add_results(json!({
        "median_model": found.median_model().map(|predictor| results.name(predictor)).collect_vec(),
        "max_size_binds": cap_binds,
        "log_evidence": found.log_evidence,
        "diagnostics": found.diagnostics,
    }));
    let precision = job.rule.precision;
    let claim = format!("every inclusion probability is within {precision} of its posterior value");
    let mut verdict = found.log_evidence.map_or_else(
        || Verdict::new(found.converged, found.stop, &found.diagnostics, precision, &claim),
        Verdict::exact,
    );
    verdict.advice.extend(cap_binds.then(|| {
        format!("--max-size binds: models of {} predictors have probability {at_cap:.2}.", problem.prior.max_size)
    }));
    job.summary.files = Job::stage(&mut job.folder, results.files(&job.summary, &verdict))?;
    let mut details = String::new();
    write_likeliest(&mut details, &results).expect("memory takes any write");
    Ok((verdict, details))
}

fn write_likeliest(out: &mut String, results: &Results) -> fmt::Result {
    let (found, groups) = (results.found, results.regression.encoding.groups());
    let median = found.median_model().map(|predictor| results.name(predictor)).collect_vec();
    let names = if median.is_empty() { "none".into() } else { list(&median) };
    writeln!(out, "\nMore likely to matter than not: {names}.")?;
    let shown = results
        .order
        .iter()
        .take(MOST_SHOWN)
        .map(|&predictor| (predictor, printable(results.name(predictor))))
        .collect_vec();
    let width = notices::width(shown.iter().map(|(_, name)| name));
    writeln!(out, "  {:width$}  probability  coefficient", "")?;
    for (predictor, name) in shown {
        let group = &groups[predictor];
        let mean =
            if group.len() == 1 { notices::rough(results.coefficients[group.start].mean) } else { "by level".into() };
        writeln!(out, "  {name:width$}  {:11.2}  {mean:>11}", found.inclusion[predictor].probability)?;
    }
    writeln!(out)
}
