//! Frees the chains that burn-in finds trapped far below another of their population.
//!
//! With many rows, a chain that starts in the wrong order builds a dense graph, whose every
//! neighbour is worse still. Heat hardly helps, since the score's steps grow with the rows.

use crate::table::Table;
use serde::{Deserialize, Serialize};

/// A straggler's best in a whole epoch is this many nats below the leader's worst.
const MARGIN: f64 = 20.0;
/// With fewer, chains leave their traps by themselves, and their different starts are worth more.
const FEWEST_ROWS: usize = 10_000;
/// In any one column. With more, completed tables no longer tell which of two graphs is the likelier.
const MOST_GAPS: f64 = 0.05;

pub fn are_freed_on(table: &Table) -> bool {
    table.rows() >= FEWEST_ROWS
        && table.vars().all(|var| table.gaps(var).len() as f64 <= MOST_GAPS * table.rows() as f64)
}

/// The lowest and the highest log likelihood and log weight of each member, in this epoch.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ranges(Vec<[[f64; 2]; 2]>);

impl Ranges {
    pub fn note(&mut self, member: usize, heights: [f64; 2]) {
        self.0.resize(self.0.len().max(member + 1), [[f64::MAX, f64::MIN]; 2]);
        for ([low, high], height) in self.0[member].iter_mut().zip(heights) {
            (*low, *high) = (low.min(height), high.max(height));
        }
    }

    /// Each straggler with the member that it should start again from.
    ///
    /// It must trail in likelihood too: a mode of many light graphs trails in weight, and may yet matter.
    pub fn stragglers(&self, members: usize) -> Vec<[usize; 2]> {
        let ranges = &self.0[..members.min(self.0.len())];
        let Some(leader) = (0..ranges.len()).max_by(|&a, &b| ranges[a][1][0].total_cmp(&ranges[b][1][0])) else {
            return Vec::new();
        };
        let trails = |member: &usize| {
            ranges[*member].iter().zip(ranges[leader]).all(|([_, high], [low, _])| high + MARGIN < low)
        };
        (0..ranges.len()).filter(|&member| member != leader).filter(trails).map(|member| [member, leader]).collect()
    }
}

#[test]
fn only_a_chain_that_always_trails_in_both_is_a_straggler() {
    let mut ranges = Ranges::default();
    let visits = [
        [[0.0, 0.0], [-5.0, -5.0]],
        [[-90.0, -90.0], [-60.0, -60.0]],
        [[-90.0, -90.0], [-9.0, -9.0]],
        [[3.0, -70.0]; 2],
    ];
    for (member, heights) in visits.into_iter().enumerate() {
        heights.into_iter().for_each(|heights| ranges.note(member, heights));
    }
    assert_eq!(ranges.stragglers(4), [[1, 0]]);
}
