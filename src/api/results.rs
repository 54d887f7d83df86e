//! What a job found, and the questions that it answers.

use super::Options;
use crate::ask;
use crate::error::Result;
use crate::frame::Frame;
use crate::options::{Predict, Threads};
use crate::report::{Claim, Stored};
use crate::table::Data;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// What messages call results that have no folder.
pub(super) const IN_MEMORY: &str = "this run";

/// The files of a results folder, in memory.
///
/// ```
/// use hsmhs_gpu::{Options, Results};
///
/// # let folder = tempfile::tempdir().unwrap();
/// hsmhs_gpu::run("data/alarm.csv", Options::new())?.save(&folder, false)?;
/// let question = Options::new().set("given", "CO=LOW").set("do", "TPR=HIGH");
/// let answer = Results::open(&folder)?.query("BP", question)?;
/// assert!((answer.numbers("probability").unwrap().iter().sum::<f64>() - 1.0).abs() < 1e-9);
/// # Ok::<(), hsmhs_gpu::Error>(())
/// ```
pub struct Results(pub(super) Stored);

impl Results {
    /// Reads a folder that a job wrote, from any interface and any earlier release.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Stored::open(folder.as_ref()).map(Self)
    }

    /// The reverse of [`Self::files`].
    pub fn from_files(mut files: BTreeMap<String, Vec<u8>>) -> Result<Self> {
        Stored::from_files(IN_MEMORY.as_ref(), |name| Ok(files.remove(name))).map(Self)
    }

    /// Writes a results folder, and returns it. Only with `overwrite` are earlier results replaced.
    pub fn save(&self, folder: impl AsRef<Path>, overwrite: bool) -> Result<PathBuf> {
        let (folder, claim) = (folder.as_ref(), if overwrite { Claim::Overwrite } else { Claim::New });
        Threads::default().run(|| self.0.save(folder, claim))
    }

    /// Whether the precision was reached. If not, any figure may be wrong.
    pub fn converged(&self) -> bool {
        self.0.converged
    }

    /// Each file's name and bytes.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.files.iter().map(|(name, bytes)| (*name, bytes.as_slice()))
    }

    /// One file, such as `summary.json` or `report.html`.
    pub fn file(&self, name: &str) -> Result<&[u8]> {
        self.0.file(name)
    }

    /// One of the CSV files, named without its ending: `edges`, `inclusion`, `coefficients` and so on.
    pub fn table(&self, name: &str) -> Result<Frame> {
        self.0.table(&format!("{name}.csv"))
    }

    /// Thinned draws in order, with their `chain`: of the log score for `run`, and otherwise of the coefficients.
    pub fn draws(&self) -> Result<Frame> {
        ask::draws(&self.0)
    }

    /// Predicts new rows. Networks need the option `target`.
    pub fn predict(&self, data: impl Into<Data>, options: Options) -> Result<Frame> {
        let (data, own): (_, Predict) = (data.into(), options.parse()?);
        own.threads.run(|| ask::predict(&self.0, data, &own, options.voice()))
    }

    /// Asks the networks about `target`. The options `given` and `do` each take `NAME=VALUE`.
    pub fn query(&self, target: &str, options: Options) -> Result<Frame> {
        let options = options.set("target", target);
        Threads::default().run(|| ask::query(&self.0, &options.parse()?, options.voice()))
    }

    /// Measures the networks against the known one in a file.
    pub fn compare(&self, network: impl AsRef<Path>, options: Options) -> Result<Frame> {
        let options = options.set("network", network.as_ref().display());
        ask::compare(&self.0, &options.parse()?, options.voice())
    }
}
