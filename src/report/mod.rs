//! The files of a results folder.

mod edges;
mod folder;
mod summary;

pub use edges::write_edges;
pub use folder::{EDGES, Folder, SUMMARY};
pub use summary::{RunSettings, Summary, Timings};
