//! Hamiltonian dynamics, split into the reference's exact turn and a kick from the rest.

use super::laplace::log_prior;
use super::likelihood::Point;
use nalgebra::DVector;

/// One chain on its way.
pub struct Trajectory {
    pub point: Point,
    pub position: DVector<f64>,
    pub momentum: DVector<f64>,
    pub force: DVector<f64>,
    pub first_energy: f64,
}

impl Trajectory {
    pub fn energy(&self, prior: &DVector<f64>, heat: f64) -> f64 {
        heat * (self.momentum.norm_squared() / 2.0 - self.point.log_likelihood)
            - log_prior(prior, &self.point.coefficients)
    }

    /// At heat β the reference is β times as precise, and so is the momentum.
    pub fn kick(&mut self, time: f64, heat: f64) {
        self.momentum.axpy(time / heat, &self.force, 1.0);
        self.momentum.axpy(time, &self.position, 1.0);
    }

    pub fn turn(&mut self, (sin, cos): (f64, f64)) {
        for (position, momentum) in self.position.iter_mut().zip(&mut self.momentum) {
            (*position, *momentum) = (cos * *position + sin * *momentum, cos * *momentum - sin * *position);
        }
    }
}
