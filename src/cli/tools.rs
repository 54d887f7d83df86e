//! The small commands: `score`, `simulate` and `devices`.

use super::{flags, notice, notices, print, random_seed};
use crate::clock::Clock;
use crate::dag::{Network, Simulator, join_names, read_structure};
use crate::error::{Result, refuse};
use crate::gpu;
use crate::mcmc::stream;
use crate::score::{Cache, Hardware, MAX_CELLS, Statistic, nats};
use crate::spreadsheet::cell;
use crate::table::{self, GapSpellings, ReadOptions, Transform};
use itertools::Itertools;

use std::sync::Arc;

pub fn score(flags: &flags::Score) -> Result<()> {
    let clock = Clock::start(None);
    let hardware = Hardware::find(flags.hardware.backend, flags.hardware.shards)?;
    let options = ReadOptions {
        keep_duplicates: true,
        keep_constants: true,
        ..flags.scoring.options(&flags.reading, Transform::None)
    };
    let reading = table::read(&flags.data, &options, &clock)?;
    let dag = read_structure(&flags.network, &reading.table.names(), &[])?;
    if let Some(&var) = reading.table.with_gaps().first() {
        refuse!(
            "column {:?} has gaps, and a score needs a complete table. Choose --missing level or --missing drop, or list the true gaps with --na",
            reading.table.name(var)
        );
    }
    notices::describe_network_table(&flags.data, &reading, &options);
    let table = Arc::new(reading.table);
    if let Some((child, _)) = dag.families().find(|(child, parents)| table.cells(&parents.with(*child)) > MAX_CELLS) {
        refuse!(
            "the family of {:?} has more than {MAX_CELLS} cells, which is the limit. Give it fewer parents",
            table.name(child)
        );
    }
    let mut scorer = hardware.scorer(&table);
    let mut cache = Cache::new(Arc::clone(&table), Statistic::Likelihood { ess: flags.scoring.ess });
    let families = dag.families().map(|(child, parents)| (child, *parents, None)).collect_vec();
    let scores = cache.families(&families, &mut *scorer, &clock)?;
    notices::gpu_failure(&scorer.usage());
    print(|out| {
        writeln!(out, "child,parents,score")?;
        dag.families().try_for_each(|(child, parents)| {
            let names = join_names(parents.iter().map(|parent| table.name(parent)));
            writeln!(out, "{},{},{:.6}", cell(table.name(child)), cell(&names), nats(scores[usize::from(child)]))
        })
    })
}

pub fn simulate(flags: &flags::Simulate) -> Result<()> {
    let network = Network::read(&flags.network)?;
    let seed = flags.seed.unwrap_or_else(random_seed);
    notice(format_args!("Drawing {} rows of {} variables. Seed {seed}.", flags.rows, network.nodes.len()));
    let levels = network.nodes.iter().flat_map(|node| &node.levels);
    let like_gaps = notices::list(levels.filter(|level| GapSpellings::new(None).contains(level)).unique());
    if !like_gaps.is_empty() {
        notice(format_args!("These levels would be read as gaps: {like_gaps}. Pass --na '' with these rows."));
    }
    print(|out| {
        writeln!(out, "{}", network.nodes.iter().map(|node| cell(&node.name)).format(","))?;
        let cells =
            network.nodes.iter().map(|node| node.levels.iter().map(|level| cell(level)).collect_vec()).collect_vec();
        let (mut simulator, mut rng, mut line) = (Simulator::new(&network), stream(seed, 0), Vec::new());
        (0..flags.rows).try_for_each(|_| {
            line.clear();
            for (cells, &level) in cells.iter().zip(simulator.draw(&mut rng)) {
                line.extend_from_slice(cells[level].as_bytes());
                line.push(b',');
            }
            line.pop();
            line.push(b'\n');
            out.write_all(&line)
        })
    })
}

pub fn devices() -> Result<()> {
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
