//! From a file to a table, with an account of how it was read.

use super::column::{Column, ColumnReport, Kind};
use super::continuous::{Transform, default_bins};
use super::gaps::{GapSpellings, Missing, retain};
use super::header::{Role, check_body, check_header, roles};

use super::raw::{RawColumn, read_rows};
use super::records::Records;
use super::{Table, interventions, twins};
use crate::clock::Clock;
use crate::error::{Result, refuse};

use itertools::Itertools;
use rayon::prelude::*;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ScoreKind {
    /// For categorical variables; continuous ones are cut into bins
    Bdeu,
    /// For continuous variables, with linear Gaussian links
    Bge,
}

/// Each entry of a list of columns is one name, or else several separated by commas.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The spellings of a gap, instead of the usual ones. An empty cell is always one.
    pub gaps: Option<Vec<String>>,
    pub missing: Missing,
    pub categorical: Vec<String>,
    pub continuous: Vec<String>,
    pub ignore: Vec<String>,
    pub interventions: Option<String>,
    /// Without it, BGe if every column is continuous.
    pub score: Option<ScoreKind>,
    pub bins: Option<usize>,
    pub transform: Transform,
    pub keep_duplicates: bool,
    pub keep_constants: bool,
}

/// How a file was read.
pub struct Account {
    /// Every column of the file, in order.
    pub columns: Vec<ColumnReport>,
    /// Such as "separated by commas".
    pub form: String,
    pub title_lines: usize,
    pub dropped_rows: usize,
    pub gap_spellings: Vec<String>,
    /// Columns in which spellings that differ in letter case became one level.
    pub joined_case: Vec<String>,
}

pub struct Reading {
    pub table: Table,
    pub account: Account,
}

/// Typed columns, before any is brought to a model's form.
pub(super) struct Parsed {
    pub columns: Vec<Column>,
    pub set_by_hand: Vec<Vec<u32>>,
    pub rows: usize,
    pub account: Account,
}

impl Account {
    pub(super) fn note_columns(&mut self, columns: &[Column]) {
        self.columns = columns.iter().map(|column| column.report.clone()).collect();
        self.joined_case =
            columns.iter().filter(|column| column.joined_case).map(|column| column.report.name.clone()).collect();
    }
}

/// With an outcome, given with its position, all other numbers are measurements.
pub(super) fn parse(
    mut records: Records,
    options: &ReadOptions,
    outcome: Option<(usize, Kind)>,
    clock: &Clock,
) -> Result<Parsed> {
    check_header(&records)?;
    let mut roles = roles(&records, options)?;
    if let Some((position, kind)) = outcome.filter(|&(position, _)| roles[position] == Role::Variable(None)) {
        roles[position] = Role::Variable(Some(kind));
    }
    let gaps = GapSpellings::new(options.gaps.as_deref());

    let stays_text = |role: Role| matches!(role, Role::Interventions | Role::Variable(Some(Kind::Categorical)));
    let mut raw =
        roles.iter().map(|&role| (role != Role::Ignored).then(|| RawColumn::new(stays_text(role)))).collect_vec();
    let rows = read_rows(&mut records, &mut raw, clock)?;
    check_body(&records, &raw, rows)?;
    let set_by_hand =
        match roles.iter().position(|&role| role == Role::Interventions).and_then(|position| raw[position].take()) {
            Some(targets) => interventions::rows_by_column(&targets, &records.header, &gaps)?,
            None => vec![Vec::new(); roles.len()],
        };
    let has_decimal_commas = raw.iter().flatten().any(|column| column.notation.has_decimal_commas());
    let interpret = |(position, (name, raw)): (usize, (&String, Option<RawColumn>))| match (roles[position], raw) {
        _ if name.is_empty() => Ok(Column::ignored(format!("(column {})", position + 1), "has no name")),
        (Role::Variable(declared), Some(raw)) => {
            let notation = raw.notation;
            let column = Column::new(name.clone(), raw, declared, outcome.is_none(), &gaps)?;
            if column.report.kind == Kind::Continuous {
                notation.check(name, has_decimal_commas)?;
            }
            Ok(column)
        }
        (Role::Interventions, _) => Ok(Column::ignored(name.clone(), "names the interventions")),
        _ => Ok(Column::ignored(name.clone(), "named in --ignore")),
    };
    let columns: Vec<Result<Column>> = records.header.par_iter().zip(raw).enumerate().map(interpret).collect();
    let columns: Vec<Column> = columns.into_iter().collect::<Result<_>>()?;
    clock.check()?;

    let gap_spellings =
        columns.iter().flat_map(|column| &column.gap_spellings).map(|gap| gap.text.clone()).sorted().dedup().collect();
    let Records { form, title_lines, .. } = records;
    let account =
        Account { columns: Vec::new(), form, title_lines, dropped_rows: 0, gap_spellings, joined_case: Vec::new() };
    Ok(Parsed { columns, set_by_hand, rows, account })
}

