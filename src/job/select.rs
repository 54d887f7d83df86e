//! `select`: from a table to the predictors that matter.

use super::{Finished, Host, Job, check_grid, file_name};
use crate::design::Encoding;
use crate::error::{Result, refuse};
use crate::event::Voice;
use crate::notices::{self, list, printable};
use crate::options::{Select, SelectSampler};
use crate::report::Verdict;
use crate::report::selection::{NAMES, Results};
use crate::select::{self, Method, Prior, Problem, Regression};

use crate::table::{Data, Kind, Names, Outcome, Records, number, standardise};
use itertools::Itertools;
use serde_json::json;
use std::fmt::{self, Write};
use std::path::Path;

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

fn prior(
    options: &Select,
    encoding: &Encoding,
    columns: &[crate::table::ColumnReport],
    rows: usize,
    voice: Voice,
) -> Result<Prior> {
    let names = Names::new(encoding.predictors.iter().map(|column| &*column.name));
    let find = |source: &str, name: &str| match (names.find(name), columns.iter().find(|column| column.name == name)) {
        (Some(predictor), _) => Ok(predictor),
        (None, Some(column)) => {
            refuse!(
                "{source} names {name:?}, which is no predictor ({}). Remove it",
                column.reason.as_deref().unwrap_or("it is the response")
            )
        }
        (None, None) => refuse!("{source} names {name:?}, which is no predictor. {}", names.suggest(name)),
    };
    let mut prior = Prior::plain(encoding.predictors.len());
    for name in options.include.iter().flat_map(|entry| names.split(entry)) {
        prior.is_forced[find("--include", name)?] = true;
    }
    if let Some(path) = &options.prior_odds {
        read_odds(path, &mut prior.log_odds, find)?;
    }
    // Any n − 1 columns fit exactly, and such models would hold most of the posterior where no chain finds it.
    if encoding.terms.len() + 1 >= rows && options.sampler != SelectSampler::Ssvs && options.max_size.is_none() {
        prior.max_size = ((rows as f64 / (encoding.terms.len() as f64).ln()) as usize).max(1);
        voice.notice(format_args!(
            "The predictors could fit any response, so a model may have at most {} (see --max-size).",
            prior.max_size
        ));
    }
    Ok(Prior { max_size: options.max_size.unwrap_or(prior.max_size), ..prior })
}

fn read_odds(path: &Path, log_odds: &mut [f64], find: impl Fn(&str, &str) -> Result<usize>) -> Result<()> {
    let (mut records, mut seen) = (Records::open(path)?, vec![false; log_odds.len()]);
    let Some((names, odds)) = records.column("predictor").zip(records.column("odds")) else {
        refuse!("{} lacks the header predictor,odds. Add it, with one predictor on each line below", path.display());
    };
    while records.next_row()? {
        let place = format!("{}, line {}", path.display(), records.line());
        let (predictor, text) = (find(&place, records.cell(names)?)?, records.cell(odds)?);
        let Some(odds) = number(text.as_bytes()).filter(|&odds| odds > 0.0) else {
            refuse!("{place}: {text:?} is no odds. Give a number above 0; to rule a predictor out, use --ignore");
        };
        if std::mem::replace(&mut seen[predictor], true) && log_odds[predictor] != odds.ln() {
            refuse!("{place}: {:?} already has other odds. Remove one line", records.cell(names)?);
        }
        log_odds[predictor] = odds.ln();
    }
    Ok(())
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
