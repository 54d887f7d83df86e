//! The CSV files of `run`. `cells` are the variables' names, ready for CSV.

use crate::dag::{Network, Var};
use crate::error::{Result, refuse};
use crate::infer::Linear;
use crate::report::Stored;
use crate::spreadsheet::{cell, figure};
use crate::structure::{Edge, Relation};
use crate::table::{Names, Records, number};
use std::io::{self, Write};

/// Weaker arcs and relations are left out.
const LEAST_PROBABILITY: f64 = 0.0005;

pub fn write_edges(out: &mut dyn Write, cells: &[String], edges: &[Edge]) -> io::Result<()> {
    writeln!(out, "from,to,probability,error,adjacency")?;
    edges.iter().filter(|edge| edge.probability >= LEAST_PROBABILITY).try_for_each(|edge| {
        let [from, to] = [edge.from, edge.to].map(|var| &cells[usize::from(var)]);
        writeln!(out, "{from},{to},{:.5},{:.5},{:.5}", edge.probability, edge.error, edge.adjacency)
    })
}

pub fn read_edges(stored: &Stored, variables: &[&str]) -> Result<Vec<Edge>> {
    let path = stored.folder.join(super::EDGES);
    let (mut records, names) =
        (Records::of_bytes(&path, stored.file(super::EDGES)?.into())?, Names::new(variables.iter().copied()));
    let mut edges = Vec::new();
    while records.next_row()? {
        let text = |column: &str| records.cell(records.column(column)?).ok();
        let vars = ["from", "to"].map(|column| Some(names.find(text(column)?)? as Var));
        let figures = ["probability", "adjacency"].map(|column| number(text(column)?.as_bytes()));
        match (vars, figures) {
            ([Some(from), Some(to)], [Some(probability), Some(adjacency)]) if from != to => {
                edges.push(Edge { from, to, probability, adjacency, ..Edge::default() });
            }
            _ => refuse!(
                "{}, line {}: this is no arc of the run. Restore the file, or run again",
                path.display(),
                records.line()
            ),
        }
    }
    edges.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    Ok(edges)
}

pub fn write_relations(out: &mut dyn Write, cells: &[String], relations: &[Relation]) -> io::Result<()> {
    writeln!(out, "from,to,probability,error")?;
    relations.iter().filter(|relation| relation.probability >= LEAST_PROBABILITY).try_for_each(|relation| {
        let [from, to] = [relation.from, relation.to].map(|var| &cells[usize::from(var)]);
        writeln!(out, "{from},{to},{:.5},{:.5}", relation.probability, relation.error)
    })
}

pub fn write_lines(out: &mut dyn Write, cells: &[String], lines: &[Linear]) -> io::Result<()> {
    writeln!(out, "child,term,parent,value")?;
    for (child, line) in cells.iter().zip(lines) {
        writeln!(out, "{child},intercept,,{}", figure(line.intercept))?;
        for &(parent, slope) in &line.slopes {
            writeln!(out, "{child},slope,{},{}", cells[usize::from(parent)], figure(slope))?;
        }
        writeln!(out, "{child},sd,,{}", figure(line.variance.sqrt()))?;
    }
    Ok(())
}

/// How each variable and level is spelled in the BIF file.
pub fn bif_names(network: &Network) -> String {
    let mut text = String::from("variable,level,bif_variable,bif_level\n");
    for (node, (word, levels)) in network.nodes.iter().zip(network.words()) {
        for (level, level_word) in node.levels.iter().zip(levels) {
            text += &format!("{},{},{word},{level_word}\n", cell(&node.name), cell(level));
        }
    }
    text
}