pub fn read(path: &Path, options: &ReadOptions, clock: &Clock) -> Result<Reading> {
    let Parsed { mut columns, mut set_by_hand, rows, mut account } = parse(Records::open(path)?, options, None, clock)?;
    let kept_rows = if options.missing == Missing::Drop {
        drop_rows_with_gaps(&mut columns, &mut set_by_hand, rows)?
    } else {
        rows
    };
    account.dropped_rows = rows - kept_rows;
    encode(&mut columns, options, kept_rows, clock)?;
    if !options.keep_duplicates {
        twins::set_aside(&mut columns);
    }
    let variables = columns.iter_mut().zip(set_by_hand).filter(|(column, _)| column.is_variable());
    let variables = variables.map(|(column, set_by_hand)| column.take_variable(set_by_hand)).collect_vec();
    if variables.len() < 2 {
        let left_out = columns.iter().filter(|column| !column.is_variable()).map(|column| &column.report);
        let reasons: String = left_out
            .take(5)
            .map(|report| {
                format!("; {:?} is left out ({})", report.name, report.reason.as_deref().unwrap_or("a duplicate"))
            })
            .collect();
        refuse!(
            "{} has {} usable column(s), and a network needs two{reasons}. Separate columns by commas, semicolons, tabs or bars, and check that they vary",
            path.display(),
            variables.len()
        );
    }
    account.note_columns(&columns);
    Ok(Reading { table: Table::new(variables), account })
}

/// Returns how many rows are left.
fn drop_rows_with_gaps(columns: &mut [Column], set_by_hand: &mut [Vec<u32>], rows: usize) -> Result<usize> {
    let mut keep = vec![true; rows];
    columns.iter().flat_map(Column::gap_rows).for_each(|row| keep[row as usize] = false);
    let mut kept = (0..rows as u32).collect_vec();
    retain(&mut kept, &keep);
    if kept.is_empty() {
        refuse!(
            "every row has a gap, so --missing drop leaves none. Use --missing impute, or --ignore the emptiest columns"
        );
    }
    columns.iter_mut().for_each(|column| column.retain_rows(&keep));
    for rows in set_by_hand {
        *rows = rows.iter().filter_map(|row| Some(kept.binary_search(row).ok()? as u32)).collect();
    }
    Ok(kept.len())
}

/// Chooses the score, and brings every column to the form that it takes.
fn encode(columns: &mut [Column], options: &ReadOptions, rows: usize, clock: &Clock) -> Result<()> {
    let gaps_are_levels = |column: &Column| options.missing == Missing::Level && column.report.missing > 0;
    for column in
        columns.iter_mut().filter(|column| column.is_constant() && !gaps_are_levels(column) && !options.keep_constants)
    {
        column.leave_out("constant");
    }
    let needs_levels = |column: &Column| column.report.kind == Kind::Categorical || gaps_are_levels(column);
    let score = options.score.unwrap_or(if options.bins.is_some() || columns.iter().any(needs_levels) {
        ScoreKind::Bdeu
    } else {
        ScoreKind::Bge
    });
    let encode_column = |column: &mut Column| {
        clock.check()?;
        if score == ScoreKind::Bge {
            if gaps_are_levels(column) || !column.make_continuous() {
                refuse!(
                    "--score bge needs numbers, but {:?} has levels. Leave it out with --ignore, or use --score bdeu",
                    column.report.name
                );
            }
            column.standardise(options.transform);
        } else if column.report.kind == Kind::Continuous {
            column.cut(options.bins.unwrap_or(default_bins(rows)));
        }
        if gaps_are_levels(column) {
            column.make_gaps_a_level();
        }
        Ok(())
    };
    columns
        .par_iter_mut()
        .filter(|column| column.is_variable())
        .map(encode_column)
        .collect::<Vec<_>>()
        .into_iter()
        .collect()
}
