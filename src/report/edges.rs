//! edges.csv.

use crate::spreadsheet::escape;
use crate::structure::Edge;
use crate::table::Table;
use std::io::{self, Write};

/// Weaker arcs are left out.
const LEAST_PROBABILITY: f64 = 0.0005;

pub fn write_edges(out: &mut dyn Write, table: &Table, edges: &[Edge]) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(["from", "to", "probability", "error", "adjacency"])?;
    for edge in edges.iter().filter(|edge| edge.probability >= LEAST_PROBABILITY) {
        let names = [edge.from, edge.to].map(|var| escape(table.name(var)).into_owned());
        let figures = [edge.probability, edge.error, edge.adjacency].map(|figure| format!("{figure:.5}"));
        csv.write_record(names.iter().chain(&figures))?;
    }
    csv.flush()
}
