//! From a file to a table, with an account of how it was read.

use super::column::{Column, ColumnReport, Kind};
use super::continuous::{Transform, default_bins};
use super::gaps::{Missing, retain};
use super::header::{Role, roles};

use super::input::{Data, Input};
use super::raw::RawColumn;
use super::{Table, interventions, twins};
use crate::clock::Clock;
use crate::error::{Result, refuse};

use crate::grid::Team;
use itertools::Itertools;
use rayon::prelude::*;
use std::ops::Range;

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
    /// Of the file or frame, for messages.
    pub name: String,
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

/// Typed columns, before any is brought to a model's form. The ranks of a grid row each type their own.
pub(super) struct Parsed {
    /// The positions of `columns` in the file.
    pub held: Range<usize>,
    pub columns: Vec<Column>,
    pub set_by_hand: Vec<Vec<u32>>,
    pub rows: usize,
    pub account: Account,
}

impl Account {
    pub(super) fn note_columns(&mut self, columns: &[Column], team: &Team) {
        self.columns = team.collect(columns.iter().map(|column| column.report.clone()).collect());
        let joined = columns.iter().filter(|column| column.joined_case);
        self.joined_case = team.collect(joined.map(|column| column.report.name.clone()).collect());
    }
}

/// With an outcome, given with its position, all other numbers are measurements.
pub(super) fn parse(
    mut input: Input,
    options: &ReadOptions,
    outcome: Option<(usize, Kind)>,
    clock: &Clock,
) -> Result<Parsed> {
    let mut roles = roles(&input, options)?;
    if let Some((position, kind)) = outcome.filter(|&(position, _)| roles[position] == Role::Variable(None)) {
        roles[position] = Role::Variable(Some(kind));
    }

    let stays_text = |role: Role| matches!(role, Role::Interventions | Role::Variable(Some(Kind::Categorical)));
    let team = &clock.grid().shards;
    let held = team.share(roles.len());
    let is_read = |position: usize, role: Role| {
        role == Role::Interventions || (role != Role::Ignored && held.contains(&position))
    };
    let mut raw = (0..)
        .zip(&roles)
        .map(|(position, &role)| is_read(position, role).then(|| RawColumn::new(stays_text(role))))
        .collect_vec();
    let rows = input.read(&mut raw, held.clone(), clock)?;
    if !clock.grid().all.join(&[rows]).iter().all_equal() {
        refuse!("the ranks have read different numbers of rows from {}. Give them all the same file", input.name);
    }
    let Input { name, header, form, title_lines, gaps, .. } = input;
    let mut set_by_hand =
        match roles.iter().position(|&role| role == Role::Interventions).and_then(|position| raw[position].take()) {
            Some(targets) => interventions::rows_by_column(&targets, &header, &gaps)?,
            None => vec![Vec::new(); roles.len()],
        };
    let [has_decimal_commas] = team.any([raw.iter().flatten().any(|column| column.notation.has_decimal_commas())]);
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
    let columns: Vec<Result<Column>> =
        header.par_iter().zip(raw).enumerate().skip(held.start).take(held.len()).map(interpret).collect();
    let columns: Vec<Column> = team.agree(columns.into_iter().collect())?;
    clock.agree()?;
    let gap_spellings = columns.iter().flat_map(|column| &column.gap_spellings).map(|gap| gap.text.clone());
    let gap_spellings = team.collect(gap_spellings.collect()).into_iter().sorted().dedup().collect();

    let account = Account {
        name,
        columns: Vec::new(),
        form,
        title_lines,
        dropped_rows: 0,
        gap_spellings,
        joined_case: Vec::new(),
    };
    Ok(Parsed { columns, set_by_hand: set_by_hand.drain(held.clone()).collect(), held, rows, account })
}

/// Marks the rows that have no gap in these columns, on any member of `team`.
pub(super) fn complete_rows<'a>(columns: impl Iterator<Item = &'a Column>, rows: usize, team: &Team) -> Vec<bool> {
    let mut gaps = vec![0; rows];
    columns.flat_map(Column::gap_rows).for_each(|row| gaps[row as usize] = 1);
    team.add_counts(&mut gaps);
    gaps.into_iter().map(|gaps| gaps == 0).collect()
}

pub fn read(data: Data, options: &ReadOptions, clock: &Clock) -> Result<Reading> {
    let team = &clock.grid().shards;
    let Parsed { mut columns, mut set_by_hand, rows, mut account, .. } =
        parse(Input::open(data, options.gaps.as_deref())?, options, None, clock)?;
    let kept_rows = if options.missing == Missing::Drop {
        drop_rows_with_gaps(&mut columns, &mut set_by_hand, rows, team)?
    } else {
        rows
    };
    account.dropped_rows = rows - kept_rows;
    team.agree(encode(&mut columns, options, kept_rows, clock))?;
    if !options.keep_duplicates {
        twins::set_aside(&mut columns, team);
    }
    let variables = columns.iter_mut().zip(set_by_hand).filter(|(column, _)| column.is_variable());
    let variables = variables.map(|(column, set_by_hand)| column.take_variable(set_by_hand)).collect_vec();
    account.note_columns(&columns, team);
    let usable = account.columns.iter().filter(|column| column.is_variable()).count();
    if usable < 2 {
        let left_out = account.columns.iter().filter(|column| !column.is_variable());
        let reasons: String = left_out
            .take(5)
            .map(|report| {
                format!("; {:?} is left out ({})", report.name, report.reason.as_deref().unwrap_or("a duplicate"))
            })
            .collect();
        refuse!(
            "{} has {usable} usable column(s), and a network needs two{reasons}. Separate columns by commas, semicolons, tabs or bars, and check that they vary",
            account.name
        );
    }
    Ok(Reading { table: Table::dealt(variables, kept_rows, team), account })
}

/// Returns how many rows are left.
fn drop_rows_with_gaps(
    columns: &mut [Column],
    set_by_hand: &mut [Vec<u32>],
    rows: usize,
    team: &Team,
) -> Result<usize> {
    let keep = complete_rows(columns.iter(), rows, team);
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
    let [has_levels] = clock.grid().shards.any([columns.iter().any(needs_levels)]);
    let score =
        options.score.unwrap_or(if options.bins.is_some() || has_levels { ScoreKind::Bdeu } else { ScoreKind::Bge });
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
