//! Chooses blocks of related nodes, without looking at any current graph.

use super::events::Feature;
use super::tables::Tables;
use crate::dag::{Var, VarSet};
use crate::mcmc::{Estimates, Stream};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;
use std::collections::BTreeMap;

/// How many tickets the strongest link holds in a draw.
const TICKETS: f64 = 16.0;

/// The extra tickets, among the seeds of ordinary blocks, of the node that mixes worst.
const FOCUS: f64 = 6.0;

/// How often a block of slow nodes takes its next node along a slow link.
const ALONG_SLOW_LINKS: f64 = 0.9;

/// Each node's neighbours, repeated by the strength of the link.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Links(Vec<Vec<Var>>);

impl Links {
    /// Strengths run from 0 to 1.
    fn new(variables: usize, links: impl Iterator<Item = (Var, Var, f64)>) -> Self {
        let mut tickets = vec![Vec::new(); variables];
        for (a, b, strength) in links {
            let count = (TICKETS * strength).round() as usize;
            tickets[usize::from(a)].extend(std::iter::repeat_n(b, count));
            tickets[usize::from(b)].extend(std::iter::repeat_n(a, count));
        }
        Self(tickets)
    }

    /// Two more tickets stand for any node at all.
    fn draw(&self, from: Var, rng: &mut Stream) -> Var {
        let tickets = &self.0[usize::from(from)];
        let drawn = tickets.get(rng.random_range(0..tickets.len() as u32 + 2) as usize);
        drawn.copied().unwrap_or_else(|| rng.random_range(0..self.0.len() as Var))
    }
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Affinity {
    adjacent: Links,
    seeds: Vec<Var>,
    /// For each pair, the largest variance per draw of any epoch. It is never forgotten, or a pair
    /// that the extra blocks had cured would lose them.
    slowness: BTreeMap<(Var, Var), f64>,
    slow: Links,
    slow_seeds: Vec<Var>,
}

impl Affinity {
    /// Before any draw, a node's neighbours are the members of its best parent sets.
    pub fn from_tables(variables: usize, tables: &Tables) -> Self {
        let best_sets = |child: Var| {
            tables.of(child).sets().iter().take(4).flat_map(VarSet::iter).map(move |parent| (parent, child, 0.3))
        };
        let adjacent = Links::new(variables, (0..variables as Var).flat_map(best_sets));
        let seeds = (0..variables as Var).collect_vec();
        Self { slowness: BTreeMap::new(), slow: adjacent.clone(), slow_seeds: seeds.clone(), adjacent, seeds }
    }

    /// Whether a stored affinity is one of so many variables.
    pub fn is_sound(&self, variables: usize) -> bool {
        let exist = |vars: &[Var]| vars.iter().all(|&var| usize::from(var) < variables);
        [&self.adjacent, &self.slow]
            .iter()
            .all(|links| links.0.len() == variables && links.0.iter().all(|vars| exist(vars)))
            && [&self.seeds, &self.slow_seeds].iter().all(|seeds| !seeds.is_empty() && exist(seeds))
            && self.slowness.keys().all(|&(a, b)| exist(&[a, b]))
    }

    #[must_use]
    pub fn adapted(&self, epoch: &Estimates) -> Self {
        let variables = self.adjacent.0.len();
        let (mut slowness, mut worst, mut adjacencies) = (self.slowness.clone(), vec![0.0f64; variables], Vec::new());
        let largest = epoch.largest_error().max(f64::MIN_POSITIVE);
        for estimate in epoch.iter() {
            let feature = Feature::from(estimate.event);
            let (Feature::Arc(a, b) | Feature::Adjacency(a, b)) = feature else { continue };
            let relative = (estimate.error / largest).powi(2);
            [a, b].map(usize::from).into_iter().for_each(|node| worst[node] = worst[node].max(relative));
            if TICKETS * relative >= 0.5 {
                let variance = slowness.entry((a.min(b), a.max(b))).or_default();
                *variance = variance.max(estimate.error.powi(2) * epoch.draws as f64);
            }
            if matches!(feature, Feature::Adjacency(..)) {
                adjacencies.push((a, b, estimate.mean.sqrt()));
            }
        }
        let seeds = (0..)
            .zip(worst)
            .flat_map(|(var, worst)| std::iter::repeat_n(var, 1 + (FOCUS * worst).round() as usize))
            .collect_vec();
        let slowest = slowness.values().copied().fold(f64::MIN_POSITIVE, f64::max);
        let slow = Links::new(variables, slowness.iter().map(|(&(a, b), variance)| (a, b, variance / slowest)));
        let slow_seeds = Some(slow.0.concat()).filter(|seeds| !seeds.is_empty()).unwrap_or_else(|| seeds.clone());
        Self { adjacent: Links::new(variables, adjacencies.into_iter()), seeds, slowness, slow, slow_seeds }
    }

    /// Nodes that are often adjacent.
    pub fn draw_block(&self, size: usize, rng: &mut Stream) -> VarSet {
        grow(&self.seeds, size, rng, |_| &self.adjacent)
    }

    /// Nodes whose edges mix slowly. Those of one mode change together, and so are linked.
    pub fn draw_slow_block(&self, size: usize, rng: &mut Stream) -> VarSet {
        grow(
            &self.slow_seeds,
            size,
            rng,
            |rng| if rng.random_bool(ALONG_SLOW_LINKS) { &self.slow } else { &self.adjacent },
        )
    }
}

fn grow<'a>(seeds: &[Var], size: usize, rng: &mut Stream, links: impl Fn(&mut Stream) -> &'a Links) -> VarSet {
    let mut block = VarSet::EMPTY.with(*seeds.choose(rng).expect("there is a variable"));
    while block.len() < size {
        let member = *block.as_slice().choose(rng).expect("the block has its seed");
        let next = links(rng).draw(member, rng);
        if !block.contains(next) {
            block = block.with(next);
        }
    }
    block
}
