//! Reads a discrete network in the Bayesian Interchange Format.

mod write;

pub use write::identifiers;

use super::graph::Dag;
use super::{Var, VarSet};
use crate::error::{Error, Result, refuse};
use crate::table::{MOST_COLUMNS, read_text};
use hashbrown::HashMap;
use itertools::Itertools;
use ndarray::{Array2, ArrayView1};

use std::path::Path;
use winnow::ascii::{Caseless, multispace1, till_line_ending};
use winnow::combinator::{alt, cut_err, delimited, opt, preceded, repeat, terminated};
use winnow::token::{take_till, take_until, take_while};
use winnow::{ModalResult, Parser};

/// Files round their probabilities, so a row may miss 1 by this much.
const SUM_TOLERANCE: f64 = 0.02;

/// In all the tables together: a `default` row can ask for far more memory than the file takes.
pub const MOST_PROBABILITIES: usize = 1 << 26;

#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    pub levels: Vec<String>,
    /// In the file's order.
    pub parents: Vec<Var>,
    /// A row for each state of the parents, the last parent changing fastest.
    pub probabilities: Array2<f64>,
}

#[derive(Clone, Debug)]
pub struct Network {
    pub nodes: Vec<Node>,
    pub dag: Dag,
}

#[derive(Clone)]
enum Row<'a> {
    Given(Vec<&'a str>, Vec<f64>),
    Table(Vec<f64>),
    Default(Vec<f64>),
}

#[derive(Clone)]
enum Block<'a> {
    Network,
    Variable(&'a str, Vec<&'a str>),
    /// The child and then its parents, with the rows.
    Probability(Vec<&'a str>, Vec<Row<'a>>),
}

/// Spaces, comments and the optional separators of lists.
fn gap(input: &mut &str) -> ModalResult<()> {
    let comments = alt((("//", till_line_ending).void(), ("/*", cut_err(take_until(0.., "*/")), "*/").void()));
    repeat(0.., alt((multispace1.void(), comments, ','.void(), '|'.void()))).parse_next(input)
}

fn token<'a>(text: &'static str) -> impl FnMut(&mut &'a str) -> ModalResult<()> {
    move |input| (Caseless(text), gap).void().parse_next(input)
}

fn word<'a>(input: &mut &'a str) -> ModalResult<&'a str> {
    let bare = take_while(1.., |letter: char| !letter.is_whitespace() && !",;|(){}\"".contains(letter));
    terminated(alt((delimited('"', take_till(0.., '"'), '"'), bare)), gap).parse_next(input)
}

fn words<'a>(input: &mut &'a str) -> ModalResult<Vec<&'a str>> {
    repeat(1.., word).parse_next(input)
}

fn numbers(input: &mut &str) -> ModalResult<Vec<f64>> {
    cut_err(terminated(repeat(1.., word.parse_to::<f64>()), token(";"))).parse_next(input)
}

fn properties(input: &mut &str) -> ModalResult<()> {
    let text =
        repeat::<_, _, (), _, _>(0.., alt((take_till(1.., ['"', ';']), delimited('"', take_till(0.., '"'), '"'))));
    repeat(0.., (token("property"), text, token(";"))).parse_next(input)
}

fn body<'a, T>(
    content: impl FnMut(&mut &'a str) -> ModalResult<T>,
) -> impl Parser<&'a str, T, winnow::error::ErrMode<winnow::error::ContextError>> {
    cut_err(delimited((token("{"), properties), content, (properties, token("}"))))
}

fn levels<'a>(input: &mut &'a str) -> ModalResult<Vec<&'a str>> {
    let count = preceded(
        (token("type"), token("discrete"), token("[")),
        terminated(winnow::ascii::dec_uint, (gap, token("]"))),
    );
    let listed = (count, delimited(token("{"), words, (token("}"), opt(token(";")))));
    listed.verify_map(|(count, levels): (usize, Vec<&str>)| (count == levels.len()).then_some(levels)).parse_next(input)
}

fn rows<'a>(input: &mut &'a str) -> ModalResult<Vec<Row<'a>>> {
    let given = (delimited(token("("), words, token(")")), numbers).map(|(levels, values)| Row::Given(levels, values));
    let row = alt((
        given,
        preceded(token("table"), numbers).map(Row::Table),
        preceded(token("default"), numbers).map(Row::Default),
    ));
    repeat(0.., terminated(row, properties)).parse_next(input)
}

fn blocks<'a>(input: &mut &'a str) -> ModalResult<Vec<Block<'a>>> {
    let network = (token("network"), take_till(0.., '{'), body(gap)).value(Block::Network);
    let variable =
        preceded(token("variable"), (word, body(levels))).map(|(name, levels)| Block::Variable(name, levels));
    let family = preceded(token("probability"), delimited(token("("), words, token(")")));
    let probability = (family, body(rows)).map(|(family, rows)| Block::Probability(family, rows));
    preceded(gap, repeat(0.., alt((network, variable, probability)))).parse_next(input)
}

