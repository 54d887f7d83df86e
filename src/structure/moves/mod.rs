//! The moves. Each leaves a chain's tempered posterior unchanged, given the other chains.
//!
//! Local moves only propose, since they may need scores that nobody has yet: a step collects the
//! proposals of every chain, scores what is missing in one batch, and then decides. Covered
//! reversals and block moves need no new scores, and act at once. With gaps, a block move only
//! proposes too, since each chain then has scores of its own.

pub mod arc;
pub mod birth_death;
pub mod block;
pub mod covered;
pub mod order;
mod proposal;
pub mod refill;
pub mod substructure;
pub mod uniform;
pub mod walk;

pub use proposal::Proposal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Move {
    Uniform,
    Arc,
    Substructure,
    BirthDeath,
    Walk,
    CoveredReversal,
    Block,
    Refill,
    Order,
}

impl Move {
    pub const ALL: [Self; 9] = [
        Self::Uniform,
        Self::Arc,
        Self::Substructure,
        Self::BirthDeath,
        Self::Walk,
        Self::CoveredReversal,
        Self::Block,
        Self::Refill,
        Self::Order,
    ];
}

/// By [`Move`].
pub type Rates = [crate::mcmc::Rate; Move::ALL.len()];
