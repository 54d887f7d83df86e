//! Reads a table as one outcome and its predictors.

use super::column::{Column, Kind};
use super::gaps::Missing;
use super::input::{Data, Input};
use super::names::Names;
use super::read::{Account, Parsed, ReadOptions, complete_rows, parse};
use super::{ColumnReport, GAP, Values};
use crate::clock::Clock;
use crate::error::{Result, refuse};
use itertools::Itertools;

/// The column to explain, the flag that names it, and what it must be.
pub struct Outcome<'a> {
    pub flag: &'static str,
    pub name: &'a str,
    pub kind: Kind,
}

pub struct Supervised {
    pub outcome: (ColumnReport, Values),
    /// Every report, and the values that this rank has read, in the columns' own units.
    pub predictors: (Vec<ColumnReport>, Vec<Values>),
    pub rows: usize,
    pub rows_without_outcome: usize,
    pub account: Account,
}

pub fn read_supervised(data: Data, outcome: &Outcome, options: &ReadOptions, clock: &Clock) -> Result<Supervised> {
    let (input, Outcome { flag, name, kind }) = (Input::open(data, options.gaps.as_deref())?, outcome);
    let names = || Names::new(input.header.iter().map(String::as_str));
    let Some(place) = names().find(name) else {
        refuse!("{flag} names {name:?}, which is no column of {}. {}", input.name, names().suggest(name));
    };
    let Parsed { held, mut columns, rows: all_rows, mut account, .. } =
        parse(input, options, Some((place, *kind)), clock)?;
    let (team, own) = (&clock.grid().shards, held.contains(&place).then(|| place - held.start));
    let as_read = team.first(own.map(|own| columns[own].report.clone())).expect("some rank has read it");
    if as_read.kind != *kind {
        refuse!("{flag} names {name:?}, which is empty or is named in another flag. Name the column to explain, once");
    }
    let rows_without_outcome = as_read.missing;
    let checked =
        columns.iter().enumerate().filter(|&(other, _)| Some(other) == own || options.missing == Missing::Drop);
    let keep = complete_rows(checked.map(|(_, column)| column), all_rows, team);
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
        refuse!("no row of {} is left once those with gaps are dropped. Use --missing impute", account.name);
    }
    if team.any([own.is_some_and(|own| columns[own].is_constant())]) == [true] {
        refuse!(
            "{name:?} has the same value in all {rows} usable rows, so there is nothing to explain. Check {flag} and the gaps"
        );
    }
    columns.iter_mut().filter(|column| column.is_constant()).for_each(|column| column.leave_out("constant"));
    account.note_columns(&columns, team);
    let Column { codes, numbers, .. } = own.map(|own| columns.remove(own)).unwrap_or_default();
    let whole = Values { codes: team.join(&codes).into(), reals: team.join(&numbers).into(), ..Values::default() };
    let mut predictors = account.columns.clone();
    let outcome = (predictors.remove(place), whole);
    predictors.retain(ColumnReport::is_variable);
    let values = |column: Column| Values { codes: column.codes, reals: column.numbers, ..Values::default() };
    let values = columns.into_iter().filter(Column::is_variable).map(values).collect_vec();
    if predictors.is_empty() {
        refuse!(
            "{} has no usable column besides {name:?}. Add predictors that vary, and separate columns by commas, semicolons or tabs",
            account.name
        );
    }
    Ok(Supervised { outcome, predictors: (predictors, values), rows, rows_without_outcome, account })
}
