//! The scorer that runs the shaders on an N×P grid: N candidates by P row shards.

mod packed;
mod plan;

use super::terms::Terms;
use super::{Fan, MAX_CELLS, Score, Scorer, Statistic, Usage, set_count};
use crate::error::{Error, Result};
use crate::gpu::{BINDING_WORDS, Gpu, GrowingBuffer, MOST_WORKGROUPS, Readback};
use crate::table::{Cells, Table};
use packed::Packed;
use plan::{Job, Plan, Shape};
use std::sync::Arc;
use wgpu::BufferUsages;

pub(super) const COUNT_SHADER: &str =
    concat!(include_str!("../../../shaders/common.wgsl"), include_str!("../../../shaders/count.wgsl"));
pub(super) const SCORE_SHADER: &str =
    concat!(include_str!("../../../shaders/common.wgsl"), include_str!("../../../shaders/score.wgsl"));

/// Rows × sets in one dispatch, far below the two seconds after which Windows resets a GPU.
const MOST_WORK: usize = 1 << 30;

/// Lavapipe ends an invocation's loops after 65,535 turns in all; these keep well below that.
const MOST_SHARD_ROWS: usize = 1 << 18;
const MOST_TABLE_WORDS: usize = 15 << 20;

/// Small batches are cut into shards until there are this many workgroups, of enough rows each.
const WORKGROUPS_TO_FILL_A_CARD: usize = 2048;
const FEWEST_SHARD_ROWS: usize = 1 << 14;

/// One dispatch and its buffers. With two, the host lays out one while the device runs the other.
struct Slot {
    plan: Plan,
    /// The batch number, while the device has it.
    running: Option<u32>,
    /// One for each piece of the data.
    jobs: Vec<GrowingBuffer>,
    candidates: GrowingBuffer,
    digits: GrowingBuffer,
    tables: GrowingBuffer,
    results: GrowingBuffer,
    readback: Readback,
}

impl Slot {
    fn new(gpu: &Gpu) -> Self {
        let storage = || GrowingBuffer::new(gpu, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        Self {
            plan: Plan::default(),
            running: None,
            jobs: Vec::new(),
            candidates: storage(),
            digits: storage(),
            tables: storage(),
            results: storage(),
            readback: Readback::new(gpu),
        }
    }
}

pub struct GpuScorer {
    gpu: Gpu,
    table: Arc<Table>,
    packed: Packed,
    binding_words: usize,
    /// Waiting to be uploaded with the next batch.
    new_completions: Option<Vec<Cells>>,
    shards: Option<usize>,
    count: wgpu::ComputePipeline,
    score: wgpu::ComputePipeline,
    terms: Terms,
    device_terms: GrowingBuffer,
    /// The generation and the number of the terms that the device holds.
    uploaded_terms: (u64, usize),
    /// The first is being laid out.
    slots: [Slot; 2],
    sets: u64,
    dispatches: u64,
}

impl GpuScorer {
    pub fn new(gpu: Gpu, table: Arc<Table>, shards: Option<usize>) -> Result<Self> {
        Self::with_binding_words(gpu, table, shards, BINDING_WORDS)
    }

    pub(super) fn with_binding_words(
        gpu: Gpu,
        table: Arc<Table>,
        shards: Option<usize>,
        binding_words: usize,
    ) -> Result<Self> {
        gpu.guard(|| {
            let packed = Packed::upload(&gpu, &table, &[], binding_words);
            Ok(Self {
                count: gpu.pipeline(COUNT_SHADER, "count"),
                score: gpu.pipeline(SCORE_SHADER, "score"),
                terms: Terms::new(&table),
                device_terms: GrowingBuffer::new(&gpu, BufferUsages::STORAGE),
                uploaded_terms: (0, 0),
                slots: std::array::from_fn(|_| Slot::new(&gpu)),
                sets: 0,
                dispatches: 0,
                gpu: gpu.clone(),
                table,
                packed,
                binding_words,
                new_completions: None,
                shards,
            })
        })
    }

    fn upload_terms(&mut self) {
        let values = self.terms.values();
        let replaced = self.device_terms.reserve(&self.gpu, size_of_val(values));
        let (generation, held) = self.uploaded_terms;
        let from = if replaced || generation != self.terms.generation() { 0 } else { held };
        if from < values.len() {
            let offset = size_of_val(&values[..from]) as u64;
            self.gpu.queue.write_buffer(&self.device_terms.buffer, offset, bytemuck::cast_slice(&values[from..]));
        }
        self.uploaded_terms = (self.terms.generation(), values.len());
    }

