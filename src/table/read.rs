//! From a file to a table, with an account of how it was read.

use super::column::{Column, ColumnReport, Kind};
use super::levels::{GAP, RawColumn};
use super::records::Records;
use super::{MOST_COLUMNS, MOST_LEVELS, MOST_ROWS, Table, Variable};
use crate::clock::Clock;
use crate::error::{Result, refuse};
use hashbrown::HashMap;
use itertools::Itertools;
use rayon::prelude::*;
use std::path::Path;

pub const DEFAULT_GAPS: [&str; 5] = ["", "NA", "NaN", "?", "*"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Missing {
    /// A gap is a level of its own
    Level,
    /// Rows with a gap are left out
    Drop,
}

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The spellings of a gap, instead of [`DEFAULT_GAPS`]. An empty cell is always one.
    pub gaps: Option<Vec<String>>,
    /// Without this, a table with gaps is refused.
    pub missing: Option<Missing>,
    pub categorical: Vec<String>,
    pub ignore: Vec<String>,
    pub keep_duplicates: bool,
    pub keep_constants: bool,
}

pub struct Reading {
    pub table: Table,
    /// Every column of the file, in order.
    pub columns: Vec<ColumnReport>,
    pub separator: u8,
    pub title_lines: usize,
    pub dropped_rows: usize,
    pub gap_spellings: Vec<String>,
    /// Columns in which spellings that differ in letter case became one level.
    pub joined_case: Vec<String>,
}

pub fn read(path: &Path, options: &ReadOptions, clock: &Clock) -> Result<Reading> {
    let mut records = Records::open(path)?;
    check_header(&records)?;
    let options = &ReadOptions {
        categorical: find_columns("--categorical", &options.categorical, &records)?,
        ignore: find_columns("--ignore", &options.ignore, &records)?,
        ..options.clone()
    };
    let raw = read_rows(&mut records, options, clock)?;
    let gaps = options.gaps.clone().unwrap_or_else(|| DEFAULT_GAPS.map(String::from).into());
    let is_gap = |text: &str| text.is_empty() || gaps.iter().any(|gap| gap.trim().eq_ignore_ascii_case(text));
    let interpret = |(position, (name, raw)): (usize, (&String, Option<RawColumn>))| match raw {
        None => Ok(Column::ignored(name.clone(), "named in --ignore")),
        Some(_) if name.is_empty() => Ok(Column::ignored(format!("(column {})", position + 1), "has no name")),
        Some(raw) => Column::new(name.clone(), raw, options.categorical.contains(name), is_gap),
    };
    let columns: Vec<Result<Column>> = records.header.par_iter().zip(raw).enumerate().map(interpret).collect();
    let mut columns: Vec<Column> = columns.into_iter().collect::<Result<_>>()?;

    let gap_spellings =
        columns.iter().flat_map(|column| &column.gaps).map(|(text, _)| text.clone()).sorted().dedup().collect();
    let dropped_rows = settle_gaps(&mut columns, options.missing)?;
    for column in columns.iter_mut().filter(|column| column.report.levels == 1 && !options.keep_constants) {
        *column = Column::ignored(std::mem::take(&mut column.report.name), "constant");
    }
    if !options.keep_duplicates {
        set_twins_aside(&mut columns);
    }
    let mut variables = Vec::new();
    for column in columns.iter_mut().filter(|column| column.is_variable()) {
        if column.report.levels > MOST_LEVELS {
            refuse!(
                "column {:?} has more than {MOST_LEVELS} levels with its gaps. Group its levels, or leave it out with --ignore",
                column.report.name
            );
        }
        variables.push(Variable {
            name: column.report.name.clone(),
            levels: column.report.levels,
            codes: std::mem::take(&mut column.codes),
        });
    }
    if variables.len() < 2 {
        let left_out = columns.iter().filter(|column| !column.is_variable()).map(|column| &column.report);
        let reasons: String = left_out
            .take(5)
            .map(|report| format!("; {:?} is left out ({})", report.name, report.reason.unwrap_or("a duplicate")))
            .collect();
        refuse!(
            "{} has {} usable column(s), and a network needs two{reasons}. Separate columns by commas, semicolons, tabs or bars, and check that they vary",
            path.display(),
            variables.len()
        );
    }
    Ok(Reading {
        table: Table::new(variables),
        joined_case: columns
            .iter()
            .filter(|column| column.joined_case)
            .map(|column| column.report.name.clone())
            .collect(),
        columns: columns.into_iter().map(|column| column.report).collect(),
        separator: records.separator,
        title_lines: records.title_lines,
        dropped_rows,
        gap_spellings,
    })
}

fn check_header(records: &Records) -> Result<()> {
    let (path, header) = (records.path.display(), &records.header);
    if header.len() > MOST_COLUMNS {
        refuse!(
            "{path} has {} columns, and the limit is {MOST_COLUMNS}. Keep the columns that matter most; rows should be cases",
            header.len()
        );
    }
    let mut positions = HashMap::new();
    for (position, name) in header.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        if let Some(earlier) = positions.insert(name, position) {
            refuse!(
                "{path}, line {}: columns {} and {} are both named {name:?}. The table must start with a header that gives each column its own name",
                records.line(),
                earlier + 1,
                position + 1
            );
        }
    }
    Ok(())
}

