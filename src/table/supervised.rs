//! Reads a table as one outcome and its predictors.

use super::column::{Column, Kind};
use super::gaps::Missing;
use super::names::Names;
use super::read::{Account, Parsed, ReadOptions, parse};
use super::{ColumnReport, GAP, Records, Values};
use crate::clock::Clock;
use crate::error::{Result, refuse};
use itertools::Itertools;
use std::path::Path;

/// The column to explain, the flag that names it, and what it must be.
pub struct Outcome<'a> {
    pub flag: &'static str,
    pub name: &'a str,
    pub kind: Kind,
}

pub struct Supervised {
    pub outcome: (ColumnReport, Values),
    /// In the columns' own units.
    pub predictors: (Vec<ColumnReport>, Vec<Values>),
    pub rows: usize,
    pub rows_without_outcome: usize,
    pub account: Account,
}

pub fn read_supervised(path: &Path, outcome: &Outcome, options: &ReadOptions, clock: &Clock) -> Result<Supervised> {
    let (records, Outcome { flag, name, kind }) = (Records::open(path)?, outcome);
    let names = || Names::new(records.header.iter().map(String::as_str));
    let Some(place) = names().find(name) else {
        refuse!("{flag} names {name:?}, which is no column of {}. {}", path.display(), names().suggest(name));
    };
    let Parsed { mut columns, rows: all_rows, mut account, .. } = parse(records, options, Some((place, *kind)), clock)?;
    if columns[place].report.kind != *kind {
        refuse!("{flag} names {name:?}, which is empty or is named in another flag. Name the column to explain, once");
    }
    let rows_without_outcome = columns[place].report.missing;
    let mut keep = vec![true; all_rows];
    let checked = columns.iter().enumerate().filter(|&(other, _)| other == place || options.missing == Missing::Drop);
    checked.flat_map(|(_, column)| column.gap_rows()).for_each(|row| keep[row as usize] = false);
    let rows = keep.iter().filter(|&&keep| keep).count();
    account.dropped_rows = all_rows - rows - rows_without_outcome;
    for column in columns.iter_mut().filter(|column| column.is_variable()) {
        if rows < all_rows {
            column.retain_rows(&keep);
        }
        if options.missing == Missing::Level && column.codes.contains(&GAP) {
            column.make_gaps_a_level();
        }
    }
    if rows == 0 {
        refuse!("no row of {} is left once those with gaps are dropped. Use --missing impute", path.display());
    }
    if columns[place].is_constant() {
        refuse!(
            "{name:?} has the same value in all {rows} usable rows, so there is nothing to explain. Check {flag} and the gaps"
        );
    }
    columns.iter_mut().filter(|column| column.is_constant()).for_each(|column| column.leave_out("constant"));
    account.note_columns(&columns);
    let with_values =
        |column: Column| (column.report, Values { codes: column.codes, reals: column.numbers, ..Values::default() });
    let outcome = with_values(columns.remove(place));
    let predictors = columns.into_iter().filter(Column::is_variable).map(with_values).collect_vec();
    if predictors.is_empty() {
        refuse!(
            "{} has no usable column besides {name:?}. Add predictors that vary, and separate columns by commas, semicolons or tabs",
            path.display()
        );
    }
    Ok(Supervised { outcome, predictors: predictors.into_iter().unzip(), rows, rows_without_outcome, account })
}
