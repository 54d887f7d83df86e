//! Independent graphs from the exact posterior, layer by layer.

use super::sums::Sums;
use super::weights::set_of;
use crate::clock::Clock;
use crate::dag::{Dag, Var, bits};
use crate::error::Result;
use crate::mcmc::{Stream, stream};
use crate::structure::roots::{Fit, Roots};
use crate::structure::target::Target;
use rand::RngExt;
use rayon::prelude::*;

struct Unfinished {
    index: u64,
    /// Where the next layer stands, and where each placed node does.
    next: Fit,
    fits: Vec<Fit>,
    rng: Stream,
}

/// A draw that rounding leaves without a choice is dropped.
pub fn graphs(target: &Target, sums: &Sums, count: u64, seed: u64, clock: &Clock) -> Result<Vec<Dag>> {
    let variables = target.variables();
    let start = |index| Unfinished {
        index,
        next: Fit::default(),
        fits: vec![Fit::default(); variables],
        rng: stream(seed, index),
    };
    let (mut open, mut layered, mut roots) = ((0..count).map(start).collect::<Vec<_>>(), Vec::new(), Roots::default());
    while !open.is_empty() {
        // Draws that stand alike share the table of the next layer's chances.
        open.sort_by_key(|draw| draw.next);
        let mut prepared = None;
        for mut draw in std::mem::take(&mut open) {
            if prepared.replace(draw.next) != Some(draw.next) {
                clock.check()?;
                roots.prepare(variables, draw.next, |node, set| sums.weights.get(node, set), |set| sums.rest[set]);
            }
            let Some(layer) = roots.draw(&mut draw.rng) else { continue };
            bits(layer as usize).for_each(|node| draw.fits[node] = draw.next);
            draw.next = draw.next.after(layer);
            if draw.next.placed.count_ones() as usize == variables { &mut layered } else { &mut open }.push(draw);
        }
    }
    layered.sort_by_key(|draw| draw.index);
    let finish = |mut draw: Unfinished| {
        let mut dag = Dag::empty(variables);
        for (node, &fit) in draw.fits.iter().enumerate() {
            let parents = Some(parents(sums, node, fit, target.max_parents, &mut draw.rng))
                .filter(|&mask| fit.admits(mask as u32));
            dag.set_parents(node as Var, parents.map(set_of).filter(|parents| target.allows(node as Var, parents))?);
        }
        Some(dag)
    };
    Ok(layered.into_par_iter().filter_map(finish).collect())
}

/// Decides on each placed variable in turn. The weight of the sets that hold those chosen so far
/// follows from A by inclusion and exclusion.
fn parents(sums: &Sums, node: usize, fit: Fit, most: usize, rng: &mut Stream) -> usize {
    let (placed, last) = (fit.placed as usize, fit.last as usize);
    let within = |set: usize| libm::exp(sums.weights.ln(node, set) - sums.weights.ln(node, placed));
    let admitted = |set: usize| within(set) - if last == 0 { 0.0 } else { within(set & !last) };
    let (mut open, mut chosen, mut total) = (placed, 0usize, admitted(placed));
    for bit in bits(placed).map(|var| 1 << var) {
        let subsets = std::iter::successors(Some(chosen), |&subset| Some(subset.checked_sub(1)? & chosen));
        let signed = |subset: usize| {
            admitted(open & !bit & !subset) * if subset.count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
        };
        let without: f64 = subsets.map(signed).sum();
        if rng.random::<f64>() * total < without || chosen.count_ones() as usize == most {
            (open, total) = (open & !bit, without);
        } else {
            (chosen, total) = (chosen | bit, total - without);
        }
    }
    chosen
}
