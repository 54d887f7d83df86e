//! The conditional distribution of coefficients with a normal prior.

use crate::mcmc::Stream;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_distr::StandardNormal;

/// Where a stored precision of the noise can lie, on the standardised scale.
pub const PRECISIONS: std::ops::Range<f64> = 1e-30..1e30;

/// For the density exp(b′x − x′Ax/2): the log of its integral, but for the powers of 2π, and a draw or else its mean.
pub fn conditional(mut a: DMatrix<f64>, mut b: DVector<f64>, rng: Option<&mut Stream>) -> (f64, DVector<f64>) {
    // A prior that is tiny beside collinear columns can be lost to rounding.
    a.set_diagonal(&(a.diagonal() * (1.0 + 1e-12)));
    let lower = a.cholesky().expect("the prior makes the matrix definite").unpack();
    lower.solve_lower_triangular_mut(&mut b);
    let log_integral = b.norm_squared() / 2.0 - lower.diagonal().iter().map(|pivot| pivot.ln()).sum::<f64>();
    if let Some(rng) = rng {
        b.iter_mut().for_each(|entry| *entry += rng.sample::<f64, _>(StandardNormal));
    }
    lower.tr_solve_lower_triangular_mut(&mut b);
    (log_integral, b)
}
