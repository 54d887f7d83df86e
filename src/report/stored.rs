//! A results folder, held in memory so that later changes to the folder cannot mix two runs.

use super::summary::FORMAT_VERSION;
use super::{Claim, Files, Folder, SUMMARY, classification, network, selection};
use crate::checkpoint::CHECKPOINT;
use crate::classify::Classifier;
use crate::error::{Error, Result, refuse};
use crate::frame::{Column, Frame};
use crate::infer::Ensemble;
use crate::select::Regression;
use crate::spreadsheet::unescape;
use crate::staged::Staged;
use crate::table::ColumnReport;
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// In the CSV files of any job. All other columns hold numbers.
const TEXT_COLUMNS: [&str; 12] = [
    "from",
    "to",
    "child",
    "parent",
    "term",
    "class",
    "predictor",
    "predictors",
    "variable",
    "level",
    "bif_variable",
    "bif_level",
];

#[derive(Deserialize)]
pub struct StoredSettings {
    pub na: Option<Vec<String>>,
    pub interventions: Option<String>,
}

/// What later commands need of a summary, and the files beside it.
#[derive(Deserialize)]
pub struct Stored {
    format_version: u32,
    pub command: String,
    pub converged: bool,
    pub settings: StoredSettings,
    pub columns: Vec<ColumnReport>,
    /// For messages.
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(skip)]
    pub files: BTreeMap<&'static str, Vec<u8>>,
    #[serde(skip)]
    models: (OnceLock<Ensemble>, OnceLock<Regression>, OnceLock<Classifier>),
}

/// The files that a job may write besides its summary and its checkpoint, with its main table first.
fn names(command: &str) -> &'static [&'static str] {
    match command {
        "select" => &selection::NAMES,
        "classify" => &classification::NAMES,
        _ => &network::NAMES,
    }
}

impl Stored {
    pub fn open(folder: &Path) -> Result<Self> {
        Self::from_files(folder, |name| match std::fs::read(folder.join(name)) {
            Err(cause) if matches!(cause.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory) => {
                Ok(None)
            }
            read => read.map(Some).map_err(|cause| Error::unreadable(&folder.join(name), cause)),
        })
    }

    /// `read` gives the file of a name, if there is one.
    pub fn from_files(folder: &Path, mut read: impl FnMut(&str) -> Result<Option<Vec<u8>>>) -> Result<Self> {
        let Some(summary) = read(SUMMARY)? else {
            refuse!("{} has no {SUMMARY}. Give the folder that a finished run wrote", folder.display());
        };
        let stored: Self =
            serde_json::from_slice(&summary).map_err(|cause| Error::unreadable(&folder.join(SUMMARY), cause))?;
        if stored.format_version > FORMAT_VERSION {
            refuse!("{} is from a later release. Upgrade hsmhs-gpu to open it", folder.display());
        }
        let mut files = BTreeMap::from([(SUMMARY, summary)]);
        for &name in names(&stored.command).iter().chain(&[CHECKPOINT]) {
            files.extend(read(name)?.map(|bytes| (name, bytes)));
        }
        Ok(Self { folder: folder.into(), files, ..stored })
    }

    /// Returns the folder that the files are in.
    pub fn save(&self, out: &Path, claim: Claim) -> Result<PathBuf> {
        let mut folder = Folder::claim(Some(out), claim, names(&self.command), &[])?;
        let mut files = Files::default();
        let others = self.files.iter().filter(|(name, _)| **name != CHECKPOINT);
        for (name, bytes) in others.sorted_by_key(|(name, _)| **name == SUMMARY) {
            files.add(name, |out| out.write_all(bytes));
        }
        folder.stage(files)?;
        let path = folder.publish()?;
        if let Some(bytes) = self.files.get(CHECKPOINT) {
            Staged::write(path.join(CHECKPOINT), |out| out.write_all(bytes))?.publish()?;
        }
        Ok(path)
    }

    pub fn file(&self, name: &str) -> Result<&[u8]> {
        match self.files.get(name) {
            Some(bytes) => Ok(bytes),
            None if self.files.len() <= 2 || names(&self.command).contains(&name) => {
                refuse!(
                    "{} has no {name}. Repeat its run to make one, with --resume if it was cut short",
                    self.folder.display()
                )
            }
            None => {
                refuse!("`{}` writes no {name}. These results have {}", self.command, self.files.keys().format(", "))
            }
        }
    }

    /// Refuses the results of any other command.
    pub fn check_command(&self, command: &str) -> Result<()> {
        if self.command != command {
            refuse!(
                "{} holds the results of `{}`. Give a folder that `{command}` wrote",
                self.folder.display(),
                self.command
            );
        }
        Ok(())
    }

    /// One of the CSV files.
    pub fn table(&self, name: &str) -> Result<Frame> {
        let unreadable = |cause: &dyn std::fmt::Display| Error::unreadable(&self.folder.join(name), cause);
        let mut reader = csv::Reader::from_reader(self.file(name)?);
        let header = reader.headers().map_err(|cause| unreadable(&cause))?.clone();
        let rows: Vec<_> = reader.records().try_collect().map_err(|cause| unreadable(&cause))?;
        header.iter().enumerate().try_fold(Frame::new(), |frame, (place, title)| {
            let cells = rows.iter().map(|row| &row[place]);
            if TEXT_COLUMNS.contains(&title) {
                return Ok(frame.with_text(title, cells.map(unescape)));
            }
            let numbers = cells.map(|cell| if cell.is_empty() { Ok(f64::NAN) } else { cell.parse() }).try_collect();
            Ok(frame.with(unescape(title), Column::Numbers(numbers.map_err(|cause| unreadable(&cause))?)))
        })
    }

    /// `check` tells whether the parts fit together.
    fn model<'a, T: DeserializeOwned>(
        &self,
        known: &'a OnceLock<T>,
        [command, name]: [&str; 2],
        check: fn(&T) -> Result<()>,
    ) -> Result<&'a T> {
        if let Some(model) = known.get() {
            return Ok(model);
        }
        self.check_command(command)?;
        let path = self.folder.join(name);
        let model = serde_json::from_slice(self.file(name)?).map_err(|cause| Error::unreadable(&path, cause))?;
        check(&model).map_err(|cause| Error::unreadable(&path, cause))?;
        Ok(known.get_or_init(|| model))
    }

    pub fn ensemble(&self) -> Result<&Ensemble> {
        self.model(&self.models.0, ["run", network::NETWORKS], Ensemble::check)
    }

    pub fn regression(&self) -> Result<&Regression> {
        self.model(&self.models.1, ["select", selection::REGRESSION], Regression::check)
    }

    pub fn classifier(&self) -> Result<&Classifier> {
        self.model(&self.models.2, ["classify", classification::CLASSIFIER], Classifier::check)
    }
}
