//! The one error type. Its variants decide the exit status.

use crate::clock::Cut;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user can mend it; the text names the cause and the next step.
    #[error("{0}")]
    Input(String),
    #[error("the GPU failed: {0}")]
    Device(String),
    #[error("cannot write {}: {source}. What was there is unchanged. Make room on the disk, then repeat the command with --resume", path.display())]
    Unwritten { path: std::path::PathBuf, source: std::io::Error },
    #[error("{action}: {source}")]
    Io { action: String, source: std::io::Error },
    #[error("{0}")]
    Cut(#[from] Cut),
}

impl Error {
    pub(crate) fn unwritten(path: &std::path::Path, source: std::io::Error) -> Self {
        Self::Unwritten { path: path.into(), source }
    }

    pub(crate) fn unreadable(path: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        Self::Input(format!(
            "cannot read {}: {cause}. Check the path, and that the file is whole and may be read",
            path.display()
        ))
    }
}

/// Returns an [`Error::Input`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::Error::Input(format!($($message)*)))
    };
}
pub(crate) use refuse;

/// Refuses a stored model that is newer than `latest`, or whose parts do not fit together.
pub(crate) fn check_stored(version: u32, latest: u32, is_sound: bool) -> Result<()> {
    if version > latest {
        refuse!("it is from a later release, which hsmhs-gpu must be upgraded to");
    } else if !is_sound {
        refuse!("its parts do not fit together");
    }
    Ok(())
}
