//! What every sampling command does around its own work: clock, folder, checkpoint and summary.

mod classify;
mod design;
mod links;
mod prior;
mod run;
mod select;

pub use classify::classify;
pub use run::run;
pub use select::select;

use crate::checkpoint::Checkpoint;
use crate::clock::{Clock, Stopper};

use crate::error::{Error, Result, refuse};
use crate::event::Voice;
use crate::grid::Grid;
use crate::mcmc::{Driver, Stop, StopRule, random_seed};
use crate::options;
use crate::report::{Claim, Files, Folder, JobSettings, SUMMARY, Summary, Verdict};
use crate::table::Data;
use itertools::Itertools;
use serde_json::json;
use std::path::{Path, PathBuf};

/// What a job runs in.
pub struct Host<'a> {
    pub grid: Grid,
    pub stopper: Stopper,
    pub voice: Voice<'a>,
}

/// What the first rank has to say at the end.
pub struct Finished {
    pub converged: bool,
    pub is_cut: bool,
    pub verdict: String,
    /// The main findings, in lines for a terminal.
    pub details: String,
    pub folder: PathBuf,
    pub main_file: &'static str,
    /// Besides the summary and the checkpoint.
    pub other_files: usize,
}

struct Job<'a> {
    clock: Clock,
    rule: StopRule,
    voice: Voice<'a>,
    /// Only the first rank has one.
    folder: Option<Folder>,
    checkpoint: Checkpoint,
    summary: Summary,
    main_file: &'static str,
}

/// Results are passed on, and should not tell where the data is kept.
fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn data_name(data: &Data) -> String {
    data.path().map_or("data frame".into(), file_name)
}

/// Refuses a grid that the job is not on, or that has more rows than the job has `chains` to share out.
fn check_grid(options: &options::Job, grid: &Grid, data: &Data, chains: usize) -> Result<()> {
    let shape = grid.shape();
    if options.grid.is_some_and(|wanted| wanted != shape) {
        refuse!(
            "--grid needs the program built with `--features mpi`, and started by mpirun. Leave it out to use threads"
        );
    } else if shape.rows > chains {
        refuse!(
            "--grid {shape} has more rows than the {chains} that the chains can be split into. Raise --replicates, or use more columns"
        );
    } else if !grid.all.is_alone() && data.path().is_some_and(|path| path == "-" || (path.exists() && !path.is_file()))
    {
        refuse!("every rank reads the table, so it cannot come through a pipe. Give a file that they all can see");
    }
    Ok(())
}

/// The folder and its checkpoint, which is a new one unless the run is resumed.
fn claim(options: &options::Job, names: &[&str], inputs: &[&Path], voice: Voice) -> Result<(Folder, Checkpoint)> {
    let claim = match (options.resume, options.overwrite) {
        (true, _) => Claim::Resume,
        (_, true) => Claim::Overwrite,
        _ => Claim::New,
    };
    let folder = Folder::claim(options.out.as_deref(), claim, names, inputs)?;
    let (stored, path) = (if options.resume { Checkpoint::open(&folder.path)? } else { None }, folder.path.display());
    match (options.resume, &stored) {
        (false, _) => {}
        (true, Some(_)) => voice.notice(format_args!("Resuming {path}.")),
        (true, None) => {
            voice.notice(format_args!("{path} has no checkpoint yet, so the run starts from the beginning."))
        }
    }
    let checkpoint = stored.unwrap_or_else(|| Checkpoint::new(&folder.path, options.seed.unwrap_or_else(random_seed)));
    Ok((folder, checkpoint))
}

