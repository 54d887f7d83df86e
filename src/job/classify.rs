//! `classify`: from a table to a classifier.

use super::{Finished, Host, Job, check_grid, data_name};
use crate::classify::likelihood::{self, Rows};
use crate::classify::{self, Classifier, Coefficient, Settings};
use crate::design::Encoding;
use crate::error::{Result, refuse};
use crate::event::Voice;
use crate::notices::{self, list, printable, rough};
use crate::options::Classify;

use crate::report::Verdict;
use crate::report::classification::{NAMES, Results};
use crate::score::{Backend, Hardware};
use crate::table::{ColumnReport, Data, GAP, Kind, Outcome, read_cases};
use itertools::Itertools;
use serde_json::json;
use std::fmt::{self, Write};

/// Below this many multiplications in one gradient, a dispatch costs more than it could save.
const LEAST_GPU_WORK: usize = 20_000_000;

const RARE_ROWS: usize = 10;
const MOST_SHOWN: usize = 12;

/// `test` are held-out rows, if the options name no file of them.
pub fn classify(data: Data, test: Option<Data>, options: &Classify, host: Host) -> Result<Option<Finished>> {
    check_grid(&options.job, &host.grid, &data, options.job.replicates * options.population)?;
    let test = test.or(options.test.as_ref().map(Data::from));
    let job = Job::start("classify", &NAMES, (&data, test.as_ref().and_then(Data::path)), &options.job, host)?;
    job.run(|job| work(job, data, test, options))
}

fn work(job: &mut Job, data: Data, test: Option<Data>, options: &Classify) -> Result<(Verdict, String)> {
    let (shards, outcome) =
        (options.job.hardware.shards, Outcome { flag: "--class", name: &options.class, kind: Kind::Categorical });
    let hardware = Hardware::find(options.job.hardware.backend, shards)?;
    let check = |class: &ColumnReport, terms: usize| classify::check_size(terms, class.levels);
    let ((class, labels), encoding, design) = job.read_design(data, &options.job.reading, &outcome, check)?;
    describe_classes(job.voice, &class, &labels.codes);
    let fingerprint = design.fingerprint(bytemuck::cast_slice(&labels.codes));
    let rows = Rows::of_shard(&design, &labels.codes, class.levels);
    drop(design);
    let (ranks, test_name) = (job.clock.grid().all.clone(), test.as_ref().map(data_name));
    let read = |test: Data| read_held_out(job.voice, test, &encoding, &class, options.job.reading.na.as_deref());
    let held_out = test.filter(|_| ranks.is_first()).map(read).transpose()?;
    // The two backends round differently, so a run keeps to one.
    let gpu = hardware.device(rows.count * rows.size() >= LEAST_GPU_WORK);
    let backend = if ranks.any([gpu.is_some()]) == [true] { Backend::Gpu } else { Backend::Cpu };
    let mut likelihood = likelihood::on(gpu, &rows, shards)?;
    let settings =
        Settings { seed: job.summary.seed, population: options.population, replicates: options.job.replicates };
    job.summary.backend = backend;
    job.summary.add_settings(json!({
        "class": class.name,
        "population": settings.population,
        "replicates": settings.replicates,
        "test": test_name,
    }));
    job.begin(&[("the table", fingerprint)], &[("the backend", json!(backend).to_string())])?;
    let (rule, fit) = (job.rule, job.drive(|driver| classify::fit(&rows, &mut *likelihood, &settings, driver))?);
    job.note_end(fit.stop, fit.converged, fit.times);
    if test_name.is_some() && !ranks.is_first() {
        return Ok(Default::default());
    }
    let classifier = Classifier::new(encoding, class, &fit);
    let assess =
        || held_out.as_ref().map_or_else(|| classifier.assess_left_out(&rows), |rows| classifier.assess_held_out(rows));
    let (coefficients, assessment) = rayon::join(|| classifier.coefficients(&fit), assess);
    let results = Results { fit: &fit, classifier: &classifier, coefficients, assessment };
    let mixing = || results.coefficients.iter().map(|coefficient| coefficient.mixing);
    job.summary.add_results(json!({
        "assessment": results.assessment,
        "diagnostics": fit.diagnostics,
        "largest_r_hat": mixing().map(|mixing| mixing.r_hat).fold(0.0, f64::max),
        "least_bulk_ess": mixing().map(|mixing| mixing.bulk_size).fold(f64::MAX, f64::min),
        "least_tail_ess": mixing().map(|mixing| mixing.tail_size).fold(f64::MAX, f64::min),
        "step": fit.step,
        "heats": fit.heats,
    }));
    let claim = format!(
        "every coefficient's mean is within {} posterior standard deviations of its true value",
        rough(5.0 * rule.precision)
    );
    let verdict = Verdict::new(fit.converged, fit.stop, &fit.diagnostics, rule.precision, &claim);
    job.summary.files = Job::stage(&mut job.folder, results.files(&job.summary, &verdict))?;
    let mut details = String::new();
    write_clearest(&mut details, &results).expect("memory takes any write");
    Ok((verdict, details))
}

