//! `simulate`: rows drawn from a given network.

use crate::dag::Network;
use crate::error::{Result, refuse};
use crate::event::Voice;
use crate::frame::{Column, Frame, Labels};
use crate::mcmc::{random_seed, stream};
use crate::table::GapSpellings;
use crate::{notices, options};
use itertools::Itertools;
use std::path::Path;

/// In frames of about `most_cells` cells.
pub fn simulate(
    path: &Path,
    options: &options::Simulate,
    most_cells: usize,
    voice: Voice,
) -> Result<impl Iterator<Item = Frame> + use<>> {
    let (network, rows, seed) = (Network::read(path)?, options.rows, options.seed.unwrap_or_else(random_seed));
    let at_once = rows.min(most_cells.div_ceil(network.nodes.len()));
    if at_once.saturating_mul(size_of::<u32>() * network.nodes.len()) as u64 > crate::score::machine_memory() {
        refuse!("{rows} rows do not fit in this machine's memory. Draw fewer, or let the command write them to a file");
    }
    voice.notice(format_args!("Drawing {rows} rows of {} variables. Seed {seed}.", network.nodes.len()));
    let levels = network.nodes.iter().flat_map(|node| &node.levels);
    let like_gaps = notices::list(levels.filter(|level| GapSpellings::new(None).contains(level)).unique());
    if !like_gaps.is_empty() {
        voice.notice(format_args!("These levels would be read as gaps: {like_gaps}. Pass --na '' with these rows."));
    }
    let mut rng = stream(seed, 0);
    Ok((0..rows).step_by(at_once).map(move |first| {
        let columns = network.nodes.iter().zip(network.draw(at_once.min(rows - first), &mut rng));
        columns.fold(Frame::new(), |frame, (node, codes)| {
            frame.with(&node.name, Column::Categories(Labels { levels: node.levels.clone(), codes }))
        })
    }))
}
