//! The least-squares fit of one model, kept so that any one predictor's entry or exit is priced at once.
//!
//! Row i holds the products of the i-th vector of an orthonormal basis of the model's columns with
//! y, with every column, and with the dual of every column in the model. Entry adds a row. Exit
//! reflects the rows so that the last is the dual's direction, and drops it. Both are stable however
//! nearly collinear the columns are.

use super::problem::Problem;
use crate::mcmc::Stream;
use fearless_simd::{Level, dispatch};
use rand::RngExt;
use rand_distr::StandardNormal;
use smallvec::SmallVec;

/// A column with less than this share of its variance outside the model adds nothing to its rank.
const COLLINEAR: f64 = 1e-10;

/// In a row: y, then the columns, then the duals.
const FIRST_COLUMN: usize = 1;

pub struct Fit<'a> {
    problem: &'a Problem<'a>,
    level: Level,
    /// The first `members.len()` are in use.
    rows: Vec<Vec<f64>>,
    /// The columns in the model, in the order of their duals.
    members: Vec<usize>,
    /// For each place of a row: its square, and its product with y, less what the basis explains.
    squares: Vec<f64>,
    products: Vec<f64>,
    /// Each column's place among `members`, if it is one.
    places: Vec<Option<u32>>,
    spare: Vec<f64>,
}

