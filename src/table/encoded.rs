//! The table as the scorers and samplers see it.

use super::moments::{MOST_PRODUCTS, Moments};
use super::shard::Shard;
use super::{MOST_COLUMNS, MOST_LEVELS, MOST_ROWS};
use crate::dag::{Var, VarSet};
use crate::grid::Team;
use bytemuck::cast_slice;
use std::ops::Range;
use std::sync::Arc;

/// A level's position in its column.
pub type Code = u16;

/// One column on its way into a table. It has either `codes` or `reals`.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Variable {
    pub name: String,
    /// 1 for a continuous variable, which so adds no cells to a count table.
    pub levels: usize,
    pub codes: Vec<Code>,
    pub reals: Vec<f64>,
    /// The rows whose value is only a first guess, ascending.
    pub gaps: Vec<u32>,
    /// The rows where an experiment set the value, ascending.
    pub set_by_hand: Vec<u32>,
}

/// A value for every cell. Clones share each column until one of them changes it.
#[derive(Clone, Debug)]
pub struct Cells {
    codes: Vec<Arc<Vec<Code>>>,
    reals: Vec<Arc<Vec<f64>>>,
}

impl Cells {
    #[inline]
    pub fn codes(&self, var: Var) -> &[Code] {
        &self.codes[usize::from(var)]
    }

    #[inline]
    pub fn reals(&self, var: Var) -> &[f64] {
        &self.reals[usize::from(var)]
    }

    pub fn codes_mut(&mut self, var: Var) -> &mut [Code] {
        Arc::make_mut(&mut self.codes[usize::from(var)]).as_mut_slice()
    }

    pub fn reals_mut(&mut self, var: Var) -> &mut [f64] {
        Arc::make_mut(&mut self.reals[usize::from(var)]).as_mut_slice()
    }
}

/// The values in a table's gaps, column by column.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Guesses {
    codes: Vec<Code>,
    reals: Vec<f64>,
}

/// The columns that are modelled: all categorical, or all continuous.
#[derive(Clone)]
pub struct Table {
    /// Their values have moved to `cells`.
    variables: Arc<[Variable]>,
    levels: Vec<u16>,
    is_continuous: bool,
    cells: Cells,
    first_guesses: Cells,
    moments: Arc<Moments>,
    with_gaps: Vec<Var>,
    shard: Shard,
}

/// Equal for equal names, values, gaps and interventions, whatever file they came from.
#[derive(Default)]
pub(super) struct Fingerprint(xxhash_rust::xxh3::Xxh3);

impl Fingerprint {
    pub fn add(&mut self, variable: &Variable, codes: &[Code], reals: &[f64]) {
        let Variable { name, gaps, set_by_hand, .. } = variable;
        for part in [name.as_bytes(), cast_slice(codes), cast_slice(reals), cast_slice(gaps), cast_slice(set_by_hand)] {
            self.0.update(&(part.len() as u64).to_le_bytes());
            self.0.update(part);
        }
    }

    pub fn finish(self) -> u64 {
        self.0.digest()
    }
}

impl Table {
    /// # Panics
    /// If there are no variables, or they differ in length or kind, or something is out of range.
    pub fn new(variables: Vec<Variable>) -> Self {
        let lengths = |variable: &Variable| (variable.codes.len(), variable.reals.len());
        let rows = variables[0].codes.len() + variables[0].reals.len();
        assert!(variables.len() <= MOST_COLUMNS && (1..=MOST_ROWS).contains(&rows));
        for variable in &variables {
            assert!(lengths(variable) == lengths(&variables[0]) && variable.levels <= MOST_LEVELS);
            assert!(usize::from(variable.codes.iter().copied().fold(0, Code::max)) < variable.levels);
        }
        let is_continuous = !variables[0].reals.is_empty();
        let shard = Shard::whole(rows);
        Self::of_shard(variables, is_continuous, None, shard)
    }

    pub(super) fn of_shard(
        mut variables: Vec<Variable>,
        is_continuous: bool,
        known: Option<Moments>,
        shard: Shard,
    ) -> Self {
        let unknown =
            Moments::unknown(if is_continuous && known.is_none() { variables.len() } else { 0 }, MOST_PRODUCTS);
        let take = |variable: &mut Variable| {
            (std::mem::take(&mut variable.codes).into(), std::mem::take(&mut variable.reals).into())
        };
        let (codes, reals) = variables.iter_mut().map(take).unzip();
        let cells = Cells { codes, reals };
        Self {
            levels: variables.iter().map(|variable| variable.levels as u16).collect(),
            with_gaps: (0..)
                .zip(&variables)
                .filter(|(_, variable)| !variable.gaps.is_empty())
                .map(|(var, _)| var)
                .collect(),
            variables: variables.into(),
            first_guesses: cells.clone(),
            moments: known.unwrap_or(unknown).into(),
            is_continuous,
            cells,
            shard,
        }
    }

    /// The rows that this rank counts, as a table of their own, unless there are none.
    pub fn counted_part(&self) -> Option<Self> {
        let rows = Some(self.counted_rows()).filter(|&rows| rows > 0)?;
        if rows == self.codes(0).len() {
            let shard = Shard::whole(rows);
            return Some(Self { shard, ..self.clone() });
        }
        let head = |var: Var| Variable {
            levels: self.levels(var),
            codes: self.codes(var)[..rows].into(),
            ..Variable::default()
        };
        Some(Self::new(self.vars().map(head).collect()))
    }

    /// The same table with other guesses in its gaps.
    #[must_use]
    pub fn completed_by(&self, cells: Cells) -> Self {
        Self { cells, ..self.clone() }
    }

