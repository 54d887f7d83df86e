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
mod tables;
mod target;
#[cfg(test)]
mod tests;
mod wide;
mod work;

pub use consensus::{consensus, links};
pub use mix::Mix;
pub use moves::Move;
pub use paper::PaperSampler;
pub use posterior::{Diagnostics, Edge, Posterior, edges};
pub use record::Draw;
pub use relations::Relation;
pub use run::{Method, Networks, Settings, sample};
pub use sampler::NetworkSampler;
pub use target::{MOST_PARENTS, Model, Prior, Target};
pub use work::Work;
