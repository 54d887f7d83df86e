//! Turns `--backend` into a scorer.

use super::bge::BgeScorer;
use super::cpu::ShardedScorer;
use super::routed::RoutedScorer;
use super::{CpuScorer, GpuScorer, Scorer};
use crate::error::{Result, refuse};
use crate::gpu;
use crate::table::Table;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// Whichever is faster for each batch; never a software adapter
    Auto,
    /// The shaders, on a software adapter if there is no other
    Gpu,
    /// Threads and SIMD
    Cpu,
}

/// BDeu on the CPU, or BGe, which runs there on every backend.
pub fn host_scorer(table: Arc<Table>, shards: Option<usize>) -> Box<dyn Scorer> {
    if table.is_continuous() {
        Box::new(BgeScorer::new(table))
    } else if table.shards().is_alone() {
        Box::new(CpuScorer::new(table, shards))
    } else {
        Box::new(ShardedScorer::new(table, shards))
    }
}

/// A backend that is known to exist, so that a missing adapter is reported before any long work.
pub struct Hardware {
    backend: Backend,
    required_gpu: Option<gpu::Gpu>,
    shards: Option<usize>,
}

fn open_card() -> Option<gpu::Gpu> {
    gpu::best_hardware(&gpu::adapters())?.open().ok()
}

impl Hardware {
    pub fn find(backend: Backend, shards: Option<usize>) -> Result<Self> {
        let required_gpu = match (backend == Backend::Gpu).then(gpu::adapters).as_deref() {
            None => None,
            Some([best, ..]) => Some(best.open()?),
            Some([]) => refuse!(
                "--backend gpu found no adapter. Install a Vulkan, Metal or DirectX 12 driver, or use --backend cpu"
            ),
        };
        Ok(Self { backend, required_gpu, shards })
    }

    /// For work that keeps to one backend. `auto` takes a card only for a large job.
    pub fn device(self, is_large: bool) -> Option<gpu::Gpu> {
        let is_wanted = self.backend == Backend::Auto && is_large;
        self.required_gpu.or_else(|| is_wanted.then(open_card)?)
    }

    pub fn scorer(self, table: &Arc<Table>) -> Box<dyn Scorer> {
        let (table, shards) = (Arc::clone(table), self.shards);
        let cpu = host_scorer(Arc::clone(&table), shards);
        match self.required_gpu {
            _ if self.backend == Backend::Cpu || table.is_continuous() || !table.shards().is_alone() => cpu,
            Some(device) => Box::new(RoutedScorer::gpu_first(cpu, GpuScorer::new(device, table, shards))),

            None => Box::new(RoutedScorer::faster(cpu, move || {
                Some(Box::new(GpuScorer::new(open_card()?, table, shards).ok()?))
            })),
        }
    }
}
