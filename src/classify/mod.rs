//! Bayesian logistic and softmax regression, by tempered Hamiltonian Monte Carlo.

mod assessment;
mod chains;
mod classifier;
mod laplace;
pub mod likelihood;
mod predict;
mod reference;
mod run;
mod state;
#[cfg(test)]
mod tests;
mod trajectory;

pub use assessment::Assessment;
pub use classifier::{Classifier, Coefficient};
pub use run::{Fit, Settings, check_size, fit};
