//! Which variables depend on which, and how sure that is.
//!
//! A table is read ([`table`]), its variable sets are scored ([`score`]), and networks are sampled
//! from their posterior ([`structure`]). The command line is the stable interface; these modules
//! are public for the binary and the benchmarks, and may change in any release.

pub mod cli;
pub mod clock;
pub mod dag;
pub mod error;
pub mod gpu;
pub mod mcmc;
mod report;
pub mod score;
mod spreadsheet;
pub mod structure;
pub mod table;

pub(crate) fn tune(name: &str, default: f64) -> f64 {
    static VARS: std::sync::LazyLock<hashbrown::HashMap<String, f64>> = std::sync::LazyLock::new(|| std::env::vars().filter_map(|(k, v)| Some((k.strip_prefix("T_")?.into(), v.parse().ok()?))).collect());
    VARS.get(name).copied().unwrap_or(default)
}
