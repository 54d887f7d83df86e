//! The public functions. Each is one command of the program.

mod options;
mod results;

pub use options::Options;
pub use results::Results;

use crate::error::{Error, Result, refuse};
use crate::event::Event;
use crate::frame::Frame;
use crate::grid::Grid;
use crate::job::{self, Finished, Host};
use crate::report::Stored;
use crate::table::Data;
use crate::{ask, options as flags};
use std::path::Path;

/// Samples the posterior over Bayesian networks.
///
/// ```
/// use hsmhs_gpu::Options;
///
/// let results = hsmhs_gpu::run("data/alarm.csv", Options::new().set("seed", 1))?;
/// let edges = results.table("edges")?;
/// assert!(results.converged() && edges.numbers("probability").unwrap()[0] > 0.99);
/// # Ok::<(), hsmhs_gpu::Error>(())
/// ```
pub fn run(data: impl Into<Data>, options: Options) -> Result<Results> {
    let data = data.into();
    sample(&options, |own: &mut flags::Run| &mut own.job, |own, host| job::run(data, own, host))
}

/// Finds which predictors matter for `response`, in a linear model.
///
/// ```
/// use hsmhs_gpu::{Column, Frame, Options};
///
/// let wave = |speed: f64| (0..100).map(move |row| (speed * f64::from(row)).sin());
/// let frame = Frame::new()
///     .with("dose", Column::Numbers(wave(1.0).collect()))
///     .with("noise", Column::Numbers(wave(2.0).collect()))
///     .with("yield", Column::Numbers(wave(1.0).zip(wave(3.0)).map(|(dose, rest)| dose + rest).collect()));
/// let inclusion = hsmhs_gpu::select(frame, "yield", Options::new())?.table("inclusion")?;
/// assert_eq!(inclusion.text("predictor").unwrap().get(0), Some("dose"));
/// # Ok::<(), hsmhs_gpu::Error>(())
/// ```
pub fn select(data: impl Into<Data>, response: &str, options: Options) -> Result<Results> {
    let (data, options) = (data.into(), options.set("response", response));
    sample(&options, |own: &mut flags::Select| &mut own.job, |own, host| job::select(data, own, host))
}

/// Fits a Bayesian logistic or softmax classifier of the column `class`.
///
/// ```
/// use hsmhs_gpu::Options;
///
/// let draw = |seed: u64| hsmhs_gpu::simulate("data/asia.bif", 500, Options::new().set("seed", seed));
/// let results = hsmhs_gpu::classify(draw(1)?, "dysp", Options::new().test(draw(2)?))?;
/// assert_eq!(results.predict(draw(3)?, Options::new())?.numbers("p_yes").unwrap().len(), 500);
/// # Ok::<(), hsmhs_gpu::Error>(())
/// ```
pub fn classify(data: impl Into<Data>, class: &str, mut options: Options) -> Result<Results> {
    let (data, test, options) = (data.into(), options.test.take(), options.set("class", class));
    sample(&options, |own: &mut flags::Classify| &mut own.job, |own, host| job::classify(data, test, own, host))
}

/// Scores each family of the network in a file, as `child`, `parents` and `score`.
pub fn score(data: impl Into<Data>, network: impl AsRef<Path>, options: Options) -> Result<Frame> {
    let (data, options) = (data.into(), options.set("network", network.as_ref().display()));
    let own: flags::Score = options.parse()?;
    own.hardware.threads.run(|| ask::score(data, &own, options.voice()))
}

/// Draws rows from the network in a BIF file.
pub fn simulate(network: impl AsRef<Path>, rows: usize, options: Options) -> Result<Frame> {
    let options = options.set("rows", rows);
    Ok(ask::simulate(network.as_ref(), &options.parse()?, usize::MAX, options.voice())?.next().unwrap_or_default())
}

/// Without `out`, the job works in a temporary folder.
fn sample<T: clap::Args + Sync>(
    options: &Options,
    shared: fn(&mut T) -> &mut flags::Job,
    job: impl FnOnce(&T, Host) -> Result<Option<Finished>> + Send,
) -> Result<Results> {
    let (mut own, mut temporary) = (options.parse()?, None);
    let flags::Job { out, resume, hardware, .. } = shared(&mut own);
    if out.is_none() && *resume {
        refuse!("--resume needs the folder of the earlier run. Give it as --out");
    } else if out.is_none() {
        let folder = tempfile::tempdir()
            .map_err(|source| Error::Io { action: "cannot make a temporary folder".into(), source })?;
        *out = Some(temporary.insert(folder).path().into());
    }
    let (threads, voice) = (hardware.threads, options.voice());
    let host = Host { grid: Grid::default(), stopper: options.stopper(), voice };
    let finished = threads.run(|| job(&own, host))?.expect("one rank is the first");
    voice.0(if finished.converged { Event::Notice(finished.verdict) } else { Event::NotConverged(finished.verdict) });
    let mut stored = Stored::open(&finished.folder)?;
    if temporary.is_some() {
        stored.folder = results::IN_MEMORY.into();
    }
    Ok(Results(stored))
}
