//! The one error type. Its variants decide the exit status.

use crate::clock::Cut;

/// The result of anything that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a command failed. The text names the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input or the options must be mended.
    #[error("{0}")]
    Input(String),
    /// The GPU failed, where the CPU could not take over.
    #[error("the GPU failed: {0}")]
    Device(String),
    /// A result or a checkpoint could not be written.
    #[error("cannot write {}: {source}. What was there is unchanged. Make room on the disk, then repeat the command with --resume", path.display())]
    Unwritten {
        /// The file.
        path: std::path::PathBuf,
        /// The cause.
        source: std::io::Error,
    },
    /// Any other failure of the system.
    #[error("{action}: {source}")]
    Io {
        /// What failed.
        action: String,
        /// The cause.
        source: std::io::Error,
    },
    /// Work was cut short. A job turns this into results that have not converged.
    #[error("{0}")]
    Cut(#[from] Cut),
    /// The iterations were too few. A job does the same with this.
    #[error("the sweeps ran out before anything was sampled")]
    Unsampled,
    /// MPI ranks that should be alike are not.
    #[error(
        "the ranks of one grid row no longer hold the same chains. Run every rank from one build on one kind of processor, and carry on with --resume"
    )]
    Parted,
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
