//! How well edge probabilities match a known network.

use crate::dag::{Dag, Var, compelled_parents};
use crate::structure::{Edge, links};
use itertools::Itertools;

/// What a threshold lets through: every candidate with at least this probability.
#[derive(Clone, Copy)]
pub struct Point {
    pub threshold: f64,
    pub hits: usize,
    pub false_alarms: usize,
}

/// From a threshold that lets nothing through down to one that lets everything.
pub struct Curve(pub Vec<Point>);

pub struct Comparison {
    /// Over ordered pairs, and over unordered ones.
    pub curves: [Curve; 2],
    /// The pairs that differ between the classes of the consensus and of the truth, and between their skeletons.
    pub distances: [usize; 2],
}

impl Curve {
    /// `listed` are probabilities with whether they are true. The other candidates have probability 0.
    pub fn new(listed: impl Iterator<Item = (f64, bool)>, true_ones: usize, candidates: usize) -> Self {
        let listed = listed.filter(|item| item.0 > 0.0).sorted_by(|a, b| b.0.total_cmp(&a.0)).collect_vec();
        let mut points = vec![Point { threshold: f64::INFINITY, hits: 0, false_alarms: 0 }];
        for tied in listed.chunk_by(|a, b| a.0 == b.0) {
            let (last, hits) = (points[points.len() - 1], tied.iter().filter(|item| item.1).count());
            points.push(Point {
                threshold: tied[0].0,
                hits: last.hits + hits,
                false_alarms: last.false_alarms + tied.len() - hits,
            });
        }
        points.push(Point { threshold: 0.0, hits: true_ones, false_alarms: candidates - true_ones });
        Self(points)
    }

    fn everything(&self) -> &Point {
        self.0.last().expect("a curve has its ends")
    }

    pub fn recall(&self, point: &Point) -> f64 {
        point.hits as f64 / self.everything().hits as f64
    }

    pub fn false_positive_rate(&self, point: &Point) -> f64 {
        point.false_alarms as f64 / self.everything().false_alarms as f64
    }

    pub fn precision(&self, point: &Point) -> f64 {
        point.hits as f64 / (point.hits + point.false_alarms) as f64
    }

    /// What is more likely than not.
    pub fn likely(&self) -> &Point {
        &self.0[self.0.partition_point(|point| point.threshold > 0.5) - 1]
    }

    pub fn roc_auc(&self) -> f64 {
        let area = |[a, b]: &[Point; 2]| {
            (self.false_positive_rate(b) - self.false_positive_rate(a)) * self.recall(a).midpoint(self.recall(b))
        };
        self.0.array_windows().map(area).sum()
    }

    pub fn average_precision(&self) -> f64 {
        self.0.array_windows().map(|[a, b]| (self.recall(b) - self.recall(a)) * self.precision(b)).sum()
    }
}

impl Comparison {
    /// `edges` come strongest first.
    pub fn new(edges: &[Edge], consensus: &Dag, truth: &Dag) -> Self {
        let (pairs, true_ones) = (truth.variables() * (truth.variables() - 1) / 2, truth.arcs().count());
        let arcs = edges.iter().map(|edge| (edge.probability, truth.has_arc(edge.from, edge.to)));
        let adjacencies = links(edges).map(|link| (link.adjacency, truth.are_adjacent(link.from, link.to)));
        let classes = [consensus, truth].map(|dag| (dag, compelled_parents(dag, |_, _| false)));
        let states = |[a, b]: [Var; 2]| {
            let has = |parents: &[crate::dag::VarSet], from: Var, to: Var| parents[usize::from(to)].contains(from);
            classes
                .each_ref()
                .map(|(dag, compelled)| (dag.are_adjacent(a, b), has(compelled, a, b), has(compelled, b, a)))
        };
        let linked = consensus.arcs().chain(truth.arcs()).map(|[a, b]| [a.min(b), a.max(b)]).unique();
        let differing = linked.map(states).filter(|[found, known]| found != known).collect_vec();
        Self {
            curves: [Curve::new(arcs, true_ones, 2 * pairs), Curve::new(adjacencies, true_ones, pairs)],
            distances: [differing.len(), differing.iter().filter(|[found, known]| found.0 != known.0).count()],
        }
    }
}
