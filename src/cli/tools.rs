//! The small commands: `score`, `simulate` and `devices`.

use super::{flags, notice, notices, print, random_seed};
use crate::clock::Clock;
use crate::dag::{Network, Simulator, join_names, read_structure};
use crate::error::{Result, refuse};
use crate::gpu;
use crate::mcmc::stream;
use crate::score::{Cache, Hardware, MAX_CELLS, Statistic, nats};
use crate::spreadsheet::escape;
use crate::table::{self, DEFAULT_GAPS, ReadOptions, Transform};
use itertools::Itertools;
use std::io::{self, Write};
use std::sync::Arc;

/// One line of CSV, without its end. Errors stay `io::Error`s, so a closed pipe can be told.
fn csv_line<'a>(cells: impl IntoIterator<Item = &'a str>) -> io::Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(cells.into_iter().map(|cell| escape(cell).into_owned()))?;
    let mut line = csv.into_inner().map_err(csv::IntoInnerError::into_error)?;
    line.pop();
    Ok(line)
}

fn write_line<'a>(out: &mut dyn Write, cells: impl IntoIterator<Item = &'a str>) -> io::Result<()> {
    out.write_all(&csv_line(cells)?)?;
    writeln!(out)
}

pub fn score(flags: &flags::Score) -> Result<()> {
    let clock = Clock::start(None);
    let hardware = Hardware::find(flags.hardware.backend, flags.hardware.shards)?;
    let options = ReadOptions {
        keep_duplicates: true,
        keep_constants: true,
        ..flags.reading.options(&flags.scoring, Transform::None)
    };
    let reading = table::read(&flags.data, &options, &clock)?;
    let dag = read_structure(&flags.network, &reading.table)?;
    if let Some(&var) = reading.table.with_gaps().first() {
        refuse!(
            "column {:?} has gaps, and a score needs a complete table. Choose --missing level or --missing drop, or list the true gaps with --na",
            reading.table.name(var)
        );
    }
    notices::describe(&flags.data, &reading, &options);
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
        write_line(out, ["child", "parents", "score"])?;
        dag.families().try_for_each(|(child, parents)| {
            let names = join_names(parents.iter().map(|parent| table.name(parent)));
            write_line(out, [table.name(child), &names, &format!("{:.6}", nats(scores[usize::from(child)]))])
        })
    })
}

pub fn simulate(flags: &flags::Simulate) -> Result<()> {
    let network = Network::read(&flags.network)?;
    let seed = flags.seed.unwrap_or_else(random_seed);
    notice(format_args!("Drawing {} rows of {} variables. Seed {seed}.", flags.rows, network.nodes.len()));
    let levels = network.nodes.iter().flat_map(|node| &node.levels);
    let like_gaps =
        notices::list(levels.filter(|level| DEFAULT_GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(level))).unique());
    if !like_gaps.is_empty() {
        notice(format_args!("These levels would be read as gaps: {like_gaps}. Pass --na '' with these rows."));
    }
    print(|out| {
        write_line(out, network.nodes.iter().map(|node| node.name.as_str()))?;
        let cells = |levels: &[String]| levels.iter().map(|level| csv_line([level.as_str()])).try_collect();
        let cells: Vec<Vec<Vec<u8>>> = network.nodes.iter().map(|node| cells(&node.levels)).try_collect()?;
        let (mut simulator, mut rng, mut line) = (Simulator::new(&network), stream(seed, 0), Vec::new());
        (0..flags.rows).try_for_each(|_| {
            line.clear();
            for (cells, &level) in cells.iter().zip(simulator.draw(&mut rng)) {
                line.extend_from_slice(&cells[level]);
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
