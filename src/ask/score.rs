//! `score`: each family of a given network.

use crate::clock::Clock;
use crate::dag::{join_names, read_structure};
use crate::error::{Result, refuse};
use crate::event::Voice;
use crate::frame::Frame;
use crate::score::{Cache, Hardware, MAX_CELLS, Statistic, nats};
use crate::table::{self, Data, ReadOptions, Transform};
use crate::{notices, options};
use itertools::Itertools;
use std::sync::Arc;

pub fn score(data: Data, options: &options::Score, voice: Voice) -> Result<Frame> {
    let (clock, hardware) = (Clock::start(None), Hardware::find(options.hardware.backend, options.hardware.shards)?);
    let how = ReadOptions {
        keep_duplicates: true,
        keep_constants: true,
        ..options.scoring.options(&options.reading, Transform::None)
    };
    let reading = table::read(data, &how, &clock)?;
    let dag = read_structure(&options.network, &reading.table.names(), &[])?;
    if let Some(&var) = reading.table.with_gaps().first() {
        refuse!(
            "column {:?} has gaps, and a score needs a complete table. Choose --missing level or --missing drop, or list the true gaps with --na",
            reading.table.name(var)
        );
    }
    notices::describe_network_table(voice, &reading, &how);
    let table = Arc::new(reading.table);
    if let Some((child, _)) = dag.families().find(|(child, parents)| table.cells(&parents.with(*child)) > MAX_CELLS) {
        refuse!(
            "the family of {:?} has more than {MAX_CELLS} cells, which is the limit. Give it fewer parents",
            table.name(child)
        );
    }
    let mut scorer = hardware.scorer(&table);
    let mut cache = Cache::new(Arc::clone(&table), Statistic::Likelihood { ess: options.scoring.ess });
    let families = dag.families().map(|(child, parents)| (child, *parents, None)).collect_vec();
    let scores = cache.families(&families, &mut *scorer, &clock)?.into_iter().map(nats).collect_vec();
    notices::gpu_failure(voice, &scorer.usage());
    let parents = dag.families().map(|(_, parents)| join_names(parents.iter().map(|parent| table.name(parent))));
    Ok(Frame::new().with_text("child", table.names()).with_text("parents", parents).with_figures(
        &["score"],
        Some(6),
        &scores,
    ))
}
