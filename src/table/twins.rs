//! Sets aside columns that repeat an earlier one, since twins split their real edges.

use super::column::{Column, Kind};
use super::raw::GAP;
use crate::grid::Team;
use hashbrown::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

/// Standardised values that agree to this many parts are the same.
const RESOLUTION: f64 = 1e6;

/// Enough rows to tell nearly all columns apart; those that they do not are compared in full.
const FINGERPRINT_ROWS: usize = 10_000;

/// Equal for twins: levels numbered as they first appear, or values with the first sign positive.
fn pattern(column: &Column) -> impl Iterator<Item = i64> {
    let (mut seen, mut next) = (vec![-1; column.report.levels], 0);
    let levels = column.codes.iter().map(move |&code| {
        let Some(number) = seen.get_mut(usize::from(code)).filter(|_| code != GAP) else { return i64::MIN };
        if *number < 0 {
            (*number, next) = (next, next + 1);
        }
        *number
    });
    let sign = column.numbers.iter().find(|value| value.abs() > 0.1).map_or(1.0, |value| value.signum());
    levels.chain(
        column
            .numbers
            .iter()
            .map(move |value| if value.is_nan() { i64::MIN } else { (sign * value * RESOLUTION).round() as i64 }),
    )
}

/// Of the first `rows`. With 128 bits, no two patterns share one by chance.
fn fingerprint(column: &Column, rows: usize) -> [u8; 16] {
    let (mut hash, mut pattern) = (xxhash_rust::xxh3::Xxh3::new(), pattern(column).take(rows).peekable());
    while pattern.peek().is_some() {
        hash.update(bytemuck::cast_slice(&pattern.by_ref().take(FINGERPRINT_ROWS).collect_vec()));
    }
    hash.digest128().to_le_bytes()
}

/// The members of `team` each have some of the columns.
pub fn set_aside(columns: &mut [Column], team: &Team) {
    let mut variables = columns.iter_mut().filter(|column| column.is_variable()).collect_vec();
    let starts: Vec<_> = variables.par_iter().map(|column| fingerprint(column, FINGERPRINT_ROWS)).collect();
    let alike = team.collect(starts.clone()).into_iter().counts();
    let whole = |(column, start): (&&mut Column, _)| {
        (alike[&start] > 1).then(|| (fingerprint(column, usize::MAX), column.report.name.clone()))
    };
    let wholes: Vec<_> = variables.par_iter().zip(starts).map(whole).collect();
    let originals: HashMap<_, _> = team.collect(wholes.clone()).into_iter().flatten().rev().collect();
    for (column, whole) in variables.iter_mut().zip(wholes) {
        if let Some((whole, _)) = whole.filter(|(whole, name)| originals[whole] != *name) {
            (column.report.kind, column.report.twin_of) = (Kind::Duplicate, Some(originals[&whole].clone()));
        }
    }
}
