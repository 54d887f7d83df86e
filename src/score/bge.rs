//! BGe (Kuipers, Moffa and Heckerman, 2014) for standardised columns. It runs on the host.
//!
//! With α_μ = 1, α_w = n + 2, t = ½ and the prior mean at zero, the matrix that it needs is
//! R = tI + Σ xx′ − (Σ x)(Σ x)′ / (N + 1), over the N rows in use.

use super::{Fan, Rows, Score, Scorer, Statistic, UNITS_PER_NAT, Usage, set_count};
use crate::dag::{Var, VarSet};
use crate::error::Result;
use crate::table::{Cells, MOST_PRODUCTS, Moments, Table};

use rayon::prelude::*;
use std::f64::consts::PI;
use std::sync::Arc;

pub const RIDGE: f64 = 0.5;

/// The most products of two columns that are kept for one completion.
const MOST_COMPLETED_PRODUCTS: usize = 100_000;
const MOST: usize = VarSet::CAPACITY + 1;

/// T(S) holds −`exponent` · ln det R_SS, for a set of `size` variables.
pub fn exponent(rows: usize, size: usize) -> f64 {
    (rows + size + 2) as f64 / 2.0
}

/// The lower Cholesky factor of R over a growing list of variables, with its diagonal inverted.
pub struct Factor {
    lower: [[f64; MOST]; MOST],
    pub size: usize,
}

impl Default for Factor {
    fn default() -> Self {
        Self { lower: [[0.0; MOST]; MOST], size: 0 }
    }
}

impl Factor {
    /// Replaces the first `size` of `vector` by L⁻¹ times them.
    #[inline]
    pub fn solve(&self, vector: &mut [f64]) {
        solve(&self.lower[..self.size], vector);
    }

    /// Writes the row of one more variable, given its entries in R, with its own last. Returns
    /// the factor by which it multiplies the determinant. Raising `size` then keeps it.
    #[inline]
    pub fn try_row(&mut self, entry: impl Fn(usize) -> f64) -> f64 {
        let (known, rest) = self.lower.split_at_mut(self.size);
        let row = &mut rest[0];
        (0..self.size).for_each(|place| row[place] = entry(place));
        solve(known, row);
        // R − tI has no negative eigenvalue, so only rounding could take this below t.
        let pivot = (entry(self.size) - row[..self.size].iter().map(|value| value * value).sum::<f64>()).max(RIDGE);
        row[self.size] = 1.0 / pivot.sqrt();

        pivot
    }
}

#[inline]
fn solve(lower: &[[f64; MOST]], vector: &mut [f64]) {
    for (place, row) in lower.iter().enumerate() {
        let known: f64 = row[..place].iter().zip(&*vector).map(|(a, b)| a * b).sum();
        vector[place] = (vector[place] - known) * row[place];
    }
}

pub struct BgeScorer {
    table: Arc<Table>,
    /// With the table's present guesses, if it has gaps.
    moments: Option<Moments>,
    completions: Vec<Cells>,
    completed_moments: Vec<Moments>,
    sets: u64,
}

/// The rows and values that one fan is scored on.
struct View<'a> {
    table: &'a Table,
    cells: &'a Cells,
    moments: &'a Moments,
    left_out: &'a [u32],
}

impl View<'_> {
    #[inline]
    fn sum(&self, var: Var) -> f64 {
        let values = || self.cells.reals(var);
        let all = self.moments.sum(var, || self.table.sum(self.cells, var));
        all - self.left_out.iter().map(|&row| values()[row as usize]).sum::<f64>()
    }

    /// An entry of R − tI, for two variables with their sums.
    #[inline]
    fn scatter(&self, a: (Var, f64), b: (Var, f64), rows: usize) -> f64 {
        self.product(a.0, b.0) - a.1 * b.1 / (rows + 1) as f64
    }

    #[inline]
    fn product(&self, a: Var, b: Var) -> f64 {
        let (x, y) = (|| self.cells.reals(a), || self.cells.reals(b));
        let all = self.moments.product(a, b, || self.table.product(self.cells, a, b));
        all - self.left_out.iter().map(|&row| x()[row as usize] * y()[row as usize]).sum::<f64>()
    }
}

