//! What every sampling command does around its own work: clock, folder, checkpoint, summary and exit status.

use super::{NOT_CONVERGED, flags, notice, notices, print, random_seed};
use crate::checkpoint::Checkpoint;
use crate::clock::Clock;
use crate::design::{Design, Encoding};
use crate::error::{Error, Result};
use crate::mcmc::Stop;
use crate::report::{Claim, Files, Folder, JobSettings, REPORT, SUMMARY, Summary, Verdict};
use crate::table::{ColumnReport, Kind, Missing, Outcome, Supervised, Values, read_supervised};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

/// The status of a process that a second Ctrl-C ends, as shells report it.
const KILLED: i32 = 130;

const IMPUTED: &str = "each filled with its expected value given the other predictors";

pub struct Job {
    pub clock: Clock,
    pub folder: Folder,
    pub checkpoint: Checkpoint,
    pub summary: Summary,
    /// The table that the last line of output points to.
    main_file: &'static str,
}

/// Results are passed on, and should not tell where the data is kept.
pub fn file_name(path: &Path) -> String {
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

impl Job {
    /// `names` are the files that the command may write, and `other_input` one that it reads besides the table.
    pub fn start(
        command: &'static str,
        flags: &flags::Job,
        names: &[&'static str],
        other_input: Option<&Path>,
    ) -> Result<Self> {
        let clock = Clock::start(flags.time_limit());
        stop_on_interrupt(&clock);
        let claim = if flags.resume {
            Claim::Resume
        } else if flags.overwrite {
            Claim::Overwrite
        } else {
            Claim::New
        };
        let inputs: Vec<&Path> = [&*flags.data].into_iter().chain(other_input).collect();
        let folder = Folder::claim(flags.out.as_deref(), claim, names, &inputs)?;
        let stored = if flags.resume { Checkpoint::open(&folder.path)? } else { None };
        match (flags.resume, &stored) {
            (false, _) => {}
            (true, Some(_)) => notice(format_args!("Resuming {}.", folder.path.display())),
            (true, None) => notice(format_args!(
                "{} has no checkpoint yet, so the run starts from the beginning.",
                folder.path.display()
            )),
        }
        let seed = flags.seed.or(stored.as_ref().map(Checkpoint::seed)).unwrap_or_else(random_seed);
        let settings = JobSettings {
            data: file_name(&flags.data),
            na: flags.reading.na.clone(),
            precision: flags.precision,
            time_limit: flags.time_limit().map(|limit| limit.as_secs_f64()),
            iterations: flags.iterations,
            backend: flags.hardware.backend,
            threads: rayon::current_num_threads(),
            shards: flags.hardware.shards,
        };
        let checkpoint = stored.unwrap_or_else(|| Checkpoint::new(&folder.path, seed));
        Ok(Self { clock, folder, checkpoint, summary: Summary::new(command, settings, seed), main_file: names[0] })
    }

    /// Does the command's work, which returns its verdict and what to print below it, and publishes what it staged.
    pub fn run(mut self, work: impl FnOnce(&mut Self) -> Result<(Verdict, Vec<u8>)>) -> Result<ExitCode> {
        let (verdict, details) = match work(&mut self) {
            Err(Error::Cut(cut)) => self.unsampled(Stop::Cut(cut)),
            other => other?,
        };
        let Self { clock, mut folder, mut summary, main_file, .. } = self;
        let timings = &mut summary.timings;
        timings.total = clock.seconds();
        let rest = timings.total - timings.reading - timings.scoring - timings.sampling;
        match (summary.rows, summary.files.len()) {
            (0, _) => timings.reading += rest,
            (_, 0) => timings.scoring += rest,
            _ => timings.writing = rest,
        }
        let mut files = Files::default();
        files.add(SUMMARY, |out| summary.write(out));
        folder.stage(files)?;
        let path = folder.publish()?;
        print(|out| {
            write_verdict(out, &verdict, summary.timings.total)?;
            out.write_all(&details)?;
            match summary.files.len() {
                0 => writeln!(out, "Summary: {}", path.join(SUMMARY).display()),
                files => {
                    writeln!(out, "Results: {}, {main_file} and {} more files", path.join(REPORT).display(), files - 1)
                }
            }
        })?;
        Ok(if matches!(summary.stopped_by, Stop::Cut(_)) { NOT_CONVERGED.into() } else { ExitCode::SUCCESS })
    }

    /// The end of work that was stopped before it had sampled.
    pub fn unsampled(&mut self, stop: Stop) -> (Verdict, Vec<u8>) {
        self.summary.stopped_by = stop;
        (Verdict::unsampled(stop), Vec::new())
    }

    /// `times` are when sampling began and ended.
    pub fn note_end(&mut self, stop: Stop, converged: bool, times: [f64; 2]) {
        let Summary { stopped_by, converged: is_converged, timings, .. } = &mut self.summary;
        (*stopped_by, *is_converged) = (stop, converged);
        (timings.scoring, timings.sampling) = (times[0] - timings.reading, times[1] - times[0]);
    }

    /// Reads the table as an outcome and a design, and says how.
    pub fn read_design(
        &mut self,
        flags: &flags::Job,
        outcome: &Outcome,
    ) -> Result<((ColumnReport, Values), Encoding, Design)> {
        let missing = flags.reading.missing;
        self.summary.add_settings(serde_json::json!({ "missing": missing }));
        let Supervised { outcome, predictors: (predictors, values), rows, rows_without_outcome, mut account } =
            read_supervised(&flags.data, outcome, &flags.reading.options(), &self.clock)?;
        let factors = predictors.iter().filter(|column| column.kind == Kind::Categorical).count();
        let shape = format!(
            "{rows} rows of {:?} and {} predictors, {factors} of them factors",
            outcome.0.name,
            predictors.len()
        );
        let columns = account.columns.clone();
        account.columns.retain(|column| column.name != outcome.0.name);
        notices::describe(&flags.data, &shape, &account, missing, IMPUTED);
        if rows_without_outcome > 0 {
            notice(format_args!("Left out {rows_without_outcome} row(s) that have no {:?}.", outcome.0.name));
        }
        let (encoding, design) = Encoding::fit(predictors, values, &self.clock)?;
        let imputed: usize = encoding.groups().iter().map(|terms| design.imputed[terms.start].len()).sum();
        if imputed > 0 && missing != Missing::Impute {
            notice(format_args!("A gap among numbers can be no level, so {imputed} were {IMPUTED}."));
        }
        self.summary
            .add_results(serde_json::json!({ "rows_without_outcome": rows_without_outcome, "imputed_cells": imputed }));
        (self.summary.rows, self.summary.columns) = (rows, columns);
        Ok((outcome, encoding, design))
    }

    /// Ties the checkpoint to the summary's settings, to the contents of the inputs, each named with its fingerprint, and to `others`.
    pub fn begin(&mut self, contents: &[(&str, u64)], others: &[(&str, String)]) -> Result<&mut Checkpoint> {
        let settings = self.summary.model_settings().map(|(name, value)| match value {
            serde_json::Value::Null => (name, "not given".into()),
            // A file may be renamed; its fingerprint speaks for it.
            _ if contents.iter().any(|content| content.0 == name) => (name, "given".into()),
            _ => (name, value.to_string()),
        });
        let variables = self.summary.columns.iter().filter(|column| column.is_variable()).count();
        let sizes = [("the number of rows", self.summary.rows), ("the number of columns in use", variables)];
        let mut identity: Vec<_> = sizes.map(|(name, size)| (name.into(), size.to_string())).into();
        identity.push(("--seed".into(), self.summary.seed.to_string()));
        identity.extend(settings.chain(others.iter().map(|(name, value)| ((*name).into(), value.clone()))));
        identity
            .extend(contents.iter().map(|(name, hash)| (format!("the fingerprint of {name}"), format!("{hash:016x}"))));
        self.checkpoint.begin(identity)?;
        notice(format_args!("Seed {}.", self.summary.seed));
        self.summary.timings.reading = self.clock.seconds();
        Ok(&mut self.checkpoint)
    }
}

fn write_verdict(out: &mut dyn Write, verdict: &Verdict, seconds: f64) -> io::Result<()> {
    let when = if verdict.is_sure { "in" } else { "after" };
    writeln!(out, "{} {when} {seconds:.1} s{}", verdict.opening, verdict.rest)?;
    verdict.advice.iter().try_for_each(|line| writeln!(out, "{line}"))
}
