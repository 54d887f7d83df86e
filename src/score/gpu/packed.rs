//! The table on the device: four-bit planes by column, in pieces that each fit one binding.

use crate::dag::Var;
use crate::gpu::Gpu;
use crate::table::{Code, Table};
use rayon::prelude::*;
use std::ops::Range;
use wgpu::util::DeviceExt;

pub const ROWS_PER_WORD: usize = 8;

pub struct Piece {
    pub rows: usize,
    pub data: wgpu::Buffer,
}

pub struct Packed {
    /// Where each column's planes start, and where the last one's end.
    first_plane: Vec<u32>,
    pub pieces: Vec<Piece>,
}

impl Packed {
    pub fn upload(gpu: &Gpu, table: &Table, binding_words: usize) -> Self {
        let mut planes: Vec<(Var, u32)> = Vec::new();
        let mut first_plane = vec![0];
        for var in table.vars() {
            let bits = (table.levels(var) - 1).max(1).ilog2() + 1;
            planes.extend((0..bits).step_by(4).map(|shift| (var, shift)));
            first_plane.push(planes.len() as u32);
        }
        let piece_rows = (binding_words / planes.len()).max(1) * ROWS_PER_WORD;
        let upload_piece = |start: usize| {
            let rows = piece_rows.min(table.rows() - start);
            let words = rows.div_ceil(ROWS_PER_WORD);
            let mut packed = vec![0u32; words * planes.len()];
            packed.par_chunks_mut(words).zip(&planes).for_each(|(plane, &(var, shift))| {
                pack(&table.codes(var)[start..start + rows], shift, plane);
            });
            let contents = bytemuck::cast_slice(&packed);
            let descriptor =
                wgpu::util::BufferInitDescriptor { label: None, contents, usage: wgpu::BufferUsages::STORAGE };
            Piece { rows, data: gpu.device.create_buffer_init(&descriptor) }
        };
        Self { first_plane, pieces: (0..table.rows()).step_by(piece_rows).map(upload_piece).collect() }
    }

    /// A column's planes, least significant first.
    pub fn planes(&self, var: Var) -> Range<u32> {
        self.first_plane[usize::from(var)]..self.first_plane[usize::from(var) + 1]
    }
}

fn pack(codes: &[Code], shift: u32, plane: &mut [u32]) {
    for (word, codes) in plane.iter_mut().zip(codes.chunks(ROWS_PER_WORD)) {
        *word = codes.iter().rev().fold(0, |word, &code| word << 4 | u32::from(code) >> shift & 15);
    }
}
