//! HSMHS's arc move: proposes a pair's state as often as other members have it.

use super::Proposal;
use crate::dag::{Dag, Var};
use crate::mcmc::Stream;
use rand::RngExt;

/// Whether there is an arc each way.
type State = [bool; 2];

const STATES: [State; 3] = [[false, false], [true, false], [false, true]];

pub fn propose(dag: &Dag, a: Var, b: Var, others: &[&Dag], rng: &mut Stream) -> Option<Proposal> {
    let state = |dag: &Dag| [dag.has_arc(a, b), dag.has_arc(b, a)];
    let drawn = rng.random_range(0..(others.len() + STATES.len()) as u32) as usize;
    let (old, new) = (state(dag), others.get(drawn).map_or_else(|| STATES[drawn - others.len()], |other| state(other)));
    if new == old {
        return None;
    }
    let weight = |wanted: State| (1 + others.iter().filter(|other| state(other) == wanted).count()) as f64;
    let changed = [(a, b), (b, a)].into_iter().enumerate().filter(|&(way, _)| old[way] != new[way]);
    let changes = changed.map(|(way, (from, to))| {
        (to, if new[way] { dag.parents(to).with(from) } else { dag.parents(to).without(from) })
    });
    Some(Proposal::new(changes, libm::log(weight(old) / weight(new))))
}
