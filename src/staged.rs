//! A file that appears whole or not at all.

use crate::error::{Error, Result};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Starts the name of a file that is still being written, or whose writer was killed.
pub const PARTIAL: &str = ".hsmhs-partial-";

pub struct Staged {
    file: NamedTempFile,
    pub path: PathBuf,
}

pub fn temporary_file(folder: &Path) -> io::Result<NamedTempFile> {
    // Made as any other file is: the usual temporary file could be read by its owner alone.
    tempfile::Builder::new().prefix(PARTIAL).make_in(folder, |path| std::fs::File::create_new(path))
}

impl Staged {
    /// Writes under a temporary name beside `path`.
    pub fn write(path: PathBuf, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self> {
        let written = temporary_file(path.parent().expect("a file has a folder")).and_then(|file| {
            let mut out = BufWriter::with_capacity(1 << 16, file.as_file());
            write(&mut out)?;
            out.into_inner()?.sync_data()?;
            Ok(file)
        });
        Ok(Self { file: written.map_err(|cause| Error::unwritten(&path, cause))?, path })
    }

    pub fn publish(self) -> Result<()> {
        self.file.persist(&self.path).map(drop).map_err(|failure| Error::unwritten(&self.path, failure.error))
    }
}
