//! Products of columns of numbers, with the same bits on any processor and grid.

use crate::grid::Team;
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

/// Adds in sixteen fixed lanes.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_tail), (b, b_tail)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    dispatch!(Level::new(), _ => for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    });
    sums.iter().sum::<f64>() + a_tail.iter().zip(b_tail).map(|(a, b)| a * b).sum::<f64>()
}

/// A pair's place in a lower triangle.
#[inline]
pub fn pair_index(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) + 1) / 2 + a.min(b)
}

/// The `product` of every two columns, by [`pair_index`], where each member of `team` holds some whole ones.
pub fn of_all_pairs(team: &Team, own: &[&[f64]], product: impl Fn(&[f64], &[f64]) -> f64 + Sync) -> Vec<f64> {
    let (held, count) = team.stretch(own.len());
    // Each pair has one maker, to whose bits the others add 0.
    let mut bits = vec![0; pair_index(count, 0)];
    team.pass_columns(own.iter(), |passing, column| {
        let pairs = held.clone().into_par_iter().zip(own);
        let made = pairs.filter(|&(position, _)| (position + passing).is_multiple_of(2) == (passing <= position));
        let made: Vec<_> = made.map(|(position, own)| (position, product(column, own))).collect();
        made.into_iter().for_each(|(position, value)| bits[pair_index(passing, position)] = value.to_bits() as i64);
    });
    team.add_sums(&mut bits);
    bytemuck::cast_vec(bits)
}
