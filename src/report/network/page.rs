//! What the page of `run` is drawn from.

use crate::infer::Ensemble;
use crate::report::page::{Page, rounded, traces};
use crate::report::{Summary, Verdict};
use crate::structure::{Edge, Posterior};
use itertools::Itertools;
use serde_json::json;
use std::io::{self, Write};

/// Fainter arcs, blanket members and parent sets are left to the CSV files.
const LEAST_SHOWN: f64 = 0.01;
const LEAST_LISTED: f64 = 0.05;

pub fn write(
    out: &mut dyn Write,
    posterior: &Posterior,
    ensemble: &Ensemble,
    summary: &Summary,
    verdict: &Verdict,
) -> io::Result<()> {
    let arc = |edge: &Edge| {
        let figures = [edge.probability, edge.error, edge.adjacency, edge.compelled, edge.range[0], edge.range[1]];
        (edge.from, edge.to, edge.is_directed(), figures.map(rounded))
    };
    let parent_sets = |child: usize| {
        let sets = ensemble.networks.iter().map(|network| &ensemble.family(network[child]).parents).counts();
        let shares = sets.into_iter().map(|(set, count)| (set, count as f64 / ensemble.networks.len() as f64));
        let likeliest = shares.k_smallest_by(4, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
        likeliest.map(|(set, share)| (set, rounded(share))).collect_vec()
    };
    let blankets = posterior.relations.blankets.iter().filter(|member| member.probability >= LEAST_LISTED);
    let content = json!({
        "names": ensemble.variables.iter().map(|column| &column.name).collect_vec(),
        "arcs": posterior.edges.iter().filter(|edge| edge.probability >= LEAST_SHOWN).map(arc).collect_vec(),
        "blankets": blankets.map(|member| (member.from, member.to, rounded(member.probability))).collect_vec(),
        "parentSets": (0..ensemble.variables.len()).map(parent_sets).collect_vec(),
        "traces": traces(&posterior.traces),
        "diagnostics": posterior.diagnostics,
    });
    let scripts = &[include_str!("layout.js"), include_str!("drawing.js"), include_str!("page.js")];
    Page { question: "Which variables depend on which", summary, verdict, scripts }.write(out, content)
}
