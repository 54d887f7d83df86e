//! Claims a results folder before the work starts, and fills it with whole files.

use crate::checkpoint::CHECKPOINT;
use crate::error::{Error, Result, refuse};
use crate::staged::{PARTIAL, Staged, temporary_file};
use rayon::prelude::*;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

pub const SUMMARY: &str = "summary.json";

type Writer<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'a>;

#[derive(Default)]
pub struct Files<'a>(Vec<(&'static str, Writer<'a>)>);

impl<'a> Files<'a> {
    pub fn add(&mut self, name: &'static str, write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'a) {
        self.0.push((name, Box::new(write)));
    }
}

/// What a run may do with an earlier one in its folder.
#[derive(Clone, Copy, PartialEq)]
pub enum Claim {
    New,
    Overwrite,
    Resume,
}

pub struct Folder {
    pub path: PathBuf,
    created: bool,
    /// The files of an earlier run, which this one replaces.
    earlier: Vec<String>,
    staged: Vec<Staged>,
    _lock: Option<File>,
}

fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::Input(format!("cannot write results to {}: {cause}. Choose another folder with --out", path.display()))
}

/// The files that the summary in `folder` names as its run's.
fn listed_files(folder: &Path) -> Vec<String> {
    #[derive(serde::Deserialize)]
    struct Listing {
        files: Vec<String>,
    }
    let listing = fs::read(folder.join(SUMMARY)).ok().and_then(|text| serde_json::from_slice::<Listing>(&text).ok());
    listing.map_or(Vec::new(), |listing| listing.files)
}

impl Folder {
    /// `STEM-N` in the working directory: a new one past every number in use, or to resume, the latest.
    fn numbered(data: &Path, claim: Claim) -> Result<(PathBuf, bool)> {
        let stem = data.file_stem().filter(|&stem| stem != "-").map_or("run".into(), |stem| stem.to_string_lossy());
        let number_of = |entry: fs::DirEntry| {
            entry.file_name().to_str()?.strip_prefix(&*stem)?.strip_prefix('-')?.parse::<u32>().ok()
        };
        let latest = fs::read_dir(".").into_iter().flatten().flatten().filter_map(number_of).max();
        let mut number = u64::from(latest.unwrap_or(0));
        if claim == Claim::Resume && latest.is_some() {
            return Ok((format!("{stem}-{number}").into(), false));
        }
        loop {
            number += 1;
            let path = PathBuf::from(format!("{stem}-{number}"));
            match fs::create_dir(&path) {
                Ok(()) => return Ok((path, true)),
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                Err(cause) => return Err(unwritable(&path, cause)),
            }
        }
    }

    /// `names` are all that the run might write, its main table first. `inputs` are never replaced.
    pub fn claim(out: Option<&Path>, claim: Claim, names: &[&str], inputs: &[&Path]) -> Result<Self> {
        let (path, created) =
            out.map_or_else(|| Self::numbered(inputs[0], claim), |path| Ok((path.into(), !path.exists())))?;
        let mut folder = Self { path, created, earlier: Vec::new(), staged: Vec::new(), _lock: None };
        let (path, exists) = (&folder.path, |name: &str| folder.path.join(name).symlink_metadata().is_ok());
        fs::create_dir_all(path).and_then(|()| temporary_file(path)).map_err(|cause| unwritable(path, cause))?;
        let lock = File::open(path).ok();
        let entries = || {
            fs::read_dir(path).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
        };
        match lock.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::WouldBlock)) => {
                refuse!(
                    "another run is writing to {}. Wait for it, or choose another folder with --out",
                    path.display()
                )
            }
            Some(Ok(())) => entries()
                .filter(|name| name.starts_with(PARTIAL))
                .for_each(|name| drop(fs::remove_file(path.join(name)))),
            _ => {}
        }
        // A run that was killed while it published has files that no summary lists yet.
        let (listed, is_resumed) = (listed_files(path), claim == Claim::Resume && exists(CHECKPOINT));
        let is_result = |name: &str| {
            [names[0], SUMMARY, CHECKPOINT].contains(&name)
                || listed.iter().any(|file| file == name)
                || (is_resumed && names.contains(&name))
        };
        let mut earlier = Vec::new();
        for name in entries().filter(|name| names.contains(&&**name) || is_result(name)) {
            let file = path.join(&name);
            let is_input = |input: &&Path| {
                input.canonicalize().is_ok_and(|input| file.canonicalize().is_ok_and(|file| file == input))
            };
            if !is_result(&name) || file.is_dir() || inputs.iter().any(is_input) {
                refuse!(
                    "{} is not an earlier result, and would be replaced by one. Choose another folder with --out",
                    file.display()
                );
            }
            earlier.push(name);
        }
        let has_results = earlier.iter().any(|name| name != SUMMARY);
        match claim {
            Claim::New if !earlier.is_empty() => refuse!(
                "{} already holds results. Choose another folder with --out, carry on with --resume, or replace them with --overwrite",
                path.display()
            ),
            Claim::Resume if has_results && !is_resumed => {
                refuse!(
                    "{} has no {CHECKPOINT} to resume from. Start again with --overwrite, or choose another --out",
                    path.display()
                )
            }
            _ => earlier.retain(|name| name != CHECKPOINT),
        }
        (folder.earlier, folder._lock) = (earlier, lock);
        Ok(folder)
    }

    /// Writes files under temporary names, and returns the names that they will have.
    pub fn stage(&mut self, files: Files) -> Result<Vec<&'static str>> {
        let names = files.0.iter().map(|file| file.0).collect();
        let staged =
            files.0.into_par_iter().with_max_len(1).map(|(name, write)| Staged::write(self.path.join(name), write));
        self.staged.extend(staged.collect::<Result<Vec<_>>>()?);
        Ok(names)
    }

    /// Gives the staged files their names, in order, and returns the folder that they are in.
    ///
    /// If some other file has taken a name meanwhile, or a lone summary would replace whole
    /// results, they go to a new folder inside it, so that nothing is lost.
    pub fn publish(mut self) -> Result<PathBuf> {
        let mut stale: Vec<PathBuf> = self.earlier.iter().map(|name| self.path.join(name)).collect();
        let is_taken = |file: &Staged| file.path.exists() && !stale.contains(&file.path);
        if self.staged.iter().any(is_taken) || (self.staged.len() == 1 && stale.len() > 1) {
            let inner = tempfile::Builder::new().prefix("run-").tempdir_in(&self.path);
            (self.path, stale) = (inner.map_err(|cause| Error::unwritten(&self.path, cause))?.keep(), Vec::new());
        }
        for mut file in std::mem::take(&mut self.staged) {
            file.path = self.path.join(file.path.file_name().expect("a file has a name"));
            stale.retain(|path| *path != file.path);
            file.publish()?;
        }
        stale.iter().try_for_each(|path| fs::remove_file(path).map_err(|cause| Error::unwritten(path, cause)))?;
        Ok(self.path.clone())
    }
}

impl Drop for Folder {
    /// A run that wrote nothing leaves no folder behind. Removing fails if anything is in it.
    fn drop(&mut self) {
        self.staged.clear();
        if self.created {
            drop(fs::remove_dir(&self.path));
        }
    }
}
