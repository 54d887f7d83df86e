//! Lays out one dispatch for the shaders, and reads its results. Mirrors shaders/common.wgsl.

use super::packed::Packed;
use crate::dag::Var;
use crate::error::{Error, Result};
use crate::score::terms::Terms;
use crate::score::{Fan, Score};
use crate::table::Table;
use bytemuck::{Pod, Zeroable};

const LOCAL_CELLS: u64 = 4032;
const RESULT_WORDS: usize = 5;
const NO_MASK: u32 = u32::MAX;

/// A sparse table has two slots of three words for each row; a dense one is used if smaller.
const SLOTS_PER_ROW: u64 = 2;
const WORDS_PER_SLOT: u64 = 3;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Job {
    pub rows: u32,
    pub shards: u32,
    pub batch: u32,
    pub fused: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Candidate {
    first_digit: u32,
    digit_count: u32,
    cells: u32,
    sparse: u32,
    table: u32,
    terms: u32,
    term_count: u32,
    result: u32,
    mask: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Digit {
    plane: u32,
    strides: [u32; 2],
}

/// The shape of one set's count table on the device.
#[derive(Clone, Copy)]
pub struct Shape {
    cells: u64,
    slots: u64,
    sparse: bool,
}

impl Shape {
    pub fn new(cells: u64, rows: usize) -> Self {
        let slots = SLOTS_PER_ROW * rows as u64;
        let sparse = cells > LOCAL_CELLS.max(slots * WORDS_PER_SLOT);
        Self { cells, slots: if sparse { slots } else { cells }, sparse }
    }

    pub fn words(&self) -> usize {
        (self.slots * if self.sparse { WORDS_PER_SLOT } else { 1 }) as usize
    }
}

#[derive(Default)]
pub struct Plan {
    pub candidates: Vec<Candidate>,
    pub digits: Vec<Digit>,
    pub table_words: usize,
    pub result_words: usize,
    /// Whether some table is too large for workgroup memory.
    pub has_large_table: bool,
    /// For each candidate, where its score goes, its number of cells and its number of rows.
    outputs: Vec<(usize, u64, usize)>,
}

impl Plan {
    pub fn clear(&mut self) {
        self.candidates.clear();
        self.digits.clear();
        self.outputs.clear();
        (self.table_words, self.result_words, self.has_large_table) = (0, 0, false);
    }

    pub fn push(
        &mut self,
        (fan, extra): (&Fan, Var),
        shape: Shape,
        output: usize,
        table: &Table,
        packed: &Packed,
        terms: &Terms,
    ) {
        let first_digit = self.digits.len();
        let mut spans = [1u64; 2];
        for var in fan.base.iter().chain([extra]) {
            let levels = table.levels(var) as u64;
            let word = usize::from(spans[0] * levels >= u64::from(u32::MAX));
            for (place, plane) in packed.planes(var, fan.rows).enumerate() {
                let mut strides = [0; 2];
                strides[word] = (spans[word] << (4 * place)) as u32;
                self.digits.push(Digit { plane, strides });
            }
            spans[word] *= levels;
        }
        let row = terms.row(shape.cells);
        self.candidates.push(Candidate {
            first_digit: first_digit as u32,
            digit_count: (self.digits.len() - first_digit) as u32,
            cells: shape.slots as u32,
            sparse: shape.sparse.into(),
            table: self.table_words as u32,
            terms: row.offset as u32,
            term_count: row.tabulated.len() as u32,
            result: self.result_words as u32,
            mask: packed.mask(fan.rows).unwrap_or(NO_MASK),
        });
        self.outputs.push((output, shape.cells, table.rows() - fan.rows.left_out(table).len()));
        self.table_words += shape.words();
        self.result_words += RESULT_WORDS + (table.rows() / row.tabulated.len()).min(shape.slots as usize);
        self.has_large_table |= shape.cells > LOCAL_CELLS;
    }

    /// Adds the counts that the shaders handed back, and checks that each saw every row.
    pub fn read(&self, words: &[u32], batch: u32, terms: &Terms, scores: &mut [Score]) -> Result<()> {
        for (candidate, &(output, cells, rows)) in self.candidates.iter().zip(&self.outputs) {
            let (&[low, high, counted, stamp, spilled], rest) = words[candidate.result as usize..]
                .split_first_chunk::<RESULT_WORDS>()
                .expect("the plan reserved a result");
            if stamp != batch || counted as usize != rows {
                return Err(Error::Device(format!(
                    "batch {batch} of {rows} rows came back as batch {stamp} of {counted} rows"
                )));
            }
            let large_counts = rest[..spilled as usize].iter().map(|&count| terms.row(cells).get(count));
            scores[output] = (u64::from(high) << 32 | u64::from(low)) as Score + large_counts.sum::<Score>();
        }
        Ok(())
    }
}
