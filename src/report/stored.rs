//! Opens a results folder.

use super::SUMMARY;
use super::summary::FORMAT_VERSION;
use crate::error::{Error, Result, refuse};
use crate::table::ColumnReport;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
pub struct StoredSettings {
    pub na: Option<Vec<String>>,
    pub interventions: Option<String>,
}

/// What later commands need of a summary.
#[derive(Deserialize)]
pub struct Stored {
    #[serde(skip)]
    pub folder: PathBuf,
    format_version: u32,
    pub command: String,
    pub converged: bool,
    pub settings: StoredSettings,
    pub columns: Vec<ColumnReport>,
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = std::fs::read(path).map_err(|cause| Error::unreadable(path, cause))?;
    serde_json::from_slice(&text).map_err(|cause| Error::unreadable(path, cause))
}

impl Stored {
    pub fn open(folder: &Path) -> Result<Self> {
        if !folder.join(SUMMARY).exists() {
            refuse!("{} has no {SUMMARY}. Give the folder that a finished run wrote", folder.display());
        }
        let stored = Self { folder: folder.into(), ..read_json(&folder.join(SUMMARY))? };
        if stored.format_version > FORMAT_VERSION {
            refuse!("{} is from a later release. Upgrade hsmhs-gpu to open it", folder.display());
        }
        Ok(stored)
    }

    /// The path of a file that only `command` writes.
    pub fn file(&self, command: &str, name: &str) -> Result<PathBuf> {
        let folder = self.folder.display();
        if self.command != command {
            refuse!("{folder} holds the results of `{}`. Give a folder that `{command}` wrote", self.command);
        } else if !self.folder.join(name).exists() {
            refuse!("{folder} has no {name}. Repeat its run to make one, with --resume if it was cut short");
        }
        Ok(self.folder.join(name))
    }

    /// `check` tells whether the parts fit together.
    pub fn model<T: DeserializeOwned>(&self, command: &str, name: &str, check: impl Fn(&T) -> Result<()>) -> Result<T> {
        let path = self.file(command, name)?;
        let model = read_json(&path)?;
        check(&model).map(|()| model).map_err(|cause| Error::unreadable(&path, cause))
    }
}
