//! Bayesian logistic and softmax regression, by tempered Hamiltonian Monte Carlo.

mod assessment;
mod chains;
mod classifier;
mod laplace;
pub mod likelihood;
mod reference;
mod run;
#[cfg(test)]
mod tests;

pub use assessment::Assessment;
pub use classifier::{Classifier, Coefficient};
pub use run::{Fit, MOST_CLASSES, Settings, check_size, fit};