impl Network {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path)?).map_err(|cause| Error::Input(format!("{}: {cause}", path.display())))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let blocks = blocks.parse(text).map_err(|error| {
            let (before, after) = text.split_at(error.offset());
            let near: String = after.lines().next().unwrap_or_default().chars().take(40).collect();
            Error::Input(format!(
                "line {} is not valid BIF, near {near:?}. Check the file, or save the network as BIF again",
                before.matches('\n').count() + 1
            ))
        })?;
        let mut nodes = Vec::new();
        let mut index = HashMap::new();
        for block in &blocks {
            if let Block::Variable(name, levels) = block {
                if index.insert(*name, nodes.len() as Var).is_some() || !levels.iter().all_unique() {
                    refuse!("the variable {name:?} or one of its levels is declared twice. Remove or rename one");
                }
                let levels = levels.iter().map(|&level| level.into()).collect();
                nodes.push(Node {
                    name: (*name).into(),
                    levels,
                    parents: Vec::new(),
                    probabilities: Array2::zeros((0, 0)),
                });
            }
        }
        if !(1..=MOST_COLUMNS).contains(&nodes.len()) {
            refuse!("the file declares {} variables. A BIF network needs from 1 to {MOST_COLUMNS}", nodes.len());
        }
        let mut room = MOST_PROBABILITIES;
        for block in &blocks {
            if let Block::Probability(family, rows) = block {
                let find = |name: &&str| {
                    index.get(name).copied().ok_or_else(|| {
                        Error::Input(format!(
                            "{name:?} is in a probability block, but is never declared. Add its variable block"
                        ))
                    })
                };
                let family: Vec<Var> = family.iter().map(find).collect::<Result<_>>()?;
                let child = usize::from(family[0]);
                if !nodes[child].probabilities.is_empty() {
                    refuse!("{:?} has two probability blocks. Remove one", nodes[child].name);
                }
                nodes[child].parents = family[1..].to_vec();
                nodes[child].probabilities = probabilities(&nodes, &nodes[child], rows, &mut room)?;
            }
        }
        if let Some(node) = nodes.iter().find(|node| node.probabilities.is_empty()) {
            refuse!("{:?} has no probability block. Add one", node.name);
        }
        let dag = checked_dag(nodes.iter().map(|node| node.parents.as_slice()), |var| &nodes[usize::from(var)].name)?;
        Ok(Self { nodes, dag })
    }
}

/// The graph with these parents, unless it breaks a limit or has a cycle.
pub fn checked_dag<'a>(
    parents: impl ExactSizeIterator<Item = &'a [Var]>,
    name: impl Fn(Var) -> &'a str,
) -> Result<Dag> {
    let mut dag = Dag::empty(parents.len());
    for (child, parents) in (0..).zip(parents) {
        if parents.len() >= VarSet::CAPACITY || !parents.iter().all_unique() {
            refuse!(
                "{:?} has a parent twice, or more than the limit of {}. Remove some",
                name(child),
                VarSet::CAPACITY - 1
            );
        }
        dag.set_parents(child, parents.iter().copied().collect());
    }
    if dag.topological_order().len() < dag.variables() {
        let (looped, _) =
            dag.families().find(|&(var, _)| dag.reaches(var, &VarSet::EMPTY.with(var))).expect("there is a cycle");
        refuse!("the arcs form a cycle through {:?}. Remove or reverse one of them", name(looped));
    }
    Ok(dag)
}

fn probabilities(nodes: &[Node], child: &Node, rows: &[Row], room: &mut usize) -> Result<Array2<f64>> {
    let (name, levels) = (&child.name, child.levels.len());
    let parents = || child.parents.iter().map(|&parent| &nodes[usize::from(parent)]);
    let states = parents().fold(1usize, |states, parent| states.saturating_mul(parent.levels.len()));
    let Some(left) = room.checked_sub(states.saturating_mul(levels)) else {
        refuse!("with {name:?} the tables pass the limit of {MOST_PROBABILITIES} probabilities. Give it fewer parents");
    };
    *room = left;
    let mut table = Array2::from_elem((states, levels), f64::NAN);
    let (defaults, others): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| matches!(row, Row::Default(_)));
    for row in defaults.last().into_iter().chain(&others) {
        match row {
            Row::Default(values) if values.len() == levels => table.assign(&ArrayView1::from(values)),
            // A `table` lists the child's first level for every state of the parents, then its second.
            Row::Table(values) if values.len() == table.len() => {
                table.view_mut().reversed_axes().iter_mut().zip(values).for_each(|(cell, &value)| *cell = value)
            }
            Row::Given(given, values) if values.len() == levels && given.len() == child.parents.len() => {
                let mut state = 0;
                for (parent, level) in parents().zip(given) {
                    let Some(position) = parent.levels.iter().position(|known| known == level) else {
                        refuse!(
                            "the table of {name:?} names {level:?}, which is no level of {:?}. Correct it",
                            parent.name
                        );
                    };
                    state = state * parent.levels.len() + position;
                }
                table.row_mut(state).assign(&ArrayView1::from(values));
            }
            _ => refuse!(
                "a row in the table of {name:?} has the wrong length. Give one level for each parent, and {levels} probabilities"
            ),
        }
    }
    if !table
        .rows()
        .into_iter()
        .all(|row| row.iter().all(|&value| value >= 0.0) && (row.sum() - 1.0).abs() <= SUM_TOLERANCE)
    {
        refuse!(
            "the table of {name:?} lacks a row, or has one that does not sum to 1. Give probabilities for every state of its parents"
        );
    }
    Ok(table)
}
