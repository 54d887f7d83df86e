//! The posterior over Bayesian networks: its target, its moves and the populations that sample it.

mod adapt;
mod affinity;
mod caps;
mod chain;
mod consensus;
mod events;
mod exact;
mod impute;
mod kernel;
mod local_step;
mod mix;
mod moves;
mod paper;
mod population;
mod posterior;
mod record;
mod relations;
mod roots;
mod run;
mod sampler;
mod start;
mod stragglers;
mod tables;
mod target;
#[cfg(test)]
mod tests;
mod wide;
mod work;

pub use consensus::{consensus, links};
pub use posterior::{Edge, Posterior};
pub use record::Draw;
pub use relations::Relation;
pub use run::{Method, Settings, sample};
pub use target::{MOST_PARENTS, Model, Prior};
pub use work::Work;
#[cfg(any(test, feature = "internals"))]
pub use {mix::Mix, moves::Move, sampler::NetworkSampler, target::Target};
#[cfg(feature = "internals")]
pub use {paper::PaperSampler, posterior::edges, run::Networks};
