//! Bayesian variable selection in a linear model.

mod birth_death;
mod chains;
mod exact;
mod fit;
mod gibbs;
mod gprior;
mod normal;
mod problem;
mod record;
mod regression;
mod run;
mod ssvs;
#[cfg(test)]
mod tests;

pub use birth_death::BirthDeath;
pub use problem::{ModelPrior, Prior, Problem};
pub use regression::{Coefficient, Regression};
#[cfg(feature = "internals")]
pub use run::one_chain;
pub use run::{Method, Prepared, Selection};
pub use ssvs::Ssvs;
