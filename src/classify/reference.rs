//! The normal distribution whose dynamics the chains follow exactly, between kicks from what it leaves out.

use super::likelihood::Point;
use nalgebra::{DMatrix, DVector};

/// No adaptation shrinks a variance below this share of what it was.
const LEAST_VARIANCE: f64 = 0.25;

/// Coefficients are `centre` + `scale` · position, for a standard normal position. `scale` is upper triangular.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Reference {
    pub centre: DVector<f64>,
    pub scale: DMatrix<f64>,
}

impl Reference {
    pub fn place(&self, position: &DVector<f64>, coefficients: &mut DVector<f64>) {
        coefficients.copy_from(&self.centre);
        coefficients.gemv(1.0, &self.scale, position, 1.0);
    }

    pub fn position(&self, coefficients: &DVector<f64>) -> DVector<f64> {
        let mut position = coefficients - &self.centre;
        self.scale.solve_upper_triangular_mut(&mut position);
        position
    }

    /// Each coefficient's standard deviation.
    pub fn spreads(&self) -> DVector<f64> {
        DVector::from_iterator(self.centre.len(), self.scale.row_iter().map(|row| row.norm()))
    }

    /// Sets `force` to the gradient of the tempered log posterior by position. `slope` is scratch space.
    pub fn force(
        &self,
        prior: &DVector<f64>,
        point: &Point,
        heat: f64,
        slope: &mut DVector<f64>,
        force: &mut DVector<f64>,
    ) {
        slope.copy_from(&point.gradient);
        slope.cmpy(-1.0, prior, &point.coefficients, heat);
        force.gemv_tr(1.0, &self.scale, slope, 0.0);
    }

    /// Moves towards the mean and the covariance of these draws.
    ///
    /// By Stein's identity those are E r and I + Cov(z, r), with z a position and r = z + its force.
    /// Where the reference is right r is 0, so no noise spoils a reference that is already good.
    #[must_use]
    pub fn adapted(&self, prior: &DVector<f64>, draws: &[Point]) -> Self {
        let (size, count) = (self.centre.len(), draws.len() as f64);
        let positions =
            DMatrix::from_columns(&draws.iter().map(|point| self.position(&point.coefficients)).collect::<Vec<_>>());
        let (mut residuals, mut slope, mut force) = (positions.clone(), DVector::zeros(size), DVector::zeros(size));
        for (mut residual, point) in residuals.column_iter_mut().zip(draws) {
            self.force(prior, point, 1.0, &mut slope, &mut force);
            residual += &force;
        }
        let mean = residuals.column_mean();
        let cross = &positions * residuals.transpose() / count - positions.column_mean() * mean.transpose();
        let (identity, mut trust) = (DMatrix::identity(size, size), count / (count + 4.0 * size as f64));
        let covariance = |trust: f64| &identity + (&cross + cross.transpose()) * (trust / 2.0);
        while trust > 1e-3 && (covariance(trust) - &identity * LEAST_VARIANCE).cholesky().is_none() {
            trust /= 2.0;
        }
        // With its rows and columns reversed, a lower Cholesky factor is an upper one.
        let reversed = |matrix: DMatrix<f64>| DMatrix::from_iterator(size, size, matrix.iter().rev().copied());
        let Some(factor) = reversed(covariance(trust)).cholesky() else { return self.clone() };
        Self { centre: &self.centre + &self.scale * mean, scale: &self.scale * reversed(factor.unpack()) }
    }
}
