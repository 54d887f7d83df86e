//! The least-squares fit of one model, kept so that any one predictor's entry or exit is priced at once.
//!
//! Row i holds the products of the i-th vector of an orthonormal basis of the model's columns with
//! y, with every column, and with the dual of every column in the model. Entry adds a row. Exit
//! reflects the rows so that the last is the dual's direction, and drops it. Both are stable however
//! nearly collinear the columns are.

use super::problem::Problem;
use crate::mcmc::Stream;
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rand::RngExt;
use rand_distr::StandardNormal;
use smallvec::SmallVec;

use std::ops::{Deref, DerefMut};

/// A column with less than this share of its variance outside the model adds nothing to its rank.
const COLLINEAR: f64 = 1e-10;

/// In a row: y, then the columns, then the duals.
const FIRST_COLUMN: usize = 1;

const LANES: usize = 16;

/// Rows are whole chunks, so that their short loops have no ends to tidy. Unused places hold 0.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(128))]
struct Chunk([f64; LANES]);

#[derive(Default)]
struct Row(Vec<Chunk>);

impl Deref for Row {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Row {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

impl Chunk {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> [f64x8<S>; 2] {
        let (halves, _) = self.0.as_chunks();
        [f64x8::load_array_ref(simd, &halves[0]), f64x8::load_array_ref(simd, &halves[1])]
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, [first, second]: [f64x8<S>; 2]) {
        let (halves, _) = self.0.as_chunks_mut();
        first.store_array(&mut halves[0]);
        second.store_array(&mut halves[1]);
    }
}

#[inline(always)]
fn plus_scaled<S: Simd>(sum: [f64x8<S>; 2], factor: f64, terms: [f64x8<S>; 2]) -> [f64x8<S>; 2] {
    [terms[0] * factor + sum[0], terms[1] * factor + sum[1]]
}

impl Row {
    #[inline(always)]
    fn add_scaled<S: Simd>(&mut self, simd: S, factor: f64, other: &Self) {
        for (sum, chunk) in self.0.iter_mut().zip(&other.0) {
            sum.store(plus_scaled(sum.load(simd), factor, chunk.load(simd)));
        }
    }

