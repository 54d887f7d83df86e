//! Slice sampling of continuous gaps under BGe.
//!
//! With A the matrix R of the other rows and m their sum over N, a row z multiplies det R by
//! 1 + (z − m)′A⁻¹(z − m) · N / (N + 1), which is quadratic in any one of its cells.

use super::{families_of, families_with_gaps};
use crate::dag::{Dag, Var, VarSet};
use crate::mcmc::Stream;
use crate::score::bge::{Factor, RIDGE, exponent};
use crate::table::{Cells, Table};
use rand::RngExt;

/// In standard deviations of the column.
const SLICE_WIDTH: f64 = 2.0;

type Row = [f64; VarSet::CAPACITY];

struct Family<'a> {
    /// The parents, then the child.
    members: Vec<Var>,
    left_out: &'a [u32],
    rows: usize,
    sums: Row,
    /// The lower triangle.
    products: Vec<Row>,
}

/// Adds `exponent` · ln(a + b·step + c·step²) to the log density of a step from the current value.
struct Term {
    exponent: f64,
    coefficients: [f64; 3],
}

impl<'a> Family<'a> {
    fn new(table: &'a Table, child: Var, parents: &VarSet, cells: &Cells) -> Self {
        let members: Vec<Var> = parents.iter().chain([child]).collect();
        let sum = |place: usize| members.get(place).map_or(0.0, |&var| table.sum(cells, var));
        let products = (0..members.len())
            .map(|a| std::array::from_fn(|b| if b <= a { table.product(cells, members[a], members[b]) } else { 0.0 }))
            .collect();
        let (left_out, sums) = (table.set_by_hand(child), std::array::from_fn(sum));
        let mut family = Self { left_out, rows: table.rows() - left_out.len(), sums, products, members };
        left_out.iter().for_each(|&row| family.add_row(cells, row, -1.0));
        family
    }

    fn row(&self, cells: &Cells, row: u32) -> Row {
        std::array::from_fn(|place| self.members.get(place).map_or(0.0, |&var| cells.reals(var)[row as usize]))
    }

    fn add_row(&mut self, cells: &Cells, row: u32, sign: f64) {
        let values = self.row(cells, row);
        for (a, products) in self.products.iter_mut().enumerate() {
            self.sums[a] += sign * values[a];
            products[..=a].iter_mut().zip(values).for_each(|(product, b)| *product += sign * values[a] * b);
        }
    }

    /// The row must have been taken out.
    fn terms(&self, cells: &Cells, row: u32, var: Var, factor: &mut Factor) -> [Term; 2] {
        let (size, rows) = (self.members.len(), self.rows as f64);
        factor.size = 0;
        for a in 0..size {
            factor.try_row(|b| {
                self.products[a][b] - self.sums[a] * self.sums[b] / rows + if a == b { RIDGE } else { 0.0 }
            });
            factor.size += 1;
        }
        let values = self.row(cells, row);
        let mut offset: Row = std::array::from_fn(|place| values[place] - self.sums[place] / rows);
        let mut direction: Row = std::array::from_fn(|place| f64::from(self.members.get(place) == Some(&var)));
        factor.solve(&mut offset);
        factor.solve(&mut direction);
        // The first entries of a Cholesky solution are those of the parents alone.
        [(size, -1.0), (size - 1, 1.0)].map(|(size, sign)| {
            let form =
                |a: &Row, b: &Row| rows / (rows + 1.0) * a[..size].iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
            Term {
                exponent: sign * exponent(self.rows, size),
                coefficients: [
                    1.0 + form(&offset, &offset),
                    2.0 * form(&offset, &direction),
                    form(&direction, &direction),
                ],
            }
        })
    }
}

pub fn redraw(table: &Table, dag: &Dag, cells: &mut Cells, heat: f64, rng: &mut Stream) {
    let mut families = families_with_gaps(table, dag, |child| Family::new(table, child, dag.parents(child), cells));
    let (mut factor, mut terms) = (Factor::default(), Vec::new());
    for &var in table.with_gaps() {
        let mut touched = families_of(&mut families, dag, var);
        for &row in table.gaps(var) {
            let uses_row = |family: &&mut &mut Family| family.left_out.binary_search(&row).is_err();
            terms.clear();
            for family in touched.iter_mut().filter(uses_row) {
                family.add_row(cells, row, -1.0);
                terms.extend(
                    family.terms(cells, row, var, &mut factor).into_iter().filter(|term| term.coefficients[2] > 0.0),
                );
            }
            let value = &mut cells.reals_mut(var)[row as usize];
            let (start, is_set_by_hand) = (*value, table.set_by_hand(var).binary_search(&row).is_ok());
            let log_density = |step: f64| {
                let logs = terms
                    .iter()
                    .map(|Term { exponent, coefficients: [a, b, c] }| exponent * libm::log(a + step * (b + step * c)));
                // The model says nothing of a value that was set and not recorded, so it is standard normal.
                heat * logs.sum::<f64>() - if is_set_by_hand { (start + step).powi(2) / 2.0 } else { 0.0 }
            };
            *value += slice_step(log_density, rng);
            touched.iter_mut().filter(uses_row).for_each(|family| family.add_row(cells, row, 1.0));
        }
    }
}

/// Neal's slice sampler from 0, shrinking an interval of fixed width.
fn slice_step(log_density: impl Fn(f64) -> f64, rng: &mut Stream) -> f64 {
    let level = log_density(0.0) + libm::log(rng.random());
    let mut low = -2.0 * SLICE_WIDTH * rng.random::<f64>();
    let mut high = low + 2.0 * SLICE_WIDTH;
    loop {
        let step = low + (high - low) * rng.random::<f64>();
        if log_density(step) >= level {
            return step;
        }
        *(if step < 0.0 { &mut low } else { &mut high }) = step;
    }
}
