//! Claims a results folder before the work starts, and fills it with whole files.

use crate::error::{Error, Result, refuse};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub const EDGES: &str = "edges.csv";
pub const SUMMARY: &str = "summary.json";
const OWN_FILES: [&str; 2] = [EDGES, SUMMARY];

pub struct Folder {
    path: PathBuf,
    overwrite: bool,
    created: bool,
    staged: Vec<(&'static str, NamedTempFile)>,
}

fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::Input(format!("cannot write results to {}: {cause}. Choose another folder with --out", path.display()))
}

impl Folder {
    /// Makes `STEM-N` in the working directory, with N past every number in use.
    pub fn numbered(data: &Path) -> Result<Self> {
        let stem = data.file_stem().filter(|&stem| stem != "-").map_or("run".into(), |stem| stem.to_string_lossy());
        let number_of = |entry: std::fs::DirEntry| {
            entry.file_name().to_str()?.strip_prefix(&*stem)?.strip_prefix('-')?.parse::<u32>().ok()
        };
        let mut number =
            u64::from(std::fs::read_dir(".").into_iter().flatten().flatten().filter_map(number_of).max().unwrap_or(0));
        loop {
            number += 1;
            let path = PathBuf::from(format!("{stem}-{number}"));
            match std::fs::create_dir(&path) {
                Ok(()) => return Ok(Self { path, overwrite: false, created: true, staged: Vec::new() }),
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                Err(cause) => return Err(unwritable(&path, cause)),
            }
        }
    }

    pub fn at(path: &Path, overwrite: bool, data: &Path) -> Result<Self> {
        for file in OWN_FILES.map(|name| path.join(name)).iter().filter(|file| file.symlink_metadata().is_ok()) {
            if file.is_dir() || file.canonicalize().is_ok_and(|file| data.canonicalize().is_ok_and(|data| data == file))
            {
                refuse!(
                    "{} is not an earlier result, and would be replaced by one. Choose another folder with --out",
                    file.display()
                );
            } else if !overwrite {
                refuse!(
                    "{} already holds results. Choose another folder with --out, or replace them with --overwrite",
                    path.display()
                );
            }
        }
        let folder = Self { path: path.into(), overwrite, created: !path.exists(), staged: Vec::new() };
        std::fs::create_dir_all(path)
            .and_then(|()| folder.temporary_file())
            .map_err(|cause| unwritable(path, cause))?;
        Ok(folder)
    }

    fn temporary_file(&self) -> io::Result<NamedTempFile> {
        // Made as any other file is: the usual temporary file could be read by its owner alone.
        tempfile::Builder::new().make_in(&self.path, |path| std::fs::File::create_new(path))
    }

    fn failure(&self, name: &str) -> impl Fn(io::Error) -> Error + use<> {
        let action = format!("cannot write {}", self.path.join(name).display());
        move |source| Error::Io { action: action.clone(), source }
    }

    /// Writes a file under a temporary name.
    pub fn stage(&mut self, name: &'static str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let written = self.temporary_file().and_then(|file| {
            let mut out = BufWriter::new(file);
            write(&mut out)?;
            let file = out.into_inner()?;
            file.as_file().sync_data()?;
            Ok(file)
        });
        self.staged.push((name, written.map_err(self.failure(name))?));
        Ok(())
    }

    /// Gives the staged files their names, and returns the folder that they are in.
    ///
    /// If another run has filled the folder meanwhile, or a run without edges would replace one
    /// with them, they go to a new folder inside it, so that neither run's results are lost.
    pub fn publish(mut self) -> Result<PathBuf> {
        let is_replaced = |name: &str| self.overwrite && self.staged.iter().any(|&(staged, _)| staged == name);
        if OWN_FILES.iter().any(|name| self.path.join(name).exists() && !is_replaced(name)) {
            self.path =
                tempfile::Builder::new().prefix("run-").tempdir_in(&self.path).map_err(self.failure(""))?.keep();
        }
        for (name, file) in std::mem::take(&mut self.staged) {
            file.persist(self.path.join(name)).map_err(|error| self.failure(name)(error.error))?;
        }
        Ok(self.path.clone())
    }
}

impl Drop for Folder {
    /// A run that wrote nothing leaves no folder behind. Removing fails if anything is in it.
    fn drop(&mut self) {
        self.staged.clear();
        if self.created {
            drop(std::fs::remove_dir(&self.path));
        }
    }
}
