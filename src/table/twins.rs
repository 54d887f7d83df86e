//! Sets aside columns that repeat an earlier one, since twins split their real edges.

use super::column::{Column, Kind};
use super::raw::GAP;
use hashbrown::HashMap;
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

pub fn set_aside(columns: &mut [Column]) {
    let mix = |hash: u64, value: i64| (hash.rotate_left(5) ^ value as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let fingerprints: Vec<u64> =
        columns.par_iter().map(|column| pattern(column).take(FINGERPRINT_ROWS).fold(0, mix)).collect();
    let mut originals = HashMap::<u64, Vec<usize>>::new();
    for (position, fingerprint) in fingerprints.into_iter().enumerate() {
        if !columns[position].is_variable() {
            continue;
        }
        let alike = originals.entry(fingerprint).or_default();
        match alike.iter().find(|&&earlier| pattern(&columns[earlier]).eq(pattern(&columns[position]))) {
            Some(&earlier) => {
                columns[position].report.twin_of = Some(columns[earlier].report.name.clone());
                columns[position].report.kind = Kind::Duplicate;
            }
            None => alike.push(position),
        }
    }
}
