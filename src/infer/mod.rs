//! The sampled networks with their parameters, and the questions that they answer.

mod compare;
mod discrete;
mod elimination;
mod ensemble;
mod gaussian;
mod plan;
mod predict;
mod query;

pub use compare::{Comparison, Curve, Point};
pub use ensemble::Ensemble;
pub use gaussian::Linear;
pub use predict::predict;
pub use query::{Answer, Condition, Interval, query};
