//! Buffers that are reused from one dispatch to the next.

use super::{Gpu, failure};
use crate::error::Result;
use std::sync::mpsc;
use std::time::Duration;
use wgpu::BufferUsages;

/// Far longer than any dispatch; a device that takes longer has hung.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct GrowingBuffer {
    pub buffer: wgpu::Buffer,
}

impl GrowingBuffer {
    pub fn new(gpu: &Gpu, usage: BufferUsages) -> Self {
        Self::of_size(gpu, usage | BufferUsages::COPY_DST, 256)
    }

    fn of_size(gpu: &Gpu, usage: BufferUsages, size: u64) -> Self {
        Self {
            buffer: gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            }),
        }
    }

    /// Returns whether the buffer had to be replaced, which loses its contents.
    pub fn reserve(&mut self, gpu: &Gpu, bytes: usize) -> bool {
        let too_small = self.buffer.size() < bytes as u64;
        if too_small {
            *self = Self::of_size(gpu, self.buffer.usage(), bytes.next_power_of_two() as u64);
        }
        too_small
    }

    pub fn upload<T: bytemuck::Pod>(&mut self, gpu: &Gpu, values: &[T]) {
        self.reserve(gpu, size_of_val(values));
        gpu.queue.write_buffer(&self.buffer, 0, bytemuck::cast_slice(values));
    }
}

/// Brings words back from the device while the host does other work.
pub struct Readback {
    staging: GrowingBuffer,
    pending: Option<Pending>,
}

struct Pending {
    bytes: u64,
    submission: Option<wgpu::SubmissionIndex>,
    mapped: mpsc::Receiver<std::result::Result<(), wgpu::BufferAsyncError>>,
}

impl Readback {
    pub fn new(gpu: &Gpu) -> Self {
        Self { staging: GrowingBuffer::new(gpu, BufferUsages::MAP_READ), pending: None }
    }

    /// Submits `encoder`, followed by a copy of the first `words` of `source`.
    pub fn submit(&mut self, gpu: &Gpu, mut encoder: wgpu::CommandEncoder, source: &wgpu::Buffer, words: usize) {
        self.staging.reserve(gpu, 4 * words);
        let bytes = 4 * words as u64;
        encoder.copy_buffer_to_buffer(source, 0, &self.staging.buffer, 0, bytes);
        let submission = gpu.queue.submit([encoder.finish()]);
        let (sender, mapped) = mpsc::channel();
        self.staging.buffer.map_async(wgpu::MapMode::Read, ..bytes, move |outcome| drop(sender.send(outcome)));
        self.pending = Some(Pending { bytes, submission, mapped });
    }

    /// Waits for the submitted work, and hands its words to `read`.
    pub fn read<T>(&mut self, gpu: &Gpu, read: impl FnOnce(&[u32]) -> T) -> Result<T> {
        let Pending { bytes, submission, mapped } = self.pending.take().expect("work was submitted");
        gpu.check()?;
        gpu.device
            .poll(wgpu::PollType::Wait { submission_index: submission, timeout: Some(PATIENCE) })
            .map_err(failure)?;
        mapped.recv_timeout(PATIENCE).map_err(failure)?.map_err(failure)?;
        let value = read(bytemuck::cast_slice(&self.staging.buffer.get_mapped_range(..bytes).map_err(failure)?));
        self.staging.buffer.unmap();
        Ok(value)
    }
}
