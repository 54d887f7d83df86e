//! Sends each batch to the CPU or the GPU. Both give the same bits, so the choice is free.

use super::{Fan, Score, Scorer, Statistic, Usage, set_count};
use crate::error::Result;
use crate::table::Cells;
use std::sync::mpsc;
use std::time::Instant;

/// Opening a device takes about a tenth of a second, so shorter jobs never try.
const CPU_SECONDS_BEFORE_OPENING: f64 = 0.5;

/// The slower side is timed again once the faster has worked this many times as long.
const RETRY_RATIO: f64 = 50.0;

type Opener = Box<dyn FnOnce() -> Option<Box<dyn Scorer>> + Send>;

enum Device {
    Unopened(Opener),
    Opening(mpsc::Receiver<Option<Box<dyn Scorer>>>),
    Open(Box<dyn Scorer>),
    /// What it did before it failed, if there was one.
    Gone(Usage),
}

/// How one side has done on one kind of batch.
#[derive(Clone, Copy, Default)]
struct Record {
    seconds_per_set: f64,
    total_seconds: f64,
}

pub struct RoutedScorer {
    cpu: Box<dyn Scorer>,
    device: Device,
    always_gpu: bool,
    /// They go to the GPU only when it gets a batch.
    unsent_completions: Option<Vec<Cells>>,
    cpu_seconds: f64,
    /// `[cpu, gpu]` by the batch's order of size and whether its fans are wide.
    records: hashbrown::HashMap<(u32, bool), [Record; 2]>,
}

impl RoutedScorer {
    /// Uses the CPU only after the GPU has failed.
    pub fn gpu_first(cpu: Box<dyn Scorer>, gpu: Result<impl Scorer + 'static>) -> Self {
        let device = match gpu {
            Ok(gpu) => Device::Open(Box::new(gpu)),
            Err(error) => Device::Gone(Usage { gpu_failure: Some(error.to_string()), ..Usage::default() }),
        };
        Self::new(cpu, device, true)
    }

    /// Calls `open` in the background once the job proves long enough.
    pub fn faster(cpu: Box<dyn Scorer>, open: impl FnOnce() -> Option<Box<dyn Scorer>> + Send + 'static) -> Self {
        Self::new(cpu, Device::Unopened(Box::new(open)), false)
    }

    fn new(cpu: Box<dyn Scorer>, device: Device, always_gpu: bool) -> Self {
        Self { cpu, unsent_completions: None, device, always_gpu, cpu_seconds: 0.0, records: Default::default() }
    }

    fn advance_opening(&mut self) {
        let gone = || Device::Gone(Usage::default());
        self.device = match std::mem::replace(&mut self.device, gone()) {
            Device::Unopened(open) if self.cpu_seconds >= CPU_SECONDS_BEFORE_OPENING => {
                let (sender, receiver) = mpsc::channel();
                std::thread::spawn(move || drop(sender.send(open())));
                Device::Opening(receiver)
            }
            Device::Opening(receiver) => match receiver.try_recv() {
                Err(mpsc::TryRecvError::Empty) => Device::Opening(receiver),
                opened => opened.ok().flatten().map_or_else(gone, Device::Open),
            },
            unchanged => unchanged,
        };
    }
}

impl Drop for RoutedScorer {
    /// Some drivers crash if the process exits while they are loading.
    fn drop(&mut self) {
        if let Device::Opening(receiver) = &self.device {
            drop(receiver.recv());
        }
    }
}

fn prefers_gpu([cpu, gpu]: [Record; 2]) -> bool {
    if gpu.seconds_per_set < cpu.seconds_per_set {
        gpu.total_seconds <= RETRY_RATIO * cpu.total_seconds
    } else {
        cpu.total_seconds > RETRY_RATIO * gpu.total_seconds
    }
}

impl Scorer for RoutedScorer {
    fn score(&mut self, statistic: Statistic, fans: &[Fan]) -> Result<Vec<Score>> {
        self.advance_opening();
        let sets = set_count(fans).max(1);
        let records = self.records.entry((sets.ilog2() / 2, sets > 2 * fans.len())).or_default();
        let start = Instant::now();
        let note = |record: &mut Record| {
            let seconds = start.elapsed().as_secs_f64();
            *record = Record { seconds_per_set: seconds / sets as f64, total_seconds: record.total_seconds + seconds };
            seconds
        };
        if let Device::Open(gpu) = &mut self.device
            && (self.always_gpu || prefers_gpu(*records))
        {
            if let Some(completions) = self.unsent_completions.take() {
                gpu.set_completions(&completions);
            }
            match gpu.score(statistic, fans) {
                Ok(scores) => {
                    note(&mut records[1]);
                    return Ok(scores);
                }
                Err(error) => self.device = Device::Gone(Usage { gpu_failure: Some(error.to_string()), ..gpu.usage() }),
            }
        }
        let scores = self.cpu.score(statistic, fans)?;
        self.cpu_seconds += note(&mut records[0]);
        Ok(scores)
    }

    fn set_completions(&mut self, completions: &[Cells]) {
        self.cpu.set_completions(completions);
        self.unsent_completions = Some(completions.into());
    }

    fn usage(&self) -> Usage {
        let gpu = match &self.device {
            Device::Open(gpu) => gpu.usage(),
            Device::Gone(usage) => usage.clone(),
            Device::Unopened(_) | Device::Opening(_) => Usage::default(),
        };
        Usage { cpu_sets: self.cpu.usage().cpu_sets, ..gpu }
    }
}
