//! Which variables depend on which, and how sure that is.
//!
//! A table is read ([`table`]), its variable sets are scored ([`score`]), and networks are sampled
//! from their posterior ([`structure`]). The command line is the stable interface; these modules
//! are public for the binary and the benchmarks, and may change in any release.

pub mod bench;
pub mod checkpoint;
pub mod classify;
pub mod cli;
pub mod clock;
pub mod dag;
pub mod design;
pub mod error;
pub mod gpu;
pub mod infer;
pub mod mcmc;
mod report;
pub mod score;
pub mod select;
mod serial;
mod spreadsheet;
mod staged;
pub mod structure;
pub mod table;