    fn gap_cells(&self) -> impl Iterator<Item = (Var, usize)> {
        self.with_gaps.iter().flat_map(|&var| self.gaps(var).iter().map(move |&row| (var, row as usize)))
    }

    pub fn guesses_in(&self, cells: &Cells) -> Guesses {
        Guesses {
            codes: self.gap_cells().filter_map(|(var, row)| cells.codes(var).get(row).copied()).collect(),
            reals: self.gap_cells().filter_map(|(var, row)| cells.reals(var).get(row).copied()).collect(),
        }
    }

    /// Whether stored guesses are one possible value for each gap.
    pub fn can_hold(&self, Guesses { codes, reals }: &Guesses) -> bool {
        let lengths = if self.is_continuous { (0, self.gap_count()) } else { (self.gap_count(), 0) };
        (codes.len(), reals.len()) == lengths
            && self.gap_cells().zip(codes).all(|((var, _), &code)| usize::from(code) < self.levels(var))
            && reals.iter().all(|real| real.abs() < 1e6)
    }

    pub fn cells_with(&self, guesses: &Guesses) -> Cells {
        let mut cells = self.cells.clone();
        self.gap_cells().zip(&guesses.codes).for_each(|((var, row), &code)| cells.codes_mut(var)[row] = code);
        self.gap_cells().zip(&guesses.reals).for_each(|((var, row), &real)| cells.reals_mut(var)[row] = real);
        cells
    }

    pub fn fingerprint(&self) -> u64 {
        self.shard.fingerprint.unwrap_or_else(|| {
            let mut hash = Fingerprint::default();
            self.vars()
                .zip(&*self.variables)
                .for_each(|(var, own)| hash.add(own, self.codes(var), self.cells.reals(var)));
            hash.finish()
        })
    }

    pub fn names(&self) -> Vec<&str> {
        self.vars().map(|var| self.name(var)).collect()
    }

    /// Of all the shards together.
    pub fn rows(&self) -> usize {
        self.shard.all_rows
    }

    /// This rank counts so many of the rows that it holds, from the first.
    pub fn counted_rows(&self) -> usize {
        self.shard.counted_rows
    }

    /// The ranks that hold the other rows.
    pub fn shards(&self) -> &Team {
        &self.shard.team
    }

    pub(super) fn first_guesses(&self) -> &Cells {
        &self.first_guesses
    }

    /// With the first guesses in the gaps.
    pub fn moments(&self) -> &Moments {
        &self.moments
    }

    pub fn variables(&self) -> usize {
        self.variables.len()
    }

    pub fn vars(&self) -> Range<Var> {
        0..self.variables.len() as Var
    }

    pub fn is_continuous(&self) -> bool {
        self.is_continuous
    }

    pub fn name(&self, var: Var) -> &str {
        &self.variables[usize::from(var)].name
    }

    #[inline]
    pub fn levels(&self, var: Var) -> usize {
        self.levels[usize::from(var)].into()
    }

    pub fn values(&self) -> &Cells {
        &self.cells
    }

    pub fn codes(&self, var: Var) -> &[Code] {
        self.cells.codes(var)
    }

    #[inline]
    pub fn gaps(&self, var: Var) -> &[u32] {
        &self.variables[usize::from(var)].gaps
    }

    pub fn gap_count(&self) -> usize {
        self.variables.iter().map(|variable| variable.gaps.len()).sum()
    }

    pub fn with_gaps(&self) -> &[Var] {
        &self.with_gaps
    }

    #[inline]
    pub fn has_gaps(&self) -> bool {
        !self.with_gaps.is_empty()
    }

    #[inline]
    pub fn set_by_hand(&self, var: Var) -> &[u32] {
        &self.variables[usize::from(var)].set_by_hand
    }

    /// The size of a set's count table.
    #[inline]
    pub fn cells(&self, set: &VarSet) -> u64 {
        set.iter().fold(1, |cells, var| cells.saturating_mul(self.levels(var) as u64))
    }
}

#[cfg(test)]
impl Variable {
    /// Each column copies the one before it with probability `copying`, and is otherwise uniform.
    pub fn random(levels: &[usize], rows: usize, copying: f64, seed: u64) -> Vec<Self> {
        use rand::RngExt;
        let mut rng = crate::mcmc::stream(seed, 0);
        let mut codes = vec![0; rows];
        let variable = |(index, &levels): (usize, &usize)| {
            for code in &mut codes {
                let copies = index > 0 && rng.random_bool(copying);
                *code = if copies { *code % levels as Code } else { rng.random_range(0..levels as Code) };
            }
            Self { name: format!("v{index}"), levels, codes: codes.clone(), ..Self::default() }
        };
        levels.iter().enumerate().map(variable).collect()
    }

    /// Each column is `slope` times the one before it, plus noise.
    pub fn random_reals(variables: usize, rows: usize, slope: f64, seed: u64) -> Vec<Self> {
        use rand::RngExt;
        let mut rng = crate::mcmc::stream(seed, 0);
        let mut reals = vec![0.0; rows];
        let variable = |index: usize| {
            reals.iter_mut().for_each(|real| *real = slope * *real + rng.random_range(-1.5..1.5));
            Self { name: format!("v{index}"), levels: 1, reals: reals.clone(), ..Self::default() }
        };
        (0..variables).map(variable).collect()
    }
}

#[cfg(test)]
impl Table {
    pub fn random(levels: &[usize], rows: usize, copying: f64, seed: u64) -> Arc<Self> {
        Self::new(Variable::random(levels, rows, copying, seed)).into()
    }
}