    /// Adds every row, times its entry at `place` and `scale`.
    #[inline(always)]
    fn add_rows<S: Simd>(&mut self, simd: S, scale: f64, place: usize, rows: &[Self]) {
        let (fours, rest) = rows.as_chunks::<4>();
        for [a, b, c, d] in fours {
            let factors = [scale * a[place], scale * b[place], scale * c[place], scale * d[place]];
            for (sum, a, b, c, d) in itertools::izip!(&mut self.0, &a.0, &b.0, &c.0, &d.0) {
                let half = plus_scaled(plus_scaled(sum.load(simd), factors[0], a.load(simd)), factors[1], b.load(simd));
                sum.store(plus_scaled(plus_scaled(half, factors[2], c.load(simd)), factors[3], d.load(simd)));
            }
        }
        for row in rest {
            self.add_scaled(simd, scale * row[place], row);
        }
    }
}

pub struct Fit<'a> {
    problem: &'a Problem<'a>,
    level: Level,
    /// The first `members.len()` are in use.
    rows: Vec<Row>,
    /// The columns in the model.
    members: Vec<usize>,
    /// For each place of a row: its square, and its product with y, less what the basis explains.
    squares: Row,
    products: Row,
    /// The place of each column's dual, if it is a member.
    duals: Vec<Option<u32>>,
    /// The places that no dual has.
    vacant: Vec<u32>,
    spare: Row,
}

impl<'a> Fit<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let (rows, members, squares, products, vacant, spare) = Default::default();
        let duals = vec![None; problem.columns()];
        let mut fit = Self { problem, level: Level::new(), rows, members, squares, products, duals, vacant, spare };
        fit.clear();
        fit
    }

    pub fn clear(&mut self) {
        let (problem, used) = (self.problem, FIRST_COLUMN + self.duals.len());
        self.members.drain(..).for_each(|column| self.duals[column] = None);
        self.squares.0.clear();
        self.products.0.clear();
        self.resize(used.div_ceil(LANES));
        self.vacant.splice(.., (used as u32..self.squares.len() as u32).rev());
        let diagonals =
            problem.groups.iter().zip(&problem.blocks).flat_map(|(group, block)| block.iter().step_by(group.len() + 1));
        self.squares
            .iter_mut()
            .zip([&problem.yy].into_iter().chain(diagonals))
            .for_each(|(square, entry)| *square = *entry);
        self.products[0] = problem.yy;
        self.products[FIRST_COLUMN..used].copy_from_slice(&problem.xy);
    }

    fn resize(&mut self, chunks: usize) {
        let rows = self.rows.iter_mut().chain([&mut self.squares, &mut self.products, &mut self.spare]);
        rows.for_each(|row| row.0.resize(chunks, Chunk::default()));
    }

    /// The columns in the model.
    pub fn members(&self) -> &[usize] {
        &self.members
    }

    #[inline]
    pub fn holds(&self, predictor: usize) -> bool {
        self.duals[self.problem.groups[predictor].start].is_some()
    }

    /// The residual sum of squares.
    #[inline]
    pub fn unexplained(&self) -> f64 {
        self.squares[0].max(0.0)
    }

    /// That of a member's dual, or of any other column itself.
    #[inline]
    fn place(&self, column: usize) -> usize {
        self.duals[column].map_or(FIRST_COLUMN + column, |place| place as usize)
    }

    /// Each member's column, least-squares coefficient and entry on the diagonal of (X′X)⁻¹.
    pub fn estimates(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        self.members
            .iter()
            .map(|&column| (column, -self.products[self.place(column)], -self.squares[self.place(column)]))
    }

    /// A normal vector over the members, with covariance (X′X)⁻¹.
    pub fn noise(&self, rng: &mut Stream) -> impl Iterator<Item = f64> + use<'_> {
        let deviates: Vec<f64> = self.members.iter().map(|_| rng.sample(StandardNormal)).collect();
        let places = self.members.iter().map(|&column| self.place(column));
        places.map(move |place| self.rows.iter().zip(&deviates).map(|(row, deviate)| deviate * row[place]).sum())
    }

    /// What the predictor explains beyond the other members. `None` if its entry would leave the model short of full rank.
    #[inline]
    pub fn gain(&self, predictor: usize) -> Option<f64> {
        let (group, block) = (&self.problem.groups[predictor], &self.problem.blocks[predictor]);
        let (first, is_member) = (self.place(group.start), self.holds(predictor));
        if group.len() == 1 {
            let square = self.squares[first];
            return (is_member || square > COLLINEAR * block[0]).then(|| self.products[first].powi(2) / square.abs());
        }
        let (size, places) =
            (group.len(), group.clone().map(|column| self.place(column)).collect::<SmallVec<[usize; 8]>>());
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
                dispatch!(self.level, simd => self.remove(simd,column));
            } else {
                problem
                    .gram
                    .with_column(column, |products| dispatch!(self.level, simd => self.add(simd,column, products)));
            }
        }
    }

    /// Enters the predictor if the model keeps its full rank.
    pub fn try_enter(&mut self, predictor: usize) -> bool {
        self.gain(predictor).map(|_| self.flip(predictor)).is_some()
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, column: usize, gram_column: &[f64]) {
        if self.vacant.is_empty() {
            self.vacant.extend((self.squares.len()..self.squares.len() + LANES).rev().map(|place| place as u32));
            self.resize(self.squares.0.len() + 1);
        }
        let (size, dual) = (self.members.len(), self.vacant.pop().expect("a chunk was added"));
        let (mut new, scale) =
            (std::mem::take(&mut self.spare), 1.0 / self.squares[FIRST_COLUMN + column].max(f64::MIN_POSITIVE).sqrt());
        new.fill(0.0);
        new[FIRST_COLUMN..].iter_mut().zip(gram_column).for_each(|(entry, product)| *entry = scale * product);
        (new[0], new[dual as usize]) = (scale * self.problem.xy[column], scale);
        new.add_rows(simd, -scale, FIRST_COLUMN + column, &self.rows[..size]);
        self.account(simd, &new, -1.0);
        self.duals[column] = Some(dual);
        self.members.push(column);
        self.rows.resize_with(self.rows.len().max(size + 1), || Row(new.0.clone()));
        self.spare = std::mem::replace(&mut self.rows[size], new);
    }

    #[inline(always)]
    fn remove<S: Simd>(&mut self, simd: S, column: usize) {
        let (dual, mut dropped) = (self.place(column), std::mem::take(&mut self.spare));
        let rows = &mut self.rows[..self.members.len()];
        let length = rows.iter().fold(0.0, |sum: f64, row| sum + row[dual].powi(2)).sqrt();
        let scale = (1.0 / length).copysign(rows[rows.len() - 1][dual]);
        dropped.fill(0.0);
        dropped.add_rows(simd, scale, dual, rows);
        let (last, others) = rows.split_last_mut().expect("there is a member");
        let reach = -scale / (1.0 + scale * last[dual]);
        last.add_scaled(simd, 1.0, &dropped);
        for row in others {
            row.add_scaled(simd, reach * row[dual], last);
        }
        self.account(simd, &dropped, 1.0);
        (self.squares[dual], self.products[dual], self.spare) = (0.0, 0.0, dropped);
        self.vacant.extend(self.duals[column].take());
        self.members.swap_remove(self.members.iter().rposition(|&member| member == column).expect("it is a member"));
    }

    #[inline(always)]
    fn account<S: Simd>(&mut self, simd: S, row: &Row, sign: f64) {
        for (squares, chunk) in self.squares.0.iter_mut().zip(&row.0) {
            let [first, second] = chunk.load(simd);
            squares.store(plus_scaled(squares.load(simd), sign, [first * first, second * second]));
        }
        self.products.add_scaled(simd, sign * row[0], row);
    }
}
