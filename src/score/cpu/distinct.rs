//! Counts each distinct row once. Long tables of few columns are mostly repeats.
//!
//! A row's multiplicity is split into powers of two, and rows of one power share whole words, so
//! that a popcount needs only a shift.

use super::partition::WORD;
use crate::table::{Table, Variable};
use itertools::Itertools;
use rayon::prelude::*;
use std::ops::Range;

/// Below this many rows, sorting them costs more than it could save.
const FEWEST_ROWS: usize = 1000;

/// Each row of word `w` stands for 2^`shifts[w]` rows. Shifts never rise, and missing ones are 0.
#[derive(Default)]
pub struct Multiplicities {
    shifts: Vec<u8>,
}

impl Multiplicities {
    pub fn are_all_one(&self) -> bool {
        self.shifts.is_empty()
    }

    #[inline(always)]
    pub fn shift(&self, word: u32) -> u32 {
        self.shifts.get(word as usize).map_or(0, |&shift| shift.into())
    }

    /// The first of `rows` that share a multiplicity, and that multiplicity.
    #[inline]
    pub fn first_run(&self, rows: Range<usize>) -> (Range<usize>, u32) {
        let shift = self.shift((rows.start / WORD) as u32);
        let end =
            if shift == 0 { rows.end } else { WORD * self.shifts.partition_point(|&other| u32::from(other) >= shift) };
        (rows.start..end.min(rows.end), 1 << shift)
    }
}

/// A shorter table with the same counts, if that saves a third of the rows. Gaps and
/// interventions name rows by their place, so such tables stay as they are.
pub fn collapse(table: &Table) -> Option<(Table, Multiplicities)> {
    if table.rows() < FEWEST_ROWS || table.has_gaps() || table.vars().any(|var| !table.set_by_hand(var).is_empty()) {
        return None;
    }
    let most_rows = table.rows() * 2 / 3;
    let mut left = distinct_rows(table, most_rows)?;
    let (mut rows, mut shifts) = (Vec::new(), Vec::new());
    for shift in (0..=left.iter().map(|&(_, count)| count).max()?.ilog2()).rev() {
        // Rows that would not fill a word wait for a lower power, which they then take more than once.
        let copies = |count: u32| (count >> shift) as usize;
        let mut room = left.iter().map(|&(_, count)| copies(count)).sum::<usize>();
        if shift > 0 {
            room -= room % WORD;
            shifts.extend(std::iter::repeat_n(shift as u8, room / WORD));
        }
        for (row, count) in &mut left {
            let taken = copies(*count).min(room);
            rows.extend(std::iter::repeat_n(*row, taken));
            (*count, room) = (*count - ((taken as u32) << shift), room - taken);
        }
    }
    let variable = |var| {
        let codes = table.codes(var);
        let codes = rows.iter().map(|&row| codes[row as usize]).collect();
        Variable { levels: table.levels(var), codes, ..Variable::default() }
    };
    (rows.len() <= most_rows)
        .then(|| (Table::new(table.vars().into_par_iter().map(variable).collect()), Multiplicities { shifts }))
}

/// One row of each kind with its multiplicity, or `None` if there are more than `most` kinds.
/// They come sorted, which also puts the rows of a cell into fewer words.
fn distinct_rows(table: &Table, most: usize) -> Option<Vec<(u32, u32)>> {
    let mut keyed = (0..table.rows() as u32).map(|row| (0u64, row)).collect_vec();
    let (mut vars, mut kinds) = (table.vars().peekable(), 1);
    while vars.peek().is_some() {
        let mut keys = kinds as u64;
        let fits = |&var: &_| keys.checked_mul(table.levels(var) as u64).map(|more| keys = more).is_some();
        let columns = vars.peeking_take_while(fits).map(|var| (table.codes(var), table.levels(var) as u64));
        let columns = columns.collect_vec();
        keyed.par_iter_mut().for_each(|(key, row)| {
            *key = columns.iter().fold(*key, |key, (codes, levels)| key * levels + u64::from(codes[*row as usize]));
        });
        keyed.par_sort_unstable_by_key(|&(key, _)| key);
        kinds = 0;
        for kind in keyed.chunk_by_mut(|a, b| a.0 == b.0) {
            kind.iter_mut().for_each(|(key, _)| *key = kinds as u64);
            kinds += 1;
        }
        if kinds > most {
            return None;
        }
    }
    Some(keyed.chunk_by(|a, b| a.0 == b.0).map(|kind| (kind[0].1, kind.len() as u32)).collect())
}
