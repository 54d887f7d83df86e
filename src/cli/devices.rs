//! `devices`: the adapters, and the one that `--backend auto` would take.

use super::terminal::print;
use crate::error::Result;
use crate::gpu;

pub fn list() -> Result<()> {
    let adapters = gpu::adapters();
    print(|out| {
        for adapter in &adapters {
            writeln!(
                out,
                "{} ({}, {})",
                adapter.name(),
                adapter.api(),
                if adapter.is_software() { "software" } else { "hardware" }
            )?;
        }
        match (gpu::best_hardware(&adapters), adapters.first()) {
            (Some(best), _) => {
                writeln!(out, "--backend auto takes {} for the batches that it is faster on.", best.name())
            }
            (None, Some(software)) => {
                writeln!(out, "--backend auto takes the CPU. --backend gpu takes {}, which is slower.", software.name())
            }
            (None, None) => writeln!(out, "No adapter was found. --backend auto takes the CPU."),
        }
    })
}
