//! Reads the arcs of a network over a table's variables: BIF, `from,to` or `child,parents`.

use super::bif::{Network, checked_dag, identifiers};
use super::{Dag, Var};
use crate::error::{Error, Result, refuse};
use crate::spreadsheet;
use crate::table::{Names, Records};
use hashbrown::HashMap;
use itertools::Itertools;
use std::path::Path;

/// Each child with some or all of its parents.
type Families = Vec<(String, Vec<String>)>;

/// Variables that the file does not name have no parents. Arcs that touch one of `left_out` are dropped.
pub fn read_structure(path: &Path, variables: &[&str], left_out: &[&str]) -> Result<Dag> {
    let is_bif = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bif"));
    let families = if is_bif { from_bif(path)? } else { from_csv(path)? };
    let names = Names::new(variables.iter().chain(left_out).copied());
    // Our own model.bif spells names as BIF allows.
    let in_bif: HashMap<String, usize> = identifiers(variables).into_iter().zip(0..).filter(|_| is_bif).collect();
    let find = |name: &String| match in_bif.get(name).copied().or_else(|| names.find(name)) {
        Some(position) => Ok((position < variables.len()).then_some(position as Var)),
        None => {
            refuse!("{} names {name:?}, which is no variable of the table. {}", path.display(), names.suggest(name))
        }
    };
    let mut parents = vec![Vec::new(); variables.len()];
    for (child, names) in &families {
        let (child, found) = (find(child)?, names.iter().map(find).flatten_ok().collect::<Result<Vec<Var>>>()?);
        if let Some(known) = child.map(|child| &mut parents[usize::from(child)]) {
            *known = known.iter().copied().chain(found).unique().collect();
        }
    }
    checked_dag(parents.iter().map(Vec::as_slice), |var| variables[usize::from(var)])
        .map_err(|cause| Error::Input(format!("{}: {cause}", path.display())))
}

fn from_bif(path: &Path) -> Result<Families> {
    let nodes = Network::read(path)?.nodes;
    let names = |parents: &[Var]| parents.iter().map(|&parent| nodes[usize::from(parent)].name.clone()).collect();
    Ok(nodes.iter().map(|node| (node.name.clone(), names(&node.parents))).collect())
}

fn from_csv(path: &Path) -> Result<Families> {
    let mut records = Records::open(path)?;
    let column = |name: &str| records.column(name);
    let (child, parents, are_lists) = match (column("to").zip(column("from")), column("child").zip(column("parents"))) {
        (Some((to, from)), _) => (to, from, false),
        (None, Some((child, parents))) => (child, parents, true),
        (None, None) => refuse!(
            "{} is no network. Give a .bif file, or a CSV with the header from,to or child,parents",
            path.display()
        ),
    };
    let mut families = Families::new();
    while records.next_row()? {
        let cell = |column: usize| records.cell(column);
        let names =
            if are_lists { split_names(spreadsheet::unescape(cell(parents)?)) } else { vec![cell(parents)?.into()] };
        families.push((cell(child)?.into(), names));
    }
    Ok(families)
}

/// Names separated by spaces; one that holds a space or a quote is quoted as in CSV.
pub fn join_names<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let needs_quotes = |name: &str| name.contains(|letter: char| letter.is_whitespace() || letter == '"');
    names
        .map(|name| if needs_quotes(name) { format!("\"{}\"", name.replace('"', "\"\"")) } else { name.into() })
        .join(" ")
}

pub(super) fn split_names(list: &str) -> Vec<String> {
    let reader =
        csv::ReaderBuilder::new().delimiter(b' ').has_headers(false).flexible(true).from_reader(list.as_bytes());
    reader
        .into_records()
        .flatten()
        .flat_map(|names| names.iter().filter(|name| !name.is_empty()).map(String::from).collect_vec())
        .collect()
}
