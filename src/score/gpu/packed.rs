//! The table on the device: four-bit planes by column, in pieces that each fit one binding.

use crate::dag::Var;
use crate::gpu::Gpu;
use crate::score::Rows;
use crate::table::{Cells, Code, Table};
use hashbrown::HashMap;
use rayon::prelude::*;
use std::ops::Range;
use wgpu::util::DeviceExt;

pub const ROWS_PER_WORD: usize = 8;

pub struct Piece {
    pub rows: usize,
    pub data: wgpu::Buffer,
}

pub struct Packed {
    /// The planes of each column, and of each completion of each column with gaps.
    columns: Vec<Range<u32>>,
    completed: HashMap<(u16, Var), Range<u32>>,
    /// For each variable that experiments set, a plane that is 1 in those rows.
    masks: HashMap<Var, u32>,
    pub pieces: Vec<Piece>,
}

enum Plane<'a> {
    /// Four bits of each code, from this shift.
    Digit(&'a [Code], u32),
    Mask(&'a [u32]),
}

impl Packed {
    pub fn upload<'a>(gpu: &Gpu, table: &'a Table, completions: &'a [Cells], binding_words: usize) -> Self {
        let mut planes = Vec::new();
        let mut add_column = |cells: &'a Cells, var: Var| {
            let (first, bits) = (planes.len() as u32, (table.levels(var) - 1).max(1).ilog2() + 1);
            planes.extend((0..bits).step_by(4).map(|shift| Plane::Digit(cells.codes(var), shift)));
            first..planes.len() as u32
        };
        let columns = table.vars().map(|var| add_column(table.values(), var)).collect();
        let with_gaps = itertools::iproduct!((0..).zip(completions), table.with_gaps());
        let completed =
            with_gaps.map(|((completion, cells), &var)| ((completion, var), add_column(cells, var))).collect();
        let mut masks = HashMap::new();
        for var in table.vars().filter(|&var| !table.set_by_hand(var).is_empty()) {
            masks.insert(var, planes.len() as u32);
            planes.push(Plane::Mask(table.set_by_hand(var)));
        }
        let piece_rows = (binding_words / planes.len()).max(1) * ROWS_PER_WORD;
        let upload_piece = |start: usize| {
            let rows = piece_rows.min(table.rows() - start);
            let words = rows.div_ceil(ROWS_PER_WORD);
            let mut packed = vec![0u32; words * planes.len()];
            packed.par_chunks_mut(words).zip(&planes).for_each(|(words, plane)| plane.pack(start..start + rows, words));
            let contents = bytemuck::cast_slice(&packed);
            let descriptor =
                wgpu::util::BufferInitDescriptor { label: None, contents, usage: wgpu::BufferUsages::STORAGE };
            Piece { rows, data: gpu.device.create_buffer_init(&descriptor) }
        };
        Self { columns, completed, masks, pieces: (0..table.rows()).step_by(piece_rows).map(upload_piece).collect() }
    }

    /// A column's planes, least significant first.
    pub fn planes(&self, var: Var, rows: Rows) -> Range<u32> {
        let completed = rows.completion.and_then(|completion| self.completed.get(&(completion, var)));
        completed.unwrap_or(&self.columns[usize::from(var)]).clone()
    }

    pub fn mask(&self, rows: Rows) -> Option<u32> {
        rows.of_child.map(|child| self.masks[&child])
    }
}

impl Plane<'_> {
    fn pack(&self, rows: Range<usize>, words: &mut [u32]) {
        match *self {
            Self::Digit(codes, shift) => {
                for (word, codes) in words.iter_mut().zip(codes[rows].chunks(ROWS_PER_WORD)) {
                    *word = codes.iter().rev().fold(0, |word, &code| word << 4 | u32::from(code) >> shift & 15);
                }
            }
            Self::Mask(marked) => {
                for row in marked.iter().map(|&row| row as usize).filter(|row| rows.contains(row)) {
                    words[(row - rows.start) / ROWS_PER_WORD] |= 1 << (4 * (row % ROWS_PER_WORD));
                }
            }
        }
    }
}
