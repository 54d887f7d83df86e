//! The consensus network as DOT and as GraphML.

use crate::infer::Ensemble;
use crate::structure::{Edge, Posterior};
use itertools::Itertools;
use std::io::{self, Write};

fn arcs(posterior: &Posterior) -> impl Iterator<Item = &Edge> {
    posterior.edges.iter().filter(|edge| posterior.consensus.has_arc(edge.from, edge.to))
}

/// Neither format can carry a control character, so it becomes its picture, such as ␛.
fn visible(name: &str) -> String {
    let picture = |letter: char| char::from_u32(0x2400 + u32::from(letter)).filter(|_| letter < ' ');
    name.chars().map(|letter| picture(letter).unwrap_or(letter)).collect()
}

pub fn write_dot(out: &mut dyn Write, ensemble: &Ensemble, posterior: &Posterior) -> io::Result<()> {
    let quoted = |name: &str| format!("\"{}\"", visible(name).replace('\\', "\\\\").replace('"', "\\\""));
    let ids = ensemble.variables.iter().map(|column| quoted(&column.name)).collect_vec();
    writeln!(out, "digraph consensus {{\n  node [shape=box, style=rounded];")?;
    for id in &ids {
        // Graphviz reads entities such as &lt; in a label.
        writeln!(out, "  {id} [label={}];", id.replace('&', "&amp;"))?;
    }
    for edge in arcs(posterior) {
        let [from, to] = [edge.from, edge.to].map(|var| &ids[usize::from(var)]);
        let (head, width) = (if edge.is_directed() { "forward" } else { "none" }, 2.0 * edge.adjacency);
        writeln!(
            out,
            "  {from} -> {to} [dir={head}, penwidth={width:.2}, probability={:.5}, adjacency={:.5}, compelled={:.5}];",
            edge.probability, edge.adjacency, edge.compelled
        )?;
    }
    writeln!(out, "}}")
}

pub fn write_graphml(out: &mut dyn Write, ensemble: &Ensemble, posterior: &Posterior) -> io::Result<()> {
    let escaped = |name: &str| quick_xml::escape::escape(visible(name)).into_owned();
    let ids = ensemble.variables.iter().map(|column| escaped(&column.name)).collect_vec();
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
    let keys = [
        ("probability", "double"),
        ("adjacency", "double"),
        ("compelled", "double"),
        ("direction_is_clear", "boolean"),
    ];
    for (key, kind) in keys {
        writeln!(out, r#"  <key id="{key}" for="edge" attr.name="{key}" attr.type="{kind}"/>"#)?;
    }
    writeln!(out, r#"  <graph id="consensus" edgedefault="directed">"#)?;
    ids.iter().try_for_each(|id| writeln!(out, r#"    <node id="{id}"/>"#))?;
    for edge in arcs(posterior) {
        let [from, to] = [edge.from, edge.to].map(|var| &ids[usize::from(var)]);
        writeln!(out, r#"    <edge source="{from}" target="{to}">"#)?;
        let figures = [edge.probability, edge.adjacency, edge.compelled].map(|figure| format!("{figure:.5}"));
        for ((key, _), value) in keys.iter().zip(figures.into_iter().chain([edge.is_directed().to_string()])) {
            writeln!(out, r#"      <data key="{key}">{value}</data>"#)?;
        }
        writeln!(out, "    </edge>")?;
    }
    writeln!(out, "  </graph>\n</graphml>")
}
