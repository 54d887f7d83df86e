//! Runs the shader on a grid of shards by chains, and adds up the shards.

use super::{BLOCK_ROWS, Likelihood, Point, Rows, add_to, outputs};
use crate::error::{Error, Result};
use crate::gpu::{BINDING_WORDS, Gpu, GrowingBuffer, MOST_WORKGROUPS, Readback};
use wgpu::BufferUsages;

pub const SHADER: &str = include_str!("../../../shaders/logistic.wgsl");

const THREADS: usize = 64;

/// Lavapipe ends an invocation's loops after 65,535 turns in all, and f32 sums should stay short.
const MOST_TURNS: usize = 50_000;
const MOST_STRIPS: usize = 64;

/// Larger batches of points are split.
const MOST_RESULT_WORDS: usize = 1 << 23;

/// As much of the data as one binding takes.
struct Piece {
    strips: usize,
    data: GrowingBuffer,
    job: GrowingBuffer,
}

pub struct GpuLikelihood<'a> {
    gpu: Gpu,
    rows: &'a Rows,
    pipeline: wgpu::ComputePipeline,
    pieces: Vec<Piece>,
    strips_per_shard: usize,
    coefficients: GrowingBuffer,
    results: GrowingBuffer,
    readback: Readback,
    /// It stays exact as an f32.
    batch: u16,
}

impl<'a> GpuLikelihood<'a> {
    pub fn new(gpu: Gpu, rows: &'a Rows, shards: Option<usize>) -> Result<Self> {
        Self::with_binding_words(gpu, rows, shards, BINDING_WORDS)
    }

    pub(crate) fn with_binding_words(
        gpu: Gpu,
        rows: &'a Rows,
        shards: Option<usize>,
        binding_words: usize,
    ) -> Result<Self> {
        let storage = || GrowingBuffer::new(&gpu, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let piece = |values: &[f32]| {
            let (strips, job) = (
                values.len() / rows.block_len() * (BLOCK_ROWS / THREADS),
                GrowingBuffer::new(&gpu, BufferUsages::UNIFORM),
            );
            let mut piece = Piece { strips, data: storage(), job };
            piece.data.upload(&gpu, values);
            piece
        };
        let blocks_per_piece = (binding_words / rows.block_len()).min(MOST_WORKGROUPS * THREADS / BLOCK_ROWS);
        let most_strips = (MOST_TURNS / (3 * rows.size() + 8 * rows.classes + 2 * THREADS)).min(MOST_STRIPS);
        let wanted = shards.map_or(MOST_STRIPS, |shards| rows.count.div_ceil(shards * THREADS));
        gpu.guard(|| {
            Ok(Self {
                pipeline: gpu.pipeline(SHADER, "logistic"),
                pieces: rows.values.chunks(blocks_per_piece * rows.block_len()).map(piece).collect(),
                strips_per_shard: wanted.min(most_strips),
                coefficients: storage(),
                results: storage(),
                readback: Readback::new(&gpu),
                batch: 0,
                gpu: gpu.clone(),
                rows,
            })
        })
    }

    fn result_len(&self) -> usize {
        1 + THREADS + self.rows.size()
    }

    fn words_per_point(&self) -> usize {
        self.pieces.iter().map(|piece| piece.strips.div_ceil(self.strips_per_shard)).sum::<usize>() * self.result_len()
    }

    fn dispatch(&mut self, points: &[&mut Point], sums: &mut [i64]) -> Result<()> {
        let (gpu, result_len, words) = (&self.gpu, self.result_len(), self.words_per_point() * points.len());
        self.batch = self.batch % u16::MAX + 1;
        let coefficients: Vec<f32> =
            points.iter().flat_map(|point| &point.coefficients).map(|&value| value as f32).collect();
        self.coefficients.upload(gpu, &coefficients);
        self.results.reserve(gpu, 4 * words);
        let (mut encoder, mut first_result) = (gpu.device.create_command_encoder(&Default::default()), 0);
        for Piece { strips, data, job } in &mut self.pieces {
            let fields = [
                *strips,
                self.strips_per_shard,
                self.rows.columns,
                outputs(self.rows.classes),
                first_result,
                self.batch.into(),
            ];
            job.upload(gpu, &fields.map(|field| field as u32));
            let (shards, buffers) =
                (strips.div_ceil(self.strips_per_shard), [&*job, data, &self.coefficients, &self.results]);
            gpu.dispatch(
                &mut encoder,
                &self.pipeline,
                &buffers.map(|own| &own.buffer),
                [shards as u32, points.len() as u32],
            );
            first_result += shards * points.len() * result_len;
        }
        self.readback.submit(gpu, encoder, &self.results.buffer, words);
        let size = self.rows.size();
        let add_up = |words: &[u32]| {
            for (index, result) in bytemuck::cast_slice::<u32, f32>(words).chunks(result_len).enumerate() {
                if result[0] != f32::from(self.batch) {
                    return Err(Error::Device("a dispatch did not run".into()));
                }
                let (sums, (likelihoods, gradient)) =
                    (&mut sums[index % points.len() * (size + 1)..], result[1..].split_at(THREADS));
                sums.iter_mut().zip(gradient).for_each(|(sum, &part)| add_to(sum, part));
                likelihoods.iter().for_each(|&part| add_to(&mut sums[size], part));
            }
            Ok(())
        };
        self.readback.read(gpu, add_up)?
    }
}

impl Likelihood for GpuLikelihood<'_> {
    fn evaluate(&mut self, points: &mut [&mut Point]) -> Result<()> {
        let at_once = (MOST_RESULT_WORDS / self.words_per_point()).clamp(1, MOST_WORKGROUPS);
        let mut sums = vec![0; points.len() * (self.rows.size() + 1)];
        let mut batches = points.chunks(at_once).zip(sums.chunks_mut(at_once * (self.rows.size() + 1)));
        self.gpu.clone().guard(|| batches.try_for_each(|(points, sums)| self.dispatch(points, sums)))?;
        self.rows.add_up(&mut sums, points);
        Ok(())
    }
}