/// For a family, parents first: its number of rows, its posterior means, and R row by row.
pub fn family_moments(table: &Table, cells: &Cells, child: Var, parents: VarSet) -> (usize, Vec<f64>, Vec<f64>) {
    let view = View { table, cells, moments: &Moments::unknown(0, 0), left_out: table.set_by_hand(child) };
    let rows = table.rows() - view.left_out.len();
    let members: Vec<(Var, f64)> = parents.iter().chain([child]).map(|var| (var, view.sum(var))).collect();
    let entries = itertools::iproduct!(&members, &members)
        .map(|(&a, &b)| view.scatter(a, b, rows) + if a.0 == b.0 { RIDGE } else { 0.0 });
    (rows, members.iter().map(|(_, sum)| sum / (rows + 1) as f64).collect(), entries.collect())
}

impl BgeScorer {
    pub fn new(table: Arc<Table>) -> Self {
        let moments = table.has_gaps().then(|| Moments::unknown(table.variables(), MOST_PRODUCTS));
        Self { table, moments, completions: Vec::new(), completed_moments: Vec::new(), sets: 0 }
    }

    fn view(&self, rows: Rows) -> View<'_> {
        let own = self.moments.as_ref().unwrap_or(self.table.moments());
        let moments = rows.completion.map_or(own, |completion| &self.completed_moments[usize::from(completion)]);
        View {
            table: &self.table,
            cells: rows.cells(&self.table, &self.completions),
            moments,
            left_out: rows.left_out(&self.table),
        }
    }

    fn score_fan(&self, statistic: Statistic, fan: &Fan) -> Vec<Score> {
        let view = self.view(fan.rows);
        let (rows, size) = (self.table.rows() - view.left_out.len(), fan.base.len() + 1);
        let mut members = [(0, 0.0); MOST];
        let mut factor = Factor::default();
        let mut try_member = |factor: &mut Factor, var: Var| {
            let (last, sum) = (factor.size, view.sum(var));
            members[last] = (var, sum);
            factor.try_row(|place| {
                view.scatter((var, sum), members[place], rows) + if place == last { RIDGE } else { 0.0 }
            })
        };
        let mut log_determinant = 0.0;
        for var in fan.base.iter() {
            log_determinant += libm::log(try_member(&mut factor, var));
            factor.size += 1;
        }
        let (constant, exponent) = match statistic {
            Statistic::Likelihood { .. } => (constant(rows, size), exponent(rows, size)),
            Statistic::Information => (rows as f64 * libm::log(rows as f64), rows as f64 / 2.0),
        };
        let score = |extra: Var| constant - exponent * (log_determinant + libm::log(try_member(&mut factor, extra)));
        fan.extras.clone().map(score).map(|nats| (nats * UNITS_PER_NAT) as Score).collect()
    }
}

/// The part of T(S) that depends only on the numbers of rows and variables.
fn constant(rows: usize, size: usize) -> f64 {
    let (n, l) = (rows as f64, size as f64);
    let gammas: f64 =
        (0..size).map(|j| libm::lgamma((n + 3.0 + j as f64) / 2.0) - libm::lgamma((3.0 + j as f64) / 2.0)).sum();
    gammas - l / 2.0 * (libm::log(n + 1.0) + n * libm::log(PI) - (l + 2.0) * libm::log(RIDGE))
}

impl Scorer for BgeScorer {
    fn score(&mut self, statistic: Statistic, fans: &[Fan]) -> Result<Vec<Score>> {
        self.sets += set_count(fans) as u64;
        Ok(fans.par_iter().with_min_len(32).flat_map_iter(|fan| self.score_fan(statistic, fan)).collect())
    }

    fn set_completions(&mut self, completions: &[Cells]) {
        self.completions = completions.into();
        self.completed_moments =
            completions.iter().map(|_| Moments::unknown(self.table.variables(), MOST_COMPLETED_PRODUCTS)).collect();
    }

    fn usage(&self) -> Usage {
        Usage { cpu_sets: self.sets, ..Usage::default() }
    }
}