impl<'a> Job<'a> {
    /// `names` are the files that the command may write, and `other_input` one that it reads besides the table.
    fn start(
        command: &'static str,
        names: &[&'static str],
        (data, other_input): (&Data, Option<&Path>),
        options: &options::Job,
        Host { grid, stopper, voice }: Host<'a>,
    ) -> Result<Self> {
        let clock = Clock::start(options.time_limit()).on(grid, stopper);
        let (ranks, inputs) = (&clock.grid().all, Vec::from_iter(data.path().into_iter().chain(other_input)));
        let (folder, checkpoint) = ranks.is_first().then(|| claim(options, names, &inputs, voice)).transpose()?.unzip();
        let checkpoint = checkpoint.unwrap_or_default().shared(ranks);
        let settings = JobSettings {
            data: data_name(data),
            na: options.reading.na.clone(),
            precision: options.precision,
            time_limit: options.time_limit().map(|limit| limit.as_secs_f64()),
            iterations: options.iterations,
            backend: options.hardware.backend,
            threads: rayon::current_num_threads(),
            shards: options.hardware.shards,
            grid: options.grid.map(|shape| shape.to_string()),
        };
        let summary = Summary::new(command, settings, options.seed.unwrap_or(checkpoint.seed()));
        Ok(Self { clock, rule: options.rule(), voice, folder, checkpoint, summary, main_file: names[0] })
    }

    /// Does the command's work, which returns its verdict and its details, and publishes what it staged.
    fn run(mut self, work: impl FnOnce(&mut Self) -> Result<(Verdict, String)>) -> Result<Option<Finished>> {
        let outcome = work(&mut self);
        let Self { clock, folder, mut summary, main_file, .. } = self;
        let (verdict, details) = match outcome {
            Err(Error::Cut(cut)) => unsampled(&mut summary, Stop::Cut(cut)),
            Err(Error::Unsampled) => unsampled(&mut summary, Stop::Sweeps),
            other => other?,
        };
        let Some(mut folder) = folder else { return Ok(None) };
        if !clock.grid().all.is_alone() {
            summary.add_results(json!({ "traffic": clock.grid().traffic() }));
        }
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
        Ok(Some(Finished {
            converged: summary.converged,
            is_cut: matches!(summary.stopped_by, Stop::Cut(_)),
            verdict: verdict.in_words(summary.timings.total),
            details,
            folder: folder.publish()?,
            main_file,
            other_files: summary.files.len(),
        }))
    }

    /// Gives `sample` the driver. Call [`Self::begin`] first.
    fn drive<T>(&mut self, sample: impl FnOnce(Driver) -> Result<T>) -> Result<T> {
        let Self { clock, rule, voice, checkpoint, .. } = self;
        sample(Driver { rule: *rule, clock, progress: &|progress| voice.progress(*rule, progress), checkpoint })
    }

    /// Returns the files' names. The ranks after the first write nothing.
    fn stage(folder: &mut Option<Folder>, files: Files) -> Result<Vec<&'static str>> {
        folder.as_mut().map_or(Ok(Vec::new()), |folder| folder.stage(files))
    }

    /// `times` are when sampling began and ended.
    fn note_end(&mut self, stop: Stop, converged: bool, times: [f64; 2]) {
        let Summary { stopped_by, converged: is_converged, timings, .. } = &mut self.summary;
        (*stopped_by, *is_converged) = (stop, converged);
        (timings.scoring, timings.sampling) = (times[0] - timings.reading, times[1] - times[0]);
    }

    /// Ties the checkpoint to the summary's settings, to the contents of the inputs, each named with its fingerprint, and to `others`.
    fn begin(&mut self, contents: &[(&str, u64)], others: &[(&str, String)]) -> Result<()> {
        if !self
            .clock
            .grid()
            .all
            .collect(vec![contents.iter().map(|content| content.1).collect_vec()])
            .iter()
            .all_equal()
        {
            refuse!("the ranks have read different data. Give them all the same files");
        }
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
        self.voice.notice(format_args!("Seed {}.", self.summary.seed));
        self.summary.timings.reading = self.clock.seconds();
        Ok(())
    }
}

/// The end of work that was stopped before it had sampled.
fn unsampled(summary: &mut Summary, stop: Stop) -> (Verdict, String) {
    summary.stopped_by = stop;
    (Verdict::unsampled(stop), String::new())
}
