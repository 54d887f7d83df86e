//! The column that names, for each row, the variables that an experiment set.

use super::gaps::GapSpellings;
use super::names::Names;
use super::raw::RawColumn;
use crate::error::{Result, refuse};
use itertools::Itertools;

/// For each column of the header, the rows where it was set by hand.
pub fn rows_by_column(targets: &RawColumn, header: &[String], gaps: &GapSpellings) -> Result<Vec<Vec<u32>>> {
    if targets.overflowed {
        refuse!(
            "the column of interventions has too many different entries. It should name the variables that were set, separated by ;"
        );
    }
    let names = Names::new(header.iter().map(String::as_str));
    let mut columns_of_spelling = Vec::new();
    for spelling in &targets.spellings {
        let mut columns = Vec::new();
        for name in spelling.text.split(';').map(str::trim) {
            match names.find(name) {
                _ if name.is_empty() => {}
                Some(column) => columns.push(column),
                None if gaps.contains(name) || name.eq_ignore_ascii_case("none") => {}
                None => refuse!(
                    "line {}: the intervention on {name:?} names no column. {}",
                    spelling.first_line,
                    names.suggest(name)
                ),
            }
        }
        columns_of_spelling.push(columns.into_iter().unique().collect_vec());
    }
    let mut rows = vec![Vec::new(); header.len()];
    for (row, &code) in (0..).zip(&targets.codes) {
        columns_of_spelling[usize::from(code)].iter().for_each(|&column| rows[column].push(row));
    }
    Ok(rows)
}