fn describe_classes(voice: Voice, class: &ColumnReport, labels: &[crate::table::Code]) {
    let counts = labels.iter().counts();
    let classes = || class.level_names.iter().zip(0..).map(|(name, code)| (name, counts[&code]));
    voice.notice(format_args!("Classes: {}.", list(classes().map(|(name, count)| format!("{name} ({count})")))));
    let rare = list(classes().filter(|&(_, count)| count < RARE_ROWS).map(|(name, _)| name));
    if !rare.is_empty() {
        voice.notice(format_args!("With under {RARE_ROWS} rows, the prior shapes much of what is said of: {rare}."));
    }
}

fn read_held_out(
    voice: Voice,
    data: Data,
    encoding: &Encoding,
    class: &ColumnReport,
    gaps: Option<&[String]>,
) -> Result<Rows> {
    let mut cases =
        read_cases(data, &[&encoding.predictors[..], std::slice::from_ref(class)].concat(), None, gaps, None)?;
    let mut labels = cases.columns.pop().expect("the class was asked for").codes;
    let is_kept = labels.iter().map(|&label| label != GAP).collect_vec();
    if !is_kept.contains(&true) {
        refuse!(
            "{} has no row with a known {:?}. Give --test a table with the same columns as the first",
            cases.name,
            class.name
        );
    }
    notices::describe_cases(voice, &cases);
    let mut design = encoding.apply(cases.columns, cases.rows);
    design.columns.iter_mut().for_each(|column| crate::table::retain(column, &is_kept));
    crate::table::retain(&mut labels, &is_kept);
    Ok(Rows::new(&design.columns, &labels, class.levels))
}

fn write_clearest(out: &mut String, results: &Results) -> fmt::Result {
    writeln!(out, "\n{}", results.assessment.sentences().join("\n"))?;
    let clarity = |own: &Coefficient| (own.standardised[0] / own.standardised[1]).abs();
    let slopes = results.coefficients.chunks(results.classifier.encoding.terms.len() + 1).flat_map(|own| &own[1..]);
    let shown = slopes.k_largest_by(MOST_SHOWN, |a, b| clarity(a).total_cmp(&clarity(b)));
    let shown = shown.map(|own| (printable(&format!("{} ({})", own.term, own.class)), own.standardised)).collect_vec();
    let width = notices::width(shown.iter().map(|(name, _)| name));
    writeln!(out, "  {:width$}  log odds for one sd, with its 95% interval", "")?;
    shown.iter().try_for_each(|(name, [mean, _, low, high])| {
        writeln!(out, "  {name:width$}  {mean:6.2}  {low:6.2} to {high:5.2}")
    })?;
    writeln!(out)
}
