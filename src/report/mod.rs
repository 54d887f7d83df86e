//! The files of a results folder: writing them, and reading them back.

pub mod classification;
mod folder;
pub mod network;
mod page;
pub mod selection;
mod stored;
mod summary;
mod verdict;

pub use folder::{Claim, Files, Folder, SUMMARY};
pub use page::REPORT;
pub use stored::Stored;
pub use summary::{JobSettings, Summary};
pub use verdict::Verdict;
