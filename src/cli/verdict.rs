//! The short summary of a run on the terminal.

use super::notices::{list, printable};
use crate::clock::Cut;
use crate::mcmc::Stop;
use crate::report::{EDGES, SUMMARY};
use crate::structure::{Edge, Posterior, Settings};
use crate::table::Table;
use itertools::Itertools;
use std::io::{self, Write};
use std::path::Path;

const MOST_SHOWN: usize = 12;

/// A link is drawn with a head when this share of it points one way.
const CLEAR_DIRECTION: f64 = 0.75;

fn cause(stop: Stop) -> (String, &'static str) {
    match stop {
        Stop::Cut(cut @ Cut::TimeLimit) => (cut.to_string(), "Raise --time-limit"),
        Stop::Cut(cut @ Cut::Interrupted) => (cut.to_string(), "Let it run longer"),
        Stop::Sweeps | Stop::Precision => ("the sweeps ran out".into(), "Raise --iterations or leave it out"),
    }
}

pub fn write_unsampled(out: &mut dyn Write, stop: Stop, folder: &Path) -> io::Result<()> {
    let (cause, remedy) = cause(stop);
    writeln!(out, "NOT CONVERGED: {cause} before any network was sampled, so there are no probabilities.")?;
    writeln!(out, "{remedy}, or use fewer columns or rows.\nSummary: {}", folder.join(SUMMARY).display())
}

pub fn write(
    out: &mut dyn Write,
    table: &Table,
    settings: &Settings,
    stop: Stop,
    posterior: &Posterior,
    seconds: f64,
    folder: &Path,
) -> io::Result<()> {
    write_verdict(out, settings, stop, posterior, seconds)?;
    write_links(out, table, &posterior.edges)?;
    if let Some(caps) = &posterior.binding_caps {
        for (flag, vars) in [("--max-parents", &caps.max_parents), ("--max-cells", &caps.max_cells)] {
            if !vars.is_empty() {
                writeln!(
                    out,
                    "{flag} binds: it keeps a likely parent from {}.",
                    list(vars.iter().map(|&var| table.name(var)))
                )?;
            }
        }
    }
    writeln!(out, "Results: {} and {SUMMARY}", folder.join(EDGES).display())
}

fn write_verdict(
    out: &mut dyn Write,
    settings: &Settings,
    stop: Stop,
    posterior: &Posterior,
    seconds: f64,
) -> io::Result<()> {
    let (diagnostics, precision) = (&posterior.diagnostics, settings.rule.precision);
    if posterior.converged {
        return writeln!(
            out,
            "Converged in {seconds:.1} s: every probability is within {precision} of its posterior value, 19 runs in 20."
        );
    }
    let (cause, remedy) = cause(stop);
    writeln!(out, "NOT CONVERGED: {cause} after {seconds:.1} s.")?;
    if diagnostics.burn_in_sweeps.is_none() {
        let gap = diagnostics.largest_disagreement;
        writeln!(
            out,
            "Burn-in had not ended, and independent populations differ by up to {gap:.2} on an edge. Any figure below may be wrong."
        )?;
        writeln!(out, "{remedy}, or make the job easier with fewer columns or a lower --max-parents.")
    } else {
        writeln!(
            out,
            "The probabilities seem good to about {:.3}, but {precision} is not assured.",
            diagnostics.precision_reached
        )?;
        writeln!(out, "{remedy}, or ask for less with --precision.")
    }
}

fn write_links(out: &mut dyn Write, table: &Table, edges: &[Edge]) -> io::Result<()> {
    // Edges come strongest first, so each pair keeps its likelier direction.
    let pairs = edges
        .iter()
        .filter(|edge| edge.adjacency > 0.1)
        .unique_by(|edge| (edge.from.min(edge.to), edge.from.max(edge.to)));
    let (mut likely, possible): (Vec<&Edge>, Vec<&Edge>) = pairs.partition(|edge| edge.adjacency > 0.5);
    likely.sort_by(|a, b| b.adjacency.total_cmp(&a.adjacency));
    writeln!(
        out,
        "\n{} link(s) are more likely than not, and {} more have a chance above 0.1.",
        likely.len(),
        possible.len()
    )?;
    let link = |edge: &&Edge| {
        let arrow = if edge.probability >= CLEAR_DIRECTION * edge.adjacency { "->" } else { "--" };
        printable(&format!("{} {arrow} {}", table.name(edge.from), table.name(edge.to)))
    };
    let shown: Vec<String> = likely.iter().take(MOST_SHOWN).map(link).collect();
    if let Some(width) = shown.iter().map(|link| link.chars().count().min(60)).max() {
        writeln!(out, "  {:width$}  linked  this way", "")?;
        for (link, edge) in shown.iter().zip(&likely) {
            writeln!(out, "  {link:width$}  {:6.2}  {:8.2}", edge.adjacency, edge.probability)?;
        }
    }
    if likely.len() > shown.len() {
        writeln!(out, "  and {} more", likely.len() - shown.len())?;
    }
    writeln!(out)
}
