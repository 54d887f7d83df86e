//! The files of `run`.

mod graphs;
mod page;
mod tables;

pub use tables::read_edges;

use super::{Files, REPORT, Summary, Verdict};
use crate::error::Result;
use crate::infer::Ensemble;
use crate::spreadsheet::cell;
use crate::structure::Posterior;
use itertools::Itertools;

pub const EDGES: &str = "edges.csv";
pub const NETWORKS: &str = "networks.json";
pub const MODEL: &str = "model.bif";
const ANCESTORS: &str = "ancestors.csv";
const BLANKETS: &str = "blankets.csv";
const COMPELLED: &str = "compelled.csv";
const DOT: &str = "consensus.dot";
const GRAPHML: &str = "consensus.graphml";
const MODEL_NAMES: &str = "model.names.csv";
const LINEAR_MODEL: &str = "model.csv";

pub const NAMES: [&str; 11] =
    [EDGES, NETWORKS, MODEL, ANCESTORS, BLANKETS, COMPELLED, DOT, GRAPHML, MODEL_NAMES, LINEAR_MODEL, REPORT];

pub fn files<'a>(
    posterior: &'a Posterior,
    ensemble: &'a Ensemble,
    summary: &'a Summary,
    verdict: &'a Verdict,
) -> Result<Files<'a>> {
    let cells = || ensemble.variables.iter().map(|column| cell(&column.name)).collect_vec();
    let (mut files, relations) = (Files::default(), &posterior.relations);
    files.add(NETWORKS, move |out| out.write_all(&serde_json::to_vec(ensemble)?));
    files.add(REPORT, |out| page::write(out, posterior, ensemble, summary, verdict));
    files.add(EDGES, move |out| tables::write_edges(out, &cells(), &posterior.edges));
    for (name, list) in
        [(ANCESTORS, &relations.ancestors), (BLANKETS, &relations.blankets), (COMPELLED, &relations.compelled)]
    {
        files.add(name, move |out| tables::write_relations(out, &cells(), list));
    }
    files.add(DOT, |out| graphs::write_dot(out, ensemble, posterior));
    files.add(GRAPHML, |out| graphs::write_graphml(out, ensemble, posterior));
    if ensemble.is_continuous() {
        let lines = ensemble.best_lines()?;
        files.add(LINEAR_MODEL, move |out| tables::write_lines(out, &cells(), &lines));
    } else if let Some(network) = ensemble.best_network() {
        let names = tables::bif_names(&network);
        files.add(MODEL_NAMES, move |out| out.write_all(names.as_bytes()));
        files.add(MODEL, move |out| network.write(out));
    }
    Ok(files)
}
