//! The short list of a run's links on the terminal.

use crate::notices::{list, printable, width};
use crate::structure::{Edge, Posterior, links};
use crate::table::Table;
use std::fmt::{self, Write};

const MOST_SHOWN: usize = 12;

pub fn write(out: &mut String, table: &Table, posterior: &Posterior) -> fmt::Result {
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
    Ok(())
}

fn write_links(out: &mut String, table: &Table, edges: &[Edge]) -> fmt::Result {
    let (likely, possible): (Vec<&Edge>, Vec<&Edge>) =
        links(edges).filter(|edge| edge.adjacency > 0.1).partition(|edge| edge.adjacency > 0.5);
    writeln!(
        out,
        "\n{} link(s) are more likely than not, and {} more have a chance above 0.1.",
        likely.len(),
        possible.len()
    )?;
    let link = |edge: &&Edge| {
        let arrow = if edge.is_directed() { "->" } else { "--" };
        printable(&format!("{} {arrow} {}", table.name(edge.from), table.name(edge.to)))
    };
    let shown: Vec<String> = likely.iter().take(MOST_SHOWN).map(link).collect();
    if !shown.is_empty() {
        let width = width(shown.iter());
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