#[inline(always)]
fn add_scaled(sum: &mut [f64], factor: f64, terms: &[f64]) {
    sum.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

impl<'a> Fit<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let (rows, members, squares, products, places, spare) = Default::default();
        let mut fit = Self { problem, level: Level::new(), rows, members, squares, products, places, spare };
        fit.clear();
        fit
    }

    pub fn clear(&mut self) {
        let problem = self.problem;
        let diagonals =
            problem.groups.iter().zip(&problem.blocks).flat_map(|(group, block)| block.iter().step_by(group.len() + 1));
        self.squares.splice(.., [&problem.yy].into_iter().chain(diagonals).copied());
        self.products.splice(.., [&problem.yy].into_iter().chain(&problem.xy).copied());
        self.places.splice(.., std::iter::repeat_n(None, problem.columns()));
        self.members.clear();
    }

    /// The columns in the model.
    pub fn members(&self) -> &[usize] {
        &self.members
    }

    #[inline]
    pub fn holds(&self, predictor: usize) -> bool {
        self.places[self.problem.groups[predictor].start].is_some()
    }

    /// The residual sum of squares.
    #[inline]
    pub fn unexplained(&self) -> f64 {
        self.squares[0].max(0.0)
    }

    #[inline]
    fn dual(&self, member: usize) -> usize {
        FIRST_COLUMN + self.places.len() + member
    }

    /// Each member's column, least-squares coefficient and entry on the diagonal of (X′X)⁻¹.
    pub fn estimates(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        self.members
            .iter()
            .enumerate()
            .map(|(member, &column)| (column, -self.products[self.dual(member)], -self.squares[self.dual(member)]))
    }

    /// A normal vector over the members, with covariance (X′X)⁻¹.
    pub fn noise(&self, rng: &mut Stream) -> Vec<f64> {
        let mut noise = vec![0.0; self.members.len()];
        self.rows[..self.members.len()]
            .iter()
            .for_each(|row| add_scaled(&mut noise, rng.sample(StandardNormal), &row[self.dual(0)..]));
        noise
    }

    /// What the predictor explains beyond the other members. `None` if its entry would leave the model short of full rank.
    #[inline]
    pub fn gain(&self, predictor: usize) -> Option<f64> {
        let (group, block) = (&self.problem.groups[predictor], &self.problem.blocks[predictor]);
        let place =
            |column: usize| self.places[column].map_or(FIRST_COLUMN + column, |member| self.dual(member as usize));
        let (first, is_member) = (place(group.start), self.holds(predictor));
        if group.len() == 1 {
            let square = self.squares[first];
            return (is_member || square > COLLINEAR * block[0]).then(|| self.products[first].powi(2) / square.abs());
        }
        let (size, places) = (group.len(), group.clone().map(place).collect::<SmallVec<[usize; 8]>>());
        let entry = |a: usize, b: usize| {
            let explained: f64 =
                self.rows[..self.members.len()].iter().map(|row| row[places[a]] * row[places[b]]).sum();
            if is_member { explained } else { block[a * size + b] - explained }
        };
        // The Cholesky factor's rows, each followed by its entry of the solution.
        let mut lower = SmallVec::<[f64; 64]>::from_elem(0.0, size * (size + 1));
        for a in 0..size {
            let (done, rest) = lower.split_at_mut(a * (size + 1));
            let (row, mut solved) = (&mut rest[..=size], self.products[places[a]]);
            for (b, earlier) in done.chunks(size + 1).enumerate() {
                row[b] = (entry(a, b) - row[..b].iter().zip(earlier).map(|(x, y)| x * y).sum::<f64>()) / earlier[b];
                solved -= row[b] * earlier[size];
            }
            let pivot = entry(a, a) - row[..a].iter().map(|x| x * x).sum::<f64>();
            if !is_member && pivot <= COLLINEAR * block[a * (size + 1)] {
                return None;
            }
            row[a] = pivot.max(f64::MIN_POSITIVE).sqrt();
            row[size] = solved / row[a];
        }
        Some(lower.chunks(size + 1).map(|row| row[size].powi(2)).sum())
    }

    /// Enters a predictor whose [`Self::gain`] is known to exist, or takes one out.
    pub fn flip(&mut self, predictor: usize) {
        let (problem, is_member) = (self.problem, self.holds(predictor));
        for column in problem.groups[predictor].clone() {
            if is_member {
                dispatch!(self.level, _ => self.remove(column));
            } else {
                problem.gram.with_column(column, |products| dispatch!(self.level, _ => self.add(column, products)));
            }
        }
    }

    /// Enters the predictor if the model keeps its full rank.
    pub fn try_enter(&mut self, predictor: usize) -> bool {
        self.gain(predictor).map(|_| self.flip(predictor)).is_some()
    }

    #[inline(always)]
    fn add(&mut self, column: usize, gram_column: &[f64]) {
        let (size, mut new) = (self.members.len(), std::mem::take(&mut self.spare));
        new.clear();
        new.push(self.problem.xy[column]);
        new.extend_from_slice(gram_column);
        new.resize(self.dual(size), 0.0);
        new.push(1.0);
        for row in &mut self.rows[..size] {
            row.push(0.0);
            add_scaled(&mut new, -row[FIRST_COLUMN + column], row);
        }
        let scale = 1.0 / self.squares[FIRST_COLUMN + column].max(f64::MIN_POSITIVE).sqrt();
        new.iter_mut().for_each(|entry| *entry *= scale);
        self.squares.push(0.0);
        self.products.push(0.0);
        self.account(&new, -1.0);
        self.places[column] = Some(size as u32);
        self.members.push(column);
        self.rows.resize_with(self.rows.len().max(size + 1), Vec::new);
        self.spare = std::mem::replace(&mut self.rows[size], new);
    }

    #[inline(always)]
    fn remove(&mut self, column: usize) {
        let member = self.places[column].take().expect("the column is a member") as usize;
        let (dual, mut dropped) = (self.dual(member), std::mem::take(&mut self.spare));
        let rows = &mut self.rows[..self.members.len()];
        let length = rows.iter().map(|row| row[dual].powi(2)).sum::<f64>().sqrt();
        let scale = (1.0 / length).copysign(rows[rows.len() - 1][dual]);
        dropped.clear();
        dropped.resize(self.squares.len(), 0.0);
        rows.iter().for_each(|row| add_scaled(&mut dropped, scale * row[dual], row));
        let (last, others) = rows.split_last_mut().expect("there is a member");
        let reach = -scale / (1.0 + scale * last[dual]);
        add_scaled(last, 1.0, &dropped);
        for row in others {
            let factor = reach * row[dual];
            add_scaled(row, factor, last);
            row.swap_remove(dual);
        }
        self.account(&dropped, 1.0);
        self.squares.swap_remove(dual);
        self.products.swap_remove(dual);
        self.members.swap_remove(member);
        self.members.get(member).inspect(|&&moved| self.places[moved] = Some(member as u32));
        self.spare = dropped;
    }

    #[inline(always)]
    fn account(&mut self, row: &[f64], sign: f64) {
        self.squares.iter_mut().zip(row).for_each(|(square, entry)| *square += sign * entry * entry);
        add_scaled(&mut self.products, sign * row[0], row);
    }
}