/// Each entry is a column's name, or else several separated by commas.
fn find_columns(flag: &str, entries: &[String], records: &Records) -> Result<Vec<String>> {
    let header = &records.header;
    let split = |entry: &String| {
        if header.contains(entry) {
            vec![entry.clone()]
        } else {
            entry.split(',').map(|name| name.trim().into()).collect()
        }
    };
    let names: Vec<String> = entries.iter().flat_map(split).collect();
    if let Some(unknown) = names.iter().find(|name| !header.contains(name)) {
        refuse!(
            "{flag} names {unknown:?}, which is no column of {}. Its columns start with {:?}",
            records.path.display(),
            &header[..header.len().min(8)]
        );
    }
    Ok(names)
}

/// `None` for the columns that the user asked to ignore.
fn read_rows(records: &mut Records, options: &ReadOptions, clock: &Clock) -> Result<Vec<Option<RawColumn>>> {
    let mut columns: Vec<_> =
        records.header.iter().map(|name| (!options.ignore.contains(name)).then(RawColumn::default)).collect();
    let rows_between_checks = (1 << 16) / columns.len() + 1;
    let mut rows = 0;
    while records.next_row()? {
        rows += 1;
        if rows % rows_between_checks == 0 {
            clock.check()?;
        }
        if rows > MOST_ROWS {
            refuse!(
                "{} has more than {MOST_ROWS} rows, which is the limit. Use a random sample of them",
                records.path.display()
            );
        }
        for (column, cell) in columns.iter_mut().zip(records.cells()) {
            if let Some(column) = column {
                column.push(cell, records)?;
            }
        }
    }
    if rows == 0 {
        refuse!("{} has a header but no rows. Add one row for each case", records.path.display());
    }
    let named = || {
        records
            .header
            .iter()
            .zip(&columns)
            .filter(|(name, _)| !name.is_empty())
            .filter_map(|(name, column)| Some((name, column.as_ref()?)))
    };
    let echoes: Vec<_> =
        named().filter_map(|(name, column)| column.spellings.iter().find(|spelling| spelling.text == *name)).collect();
    if 2 * echoes.len() > named().count() {
        refuse!(
            "{}, line {}: the column name {:?} is also a value, as are most of the others. Add a header if there is none, or remove its repeats",
            records.path.display(),
            echoes[0].first_line,
            echoes[0].text
        );
    }
    Ok(columns)
}

/// Returns how many rows were dropped.
fn settle_gaps(columns: &mut [Column], missing: Option<Missing>) -> Result<usize> {
    let with_gaps = || columns.iter().filter(|column| column.report.missing > 0);
    let Some(first) = with_gaps().next() else { return Ok(0) };
    match missing {
        None => refuse!(
            "the table has {} gap(s), such as {:?} on line {} of column {:?}. Choose --missing level (a gap is a level of its own) or --missing drop (leave such rows out); if that spelling is a real level, list the true gaps with --na",
            with_gaps().map(|column| column.report.missing).sum::<usize>(),
            first.gaps[0].0,
            first.gaps[0].1,
            first.report.name
        ),
        Some(Missing::Level) => {
            columns.iter_mut().for_each(Column::make_gaps_a_level);
            Ok(0)
        }
        Some(Missing::Drop) => {
            let mut keep = vec![true; first.codes.len()];
            for column in with_gaps() {
                keep.iter_mut().zip(&column.codes).for_each(|(keep, &code)| *keep &= code != GAP);
            }
            if !keep.contains(&true) {
                refuse!(
                    "every row has a gap, so --missing drop leaves none. Use --missing level, or --ignore the emptiest columns"
                );
            }
            columns.iter_mut().filter(|column| column.is_variable()).for_each(|column| column.retain_rows(&keep));
            Ok(keep.iter().filter(|&&keep| !keep).count())
        }
    }
}

/// Twins would split their real edges between them.
fn set_twins_aside(columns: &mut [Column]) {
    let fingerprint = |column: &Column| {
        column
            .pattern()
            .fold(0u64, |hash, code| (hash.rotate_left(5) ^ u64::from(code)).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    };
    let fingerprints: Vec<u64> = columns.par_iter().map(fingerprint).collect();
    let mut originals = HashMap::<u64, Vec<usize>>::new();
    for (position, fingerprint) in fingerprints.into_iter().enumerate() {
        if !columns[position].is_variable() {
            continue;
        }
        let alike = originals.entry(fingerprint).or_default();
        match alike.iter().find(|&&earlier| columns[earlier].pattern().eq(columns[position].pattern())) {
            Some(&earlier) => {
                columns[position].report.twin_of = Some(columns[earlier].report.name.clone());
                columns[position].report.kind = Kind::Duplicate;
            }
            None => alike.push(position),
        }
    }
}
