//! The file that lets a run carry on where it stopped.
//!
//! It holds [`MAGIC`], the format's version and the XXH3 hash of the rest, both little-endian, and
//! then [`Body`] in MessagePack. Structs are stored by position, so a new field goes last, with a default.

use crate::error::{Error, Result, refuse};
use crate::grid::Team;
use crate::staged::Staged;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use xxhash_rust::xxh3::xxh3_64;

pub const CHECKPOINT: &str = "checkpoint.bin";

const MAGIC: &[u8] = b"hsmhs-gpu checkpoint\n";
const FORMAT_VERSION: u32 = 1;

/// A save comes after a quarter of the time so far, within these bounds.
const INTERVALS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(60)];

/// However large the state, the work between two saves takes this many times as long as one.
const WORK_PER_SAVE: u32 = 50;

/// All that a run's answer depends on besides its seed, as names for the user and values.
pub type Identity = Vec<(String, String)>;

#[derive(Default, Serialize, Deserialize)]
struct Body {
    seed: u64,
    identity: Identity,
    /// Empty until the chains have started.
    #[serde(with = "serde_bytes")]
    state: Vec<u8>,
}

/// The default has no file, and saves nothing.
#[derive(Default)]
pub struct Checkpoint {
    path: Option<PathBuf>,
    body: Body,
    /// When the run began, and when the next save is due.
    times: Option<[Instant; 2]>,
    /// The first of them writes the file.
    ranks: Team,
}

fn damaged(path: &Path) -> Error {
    Error::Input(format!(
        "{} is damaged, and was left as it is. Restore it from a copy, or start again with --overwrite or another --out",
        path.display()
    ))
}

impl Checkpoint {
    pub fn new(folder: &Path, seed: u64) -> Self {
        Self { path: Some(folder.join(CHECKPOINT)), body: Body { seed, ..Body::default() }, ..Self::default() }
    }

    /// The first rank's checkpoint, on every rank.
    #[must_use]
    pub fn shared(self, ranks: &Team) -> Self {
        let (name, body) = ranks.of_first(|| (self.path.as_ref().map(|path| path.display().to_string()), self.body));
        let path = if ranks.is_first() { self.path } else { name.map(PathBuf::from) };
        Self { path, body, times: None, ranks: ranks.clone() }
    }

    /// The checkpoint in `folder`, if there is one.
    pub fn open(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(CHECKPOINT);
        let bytes = match std::fs::read(&path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|cause| Error::unreadable(&path, cause))?,
        };
        let parts = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk);
        let (&version, rest) = parts.ok_or_else(|| damaged(&path))?;
        if u32::from_le_bytes(version) > FORMAT_VERSION {
            refuse!("{} is from a later release, or is damaged. Upgrade hsmhs-gpu to resume it", path.display());
        }
        let whole = rest.split_first_chunk().filter(|(hash, body)| u64::from_le_bytes(**hash) == xxh3_64(body));
        let body = whole.and_then(|(_, body)| rmp_serde::from_slice(body).ok()).ok_or_else(|| damaged(&path))?;
        Ok(Some(Self { path: Some(path), body, ..Self::default() }))
    }

    pub fn seed(&self) -> u64 {
        self.body.seed
    }

    /// Refuses a stored run that is another one. A new run is saved at once, so that its seed is kept.
    pub fn begin(&mut self, identity: Identity) -> Result<()> {
        self.times = Some([Instant::now(), Instant::now() + INTERVALS[0]]);
        if self.body.identity.is_empty() {
            self.body.identity = identity;
            return self.write();
        }
        for (name, stored) in &self.body.identity {
            let now = identity.iter().find(|(other, _)| other == name).map_or("not given", |(_, value)| value);
            if now != stored {
                refuse!(
                    "--resume needs the same data and settings, but {name} was {stored} and is now {now}. Repeat the first command with --resume, or choose another --out"
                );
            }
        }
        Ok(())
    }

    pub fn state<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let state = Some(std::mem::take(&mut self.body.state)).filter(|state| !state.is_empty());
        state.map(|state| rmp_serde::from_slice(&state).map_err(|_| self.damaged())).transpose()
    }

    /// The error for a state whose parts do not fit together, or do not fit the run.
    pub fn damaged(&self) -> Error {
        damaged(self.path.as_deref().unwrap_or(CHECKPOINT.as_ref()))
    }

    pub fn is_due(&self) -> bool {
        self.ranks.any([self.ranks.is_first() && self.times.is_some_and(|[_, due]| Instant::now() >= due)]) == [true]
    }

    pub fn save<T: Serialize>(&mut self, state: impl FnOnce() -> T) -> Result<()> {
        let Some([began, _]) = self.times else { return Ok(()) };
        let start = Instant::now();
        self.body.state = rmp_serde::to_vec(&state()).expect("the state is plain data");
        self.write()?;
        let interval = (began.elapsed() / 4).clamp(INTERVALS[0], INTERVALS[1]).max(WORK_PER_SAVE * start.elapsed());
        self.times = Some([began, Instant::now() + interval]);
        Ok(())
    }

    fn write(&mut self) -> Result<()> {
        let Some(path) = self.path.clone().filter(|_| self.ranks.is_first()) else { return Ok(()) };
        let body = rmp_serde::to_vec(&self.body).expect("the body is plain data");
        self.body.state = Vec::new();
        let parts = [MAGIC, &FORMAT_VERSION.to_le_bytes(), &xxh3_64(&body).to_le_bytes(), &body];
        Staged::write(path, |out| parts.iter().try_for_each(|part| out.write_all(part)))?.publish()
    }
}
