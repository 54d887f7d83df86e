//! A table in memory, on its way into a job or out of its results.

use crate::spreadsheet::{cell, figure};
use itertools::Itertools;
use rayon::prelude::*;
use std::fmt::Write as _;
use std::io::{self, Write};

/// Rows are formatted by the thread, and written by the round.
const CELLS_PER_TASK: usize = 1 << 14;
const TASKS_PER_ROUND: usize = 64;

/// Named columns of one length.
///
/// ```
/// use hsmhs_gpu::{Column, Frame};
///
/// let frame = Frame::new()
///     .with("dose", Column::Numbers(vec![1.5, f64::NAN]))
///     .with("site", Column::Text(["north", "NA"].into_iter().collect()));
/// assert_eq!(frame.text("site").unwrap().get(1), Some("NA"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Frame {
    columns: Vec<(String, Column)>,
    /// How each column of numbers is printed: with so many decimals, or else to seven digits.
    decimals: Vec<Option<usize>>,
}

/// The values of one column, whose type a job respects.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// NaN is a gap. To [`run`](crate::run), at most ten distinct whole numbers are levels.
    Numbers(Vec<f64>),
    /// Never read as numbers. Letter case makes no new level, and an identifier is left out.
    Text(Labels),
    /// Every label that occurs is a level.
    Categories(Labels),
}

/// Text that repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    /// The distinct labels.
    pub levels: Vec<String>,
    /// Each row's position in `levels`. Any position past its end is a gap.
    pub codes: Vec<u32>,
}

impl Labels {
    /// One row's label, unless it is a gap.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.levels.get(*self.codes.get(row)? as usize).map(String::as_str)
    }
}

impl<T: AsRef<str>> FromIterator<T> for Labels {
    fn from_iter<I: IntoIterator<Item = T>>(labels: I) -> Self {
        let (mut levels, mut known) = (Vec::new(), hashbrown::HashMap::<String, u32>::new());
        let code = |label: T| {
            *known.entry_ref(label.as_ref()).or_insert_with(|| {
                levels.push(label.as_ref().into());
                levels.len() as u32 - 1
            })
        };
        Self { codes: labels.into_iter().map(code).collect(), levels }
    }
}

impl Column {
    pub(crate) fn rows(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Text(labels) | Self::Categories(labels) => labels.codes.len(),
        }
    }
}

impl Frame {
    /// A frame without columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, column: Column) -> Self {
        self.columns.push((name.into(), column));
        self.decimals.push(None);
        self
    }

    pub(crate) fn with_text(self, name: &str, labels: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.with(name, Column::Text(labels.into_iter().collect()))
    }

    /// Adds a column for each of `names`, from `figures` that are laid out row by row.
    pub(crate) fn with_figures(mut self, names: &[impl AsRef<str>], decimals: Option<usize>, figures: &[f64]) -> Self {
        for (place, name) in names.iter().enumerate() {
            let numbers = figures.chunks(names.len()).map(|row| row[place]).collect();
            self.columns.push((name.as_ref().into(), Column::Numbers(numbers)));
            self.decimals.push(decimals);
        }
        self
    }

    /// The length of the shortest column.
    pub fn rows(&self) -> usize {
        self.columns.iter().map(|(_, column)| column.rows()).min().unwrap_or(0)
    }

    /// Each column with its name, in order.
    pub fn into_columns(self) -> Vec<(String, Column)> {
        self.columns
    }

    /// The column of this name, if it holds numbers.
    pub fn numbers(&self, name: &str) -> Option<&[f64]> {
        match self.columns.iter().find(|(own, _)| own == name)? {
            (_, Column::Numbers(numbers)) => Some(numbers),
            _ => None,
        }
    }

    /// The column of this name, if it holds text or categories.
    pub fn text(&self, name: &str) -> Option<&Labels> {
        match self.columns.iter().find(|(own, _)| own == name)? {
            (_, Column::Text(labels) | Column::Categories(labels)) => Some(labels),
            _ => None,
        }
    }

    /// Writes the CSV that the command prints: rounded, and with no text that a spreadsheet would evaluate.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", self.columns.iter().map(|(name, _)| cell(name)).format(","))?;
        self.write_rows(out)
    }

    pub(crate) fn write_rows(&self, out: &mut dyn Write) -> io::Result<()> {
        let cells = |(_, column): &(String, Column)| match column {
            Column::Numbers(_) => Vec::new(),
            Column::Text(labels) | Column::Categories(labels) => {
                labels.levels.iter().map(|level| cell(level)).collect()
            }
        };
        let (cells, rows) = (self.columns.iter().map(cells).collect_vec(), self.rows());
        let task_rows = CELLS_PER_TASK.div_ceil(cells.len().max(1));
        let lines = |&first: &usize| {
            let mut text = String::new();
            for row in first..rows.min(first + task_rows) {
                for ((_, column), cells, decimals) in itertools::izip!(&self.columns, &cells, &self.decimals) {
                    match (column, *decimals) {
                        (Column::Numbers(numbers), _) if numbers[row].is_nan() => {}
                        (Column::Numbers(numbers), None) => text += &figure(numbers[row]),
                        (Column::Numbers(numbers), Some(decimals)) => _ = write!(text, "{:.decimals$}", numbers[row]),
                        (Column::Text(labels) | Column::Categories(labels), _) => {
                            text += cells.get(labels.codes[row] as usize).map_or("", String::as_str);
                        }
                    }
                    text.push(',');
                }
                text.pop();
                text.push('\n');
            }
            text
        };
        for round in (0..rows).step_by(task_rows).collect_vec().chunks(TASKS_PER_ROUND) {
            let texts: Vec<String> = round.par_iter().map(lines).collect();
            texts.iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
        }
        Ok(())
    }
}
