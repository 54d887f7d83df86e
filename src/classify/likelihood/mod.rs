//! The log likelihood and its gradient, for many chains at once, on the CPU or the GPU.

mod cpu;
mod gpu;

pub use cpu::{CpuLikelihood, LANES, softmax};
pub use gpu::GpuLikelihood;
#[cfg(test)]
pub use gpu::SHADER;

use crate::design::{BLOCK_ROWS, Design};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::grid::Team;
use crate::table::Code;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

/// Blocks' sums are added as whole numbers of these parts, so any sharding gives the same bits.
const PARTS: f64 = (1 << 24) as f64;

/// A set of coefficients, class by class with the intercept first, and what it gives.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Point {
    pub coefficients: DVector<f64>,
    pub log_likelihood: f64,
    pub gradient: DVector<f64>,
}

/// All that stands between the sampler and the hardware.
pub trait Likelihood {
    /// Fills in each point from its coefficients.
    fn evaluate(&mut self, points: &mut [&mut Point]) -> Result<()>;
}

/// The design and the classes. A block holds a column of ones, each column of the design, and then
/// each row's class. Where the last block has no row, the class is −1 and all else is 0.
pub struct Rows {
    values: Vec<f32>,
    pub count: usize,
    /// With the intercept's.
    pub columns: usize,
    pub classes: usize,
    /// The ranks that hold the other rows.
    pub shards: Team,
}

/// NaN counts as the lowest number, so that a trajectory which has left the range of numbers is rejected.
#[inline(always)]
fn add_to(sum: &mut i64, value: f32) {
    *sum = sum.saturating_add((f64::from(value.max(f32::MIN)) * PARTS) as i64);
}

impl Point {
    pub fn at(coefficients: DVector<f64>) -> Self {
        Self { gradient: coefficients.clone(), log_likelihood: 0.0, coefficients }
    }
}

/// On this device, or without one on the CPU.
pub fn on(gpu: Option<Gpu>, rows: &Rows, shards: Option<usize>) -> Result<Box<dyn Likelihood + '_>> {
    Ok(match gpu.filter(|_| rows.count > 0) {
        Some(gpu) => Box::new(GpuLikelihood::new(gpu, rows, shards)?),
        None => Box::new(CpuLikelihood::new(rows, shards)),
    })
}

/// The sets of coefficients. With two classes, the first has none and the score 0.
pub fn outputs(classes: usize) -> usize {
    if classes == 2 { 1 } else { classes }
}

impl Rows {
    pub fn new(design: &[Vec<f64>], labels: &[Code], classes: usize) -> Self {
        let (count, columns) = (labels.len(), design.len() + 1);
        let mut values = vec![0.0; count.next_multiple_of(BLOCK_ROWS) * (columns + 1)];
        values.par_chunks_mut(BLOCK_ROWS * (columns + 1)).enumerate().for_each(|(block, values)| {
            let (first, (values, _)) = (block * BLOCK_ROWS, values.as_chunks_mut::<BLOCK_ROWS>());
            values[0][..BLOCK_ROWS.min(count - first)].fill(1.0);
            for (values, column) in values[1..].iter_mut().zip(design) {
                values.iter_mut().zip(&column[first..]).for_each(|(value, &real)| *value = real as f32);
            }
            values[columns] = std::array::from_fn(|row| labels.get(first + row).map_or(-1.0, |&label| label.into()));
        });
        Self { values, count, columns, classes, shards: Team::default() }
    }

    /// `labels` are those of every shard.
    pub fn of_shard(design: &Design, labels: &[Code], classes: usize) -> Self {
        Self { shards: design.shards.clone(), ..Self::new(&design.columns, &labels[design.rows.clone()], classes) }
    }

    /// Fills in the points from this rank's `sums`: for each, the gradient and then the log likelihood.
    fn add_up(&self, sums: &mut [i64], points: &mut [&mut Point]) {
        // A trajectory that has run away must not overflow into looking likely.
        let most = i64::MAX / self.shards.size() as i64;
        sums.iter_mut().for_each(|sum| *sum = (*sum).clamp(-most, most));
        self.shards.add_sums(sums);
        let values = points.iter_mut().flat_map(|point| point.gradient.iter_mut().chain([&mut point.log_likelihood]));
        values.zip(sums).for_each(|(value, sum)| *value = *sum as f64 / PARTS);
    }

    /// The number of coefficients.
    pub fn size(&self) -> usize {
        outputs(self.classes) * self.columns
    }

    fn block_len(&self) -> usize {
        BLOCK_ROWS * (self.columns + 1)
    }

    pub fn blocks(&self) -> usize {
        self.values.len() / self.block_len()
    }

    fn block(&self, index: usize) -> &[[f32; BLOCK_ROWS]] {
        self.values[index * self.block_len()..][..self.block_len()].as_chunks().0
    }

    /// A block's rows, with the column of ones, and their classes.
    pub fn matrix<T: nalgebra::Scalar + From<f32>>(&self, index: usize) -> (DMatrix<T>, Vec<usize>) {
        let (block, rows) = (self.block(index), BLOCK_ROWS.min(self.count - index * BLOCK_ROWS));
        let labels = block[self.columns][..rows].iter().map(|&label| label as usize).collect();
        (DMatrix::from_fn(rows, self.columns, |row, column| block[column][row].into()), labels)
    }
}