    fn score_fans(&mut self, fans: &[Fan]) -> Result<Vec<Score>> {
        self.upload_terms();
        if let Some(completions) = self.new_completions.take() {
            self.packed = Packed::upload(&self.gpu, &self.table, &completions, self.binding_words);
        }
        let rows = self.table.rows();
        let most_candidates = (MOST_WORK / rows).clamp(1, MOST_WORKGROUPS);
        let mut scores = vec![0; set_count(fans)];
        let sets = fans.iter().flat_map(|fan| fan.extras.clone().map(move |extra| (fan, extra)));
        for (output, (fan, extra)) in sets.enumerate() {
            let cells = self.table.cells(&fan.base).saturating_mul(self.table.levels(extra) as u64);
            if cells > MAX_CELLS {
                continue;
            }
            let shape = Shape::new(cells, rows);
            if shape.words() > MOST_TABLE_WORDS {
                return Err(Error::Device(format!("a count table of {cells} cells does not fit in one buffer")));
            }
            let plan = &self.slots[0].plan;
            if plan.candidates.len() == most_candidates || plan.table_words + shape.words() > BINDING_WORDS {
                self.rotate(&mut scores)?;
            }
            self.slots[0].plan.push((fan, extra), shape, output, &self.table, &self.packed, &self.terms);
        }
        self.rotate(&mut scores)?;
        self.rotate(&mut scores)?;
        self.sets += scores.len() as u64;
        Ok(scores)
    }

    /// Starts the dispatch that was laid out, then collects the one before it.
    fn rotate(&mut self, scores: &mut [Score]) -> Result<()> {
        if !self.slots[0].plan.candidates.is_empty() {
            self.submit();
        }
        self.slots.swap(0, 1);
        let Slot { plan, running, readback, .. } = &mut self.slots[0];
        if let Some(batch) = running.take() {
            readback.read(&self.gpu, |words| plan.read(words, batch, &self.terms, scores))??;
        }
        plan.clear();
        Ok(())
    }

    fn submit(&mut self) {
        self.dispatches += 1;
        let (gpu, batch) = (&self.gpu, self.dispatches as u32);
        let Slot { plan, running, jobs, candidates, digits, tables, results, readback } = &mut self.slots[0];
        let piece_rows = self.packed.pieces[0].rows;
        let to_fill_a_card = (WORKGROUPS_TO_FILL_A_CARD / plan.candidates.len()).min(piece_rows / FEWEST_SHARD_ROWS);
        let shards =
            self.shards.unwrap_or(to_fill_a_card).clamp(piece_rows.div_ceil(MOST_SHARD_ROWS), MOST_WORKGROUPS) as u32;
        let fused = shards == 1 && self.packed.pieces.len() == 1;
        let needs_tables = !fused || plan.has_large_table;

        jobs.resize_with(self.packed.pieces.len(), || GrowingBuffer::new(gpu, BufferUsages::UNIFORM));
        candidates.upload(gpu, &plan.candidates);
        digits.upload(gpu, &plan.digits);
        results.reserve(gpu, 4 * plan.result_words);
        let mut encoder = gpu.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        if needs_tables {
            tables.reserve(gpu, 4 * plan.table_words);
            encoder.clear_buffer(&tables.buffer, 0, Some(4 * plan.table_words as u64));
        }
        let shared = [&candidates.buffer, &tables.buffer, &self.device_terms.buffer, &results.buffer];
        let width = plan.candidates.len() as u32;
        for (piece, job) in self.packed.pieces.iter().zip(jobs.iter_mut()) {
            job.upload(gpu, &[Job { rows: piece.rows as u32, shards, batch, fused: fused.into() }]);
            let buffers = [&[&job.buffer][..], &shared, &[&digits.buffer, &piece.data]].concat();
            gpu.dispatch(&mut encoder, &self.count, &buffers, [width, shards]);
        }
        if needs_tables {
            gpu.dispatch(&mut encoder, &self.score, &[&[&jobs[0].buffer][..], &shared].concat(), [width, 1]);
        }
        readback.submit(gpu, encoder, &results.buffer, plan.result_words);
        *running = Some(batch);
    }
}

impl Scorer for GpuScorer {
    fn score(&mut self, statistic: Statistic, fans: &[Fan]) -> Result<Vec<Score>> {
        self.terms.prepare(&self.table, statistic, fans);
        self.gpu.clone().guard(|| self.score_fans(fans))
    }

    fn set_completions(&mut self, completions: &[Cells]) {
        self.new_completions = Some(completions.into());
    }

    fn usage(&self) -> Usage {
        Usage {
            gpu_sets: self.sets,
            gpu_dispatches: self.dispatches,
            adapter: Some(self.gpu.name.clone()),
            ..Usage::default()
        }
    }
}
