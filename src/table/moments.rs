//! The sums and products of a continuous table's columns, which are all that BGe needs of its rows.
//!
//! They are taken once, with the first guesses in the gaps. Other guesses only correct them, so a
//! rank needs to keep no row but those with a gap or an experiment.

use super::{Cells, Table};
use crate::dag::Var;
use crate::products::{dot, pair_index};
use std::sync::atomic::{AtomicU64, Ordering};

/// The most products that a table keeps (200 MB).
pub const MOST_PRODUCTS: usize = 25_000_000;
const UNKNOWN: u64 = u64::MAX;

/// Sums and products, each worked out when first needed.
pub struct Moments {
    sums: Vec<AtomicU64>,
    /// By [`pair_index`], or nothing if they are too many to keep.
    products: Vec<AtomicU64>,
}

#[inline]
fn remembered(place: Option<&AtomicU64>, compute: impl FnOnce() -> f64) -> f64 {
    match place.map_or(UNKNOWN, |place| place.load(Ordering::Relaxed)) {
        UNKNOWN => {
            let value = compute();
            place.inspect(|place| place.store(value.to_bits(), Ordering::Relaxed));
            value
        }
        bits => f64::from_bits(bits),
    }
}

impl Moments {
    pub fn unknown(variables: usize, most_products: usize) -> Self {
        let unknown = |count: usize| (0..count).map(|_| AtomicU64::new(UNKNOWN)).collect();
        let pairs = pair_index(variables, 0);
        Self { sums: unknown(variables), products: unknown(if pairs <= most_products { pairs } else { 0 }) }
    }

    pub(super) fn known(sums: Vec<f64>, products: Vec<f64>) -> Self {
        let [sums, products] =
            [sums, products].map(|values| values.into_iter().map(|value| value.to_bits().into()).collect());
        Self { sums, products }
    }

    #[inline]
    pub fn sum(&self, var: Var, compute: impl FnOnce() -> f64) -> f64 {
        remembered(self.sums.get(usize::from(var)), compute)
    }

    #[inline]
    pub fn product(&self, a: Var, b: Var, compute: impl FnOnce() -> f64) -> f64 {
        remembered(self.products.get(pair_index(a.into(), b.into())), compute)
    }
}

impl Table {
    /// For each of a column's gaps: its row, and how far `cells` are from the first guess.
    fn changes<'a>(&'a self, cells: &'a Cells, var: Var) -> impl Iterator<Item = (usize, f64)> {
        let (now, first) = (cells.reals(var), self.first_guesses().reals(var));
        self.gaps(var).iter().map(move |&row| (row as usize, now[row as usize] - first[row as usize]))
    }

    /// Over all rows, with the guesses of `cells`.
    pub fn sum(&self, cells: &Cells, var: Var) -> f64 {
        let first = self.moments().sum(var, || self.first_guesses().reals(var).iter().sum());
        first + self.changes(cells, var).map(|(_, change)| change).sum::<f64>()
    }

    /// Likewise.
    pub fn product(&self, cells: &Cells, a: Var, b: Var) -> f64 {
        let (a, b, first) = (a.min(b), a.max(b), self.first_guesses());
        let correction =
            |var: Var, other: &[f64]| self.changes(cells, var).map(|(row, change)| change * other[row]).sum::<f64>();
        self.moments().product(a, b, || dot(first.reals(a), first.reals(b)))
            + correction(a, cells.reals(b))
            + correction(b, first.reals(a))
    }
}
