//! One acyclic network of the links that are more likely than not.

use super::Edge;
use crate::dag::{Dag, PackedDag, Var, VarSet};
use hashbrown::HashMap;
use itertools::Itertools;

/// Each pair once, in its likelier direction, strongest link first. `edges` come strongest first.
pub fn links(edges: &[Edge]) -> impl Iterator<Item = &Edge> {
    let pairs = edges.iter().unique_by(|edge| (edge.from.min(edge.to), edge.from.max(edge.to)));
    pairs.sorted_by(|a, b| b.adjacency.total_cmp(&a.adjacency))
}

/// Directions that the data cannot tell are those of the most typical of `sample`. Taking each
/// arc's likelier direction alone would make colliders that no likely network has.
pub fn consensus<'a>(variables: usize, edges: &[Edge], sample: impl Iterator<Item = &'a PackedDag>) -> Dag {
    let by_arc: HashMap<[Var; 2], &Edge> = edges.iter().map(|edge| ([edge.from, edge.to], edge)).collect();
    let agreement = |dag: &PackedDag| {
        let arcs = (0..variables as Var).flat_map(|to| dag.parents(to).iter().map(move |&from| [from, to]));
        arcs.map(|arc| by_arc.get(&arc).map_or(0.0, |edge| edge.probability + edge.adjacency) - 0.5).sum::<f64>()
    };
    let typical = sample.map(|dag| (agreement(dag), dag)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, dag)| dag);
    let mut dag = Dag::empty(variables);
    for link in links(edges).filter(|link| link.adjacency > 0.5).sorted_by_key(|link| !link.is_directed()) {
        let mut ways = [[link.from, link.to], [link.to, link.from]];
        if !link.is_directed() && typical.is_some_and(|typical| typical.parents(link.from).contains(&link.to)) {
            ways.reverse();
        }
        let fits = |arc @ &[from, to]: &[Var; 2]| {
            by_arc.contains_key(arc)
                && dag.parents(to).len() + 1 < VarSet::CAPACITY
                && !dag.reaches(to, &VarSet::EMPTY.with(from))
        };
        if let Some([from, to]) = ways.into_iter().find(fits) {
            dag.set_parents(to, dag.parents(to).with(from));
        }
    }
    dag
}
