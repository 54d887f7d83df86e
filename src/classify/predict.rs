//! A classifier's probabilities for rows, under each of its draws.

use super::classifier::Classifier;
use super::likelihood::{LANES, Rows, outputs, softmax};
use crate::mcmc::{INTERVAL, normalise};
use itertools::Itertools;
use nalgebra::DMatrix;
use rayon::prelude::*;

/// More than a tail of 1,000 draws holds.
const GROUPS: usize = 64;

/// The value that has `rank` others below it, after all are multiplied by `sign`. `few` is scratch space.
fn ranked(values: &[f32], sign: f32, rank: usize, few: &mut Vec<f32>) -> f32 {
    // So many groups' least values bound it, and few of all the values lie below that bound.
    let mut least = [f32::MAX; GROUPS];
    for group in values.chunks(GROUPS) {
        least.iter_mut().zip(group).for_each(|(least, value)| *least = least.min(sign * value));
    }
    let bound = if rank < GROUPS { *least.select_nth_unstable_by(rank, f32::total_cmp).1 } else { f32::MAX };
    few.resize(values.len(), 0.0);
    let mut count = 0;
    for value in values {
        few[count] = sign * value;
        count += usize::from(sign * value <= bound);
    }
    if rank < count { sign * *few[..count].select_nth_unstable_by(rank, f32::total_cmp).1 } else { f32::NAN }
}

/// Adds side by side, in a fixed order.
fn sum(values: &[f32]) -> f64 {
    let mut sums = [0.0; LANES];
    values
        .chunks(LANES)
        .for_each(|chunk| sums.iter_mut().zip(chunk).for_each(|(sum, &value)| *sum += f64::from(value)));
    sums.iter().sum()
}

impl Classifier {
    /// For each row of these blocks, what `reduce` makes of its class and of each class's probabilities.
    pub(super) fn by_row<T: Send>(
        &self,
        rows: &Rows,
        blocks: &[usize],
        reduce: impl Fn(usize, &[&[f32]]) -> T + Sync,
    ) -> Vec<T> {
        let (classes, columns, count) = (self.classes().len(), self.columns(), self.draws.len());
        let (outputs, run) = (outputs(classes), count.next_multiple_of(LANES));
        let coefficient = |place: usize, column: usize| {
            self.draws.get(place % run).map_or(0.0, |draw| draw[place / run * columns + column])
        };
        let draws = DMatrix::from_fn(outputs * run, columns, coefficient);
        let of_block = |&block: &usize| {
            let ((x, labels), mut chances) = (rows.matrix::<f32>(block), vec![0.0; classes * run]);
            let of_row = |(scores, label): (&[f32], usize)| {
                chances[..run].fill(0.0);
                chances[(classes - outputs) * run..].copy_from_slice(scores);
                softmax(&mut chances, classes);
                reduce(label, &chances.chunks(run).map(|own| &own[..count]).collect_vec())
            };
            (&draws * x.transpose()).as_slice().chunks(draws.nrows()).zip(labels).map(of_row).collect_vec()
        };
        blocks.par_iter().flat_map_iter(of_block).collect()
    }

    /// For each row in turn: each class's probability, and then each class's 95% interval.
    pub fn predict(&self, rows: &Rows) -> Vec<f64> {
        let [low, high] = INTERVAL.map(|share| (share * self.draws.len() as f64) as usize);
        let summarise = |_, chances: &[&[f32]]| {
            let (mut figures, mut few) = (chances.iter().map(|own| sum(own)).collect_vec(), Vec::new());
            normalise(&mut figures);
            for own in chances {
                figures.extend(
                    [(1.0, low), (-1.0, own.len() - 1 - high)]
                        .map(|(sign, rank)| f64::from(ranked(own, sign, rank, &mut few))),
                );
            }
            figures
        };
        self.by_row(rows, &(0..rows.blocks()).collect_vec(), summarise).concat()
    }
}

#[test]
fn ranks_are_those_of_a_sort() {
    use rand::RngExt;
    let rng = &mut crate::mcmc::stream(1, 0);
    for length in [1, 7, 64, 100, 1000] {
        let values = (0..length).map(|_| f32::from(rng.random::<u8>())).collect_vec();
        for (rank, value) in values.iter().copied().sorted_by(f32::total_cmp).enumerate() {
            assert_eq!(ranked(&values, 1.0, rank, &mut Vec::new()), value);
            assert_eq!(ranked(&values, -1.0, length - 1 - rank, &mut Vec::new()), value);
        }
    }
}
