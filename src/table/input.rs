//! A file or a frame, as a header and the columns below it.

use super::header::{check_body, check_header, check_names};
use super::raw::{RawColumn, read_rows};
use super::{GapSpellings, Records};
use crate::clock::Clock;
use crate::error::{Result, refuse};
use crate::frame::{Column, Frame};
use itertools::Itertools;
use rayon::prelude::*;
use std::ops::Range;
use std::path::{Path, PathBuf};

const FRAME: &str = "the data frame";

/// The table that a command reads.
#[derive(Clone, Debug)]
pub enum Data {
    /// Delimited text (also gzipped), a workbook or a Parquet file.
    File(PathBuf),
    /// Its types are respected, and no text in it is a gap unless `na` says so.
    Frame(Frame),
}

impl<T: AsRef<Path>> From<T> for Data {
    fn from(path: T) -> Self {
        Self::File(path.as_ref().into())
    }
}

impl From<Frame> for Data {
    fn from(frame: Frame) -> Self {
        Self::Frame(frame)
    }
}

impl Data {
    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Frame(_) => None,
        }
    }

    /// For messages.
    pub(crate) fn name(&self) -> String {
        self.path().map_or(FRAME.into(), |path| path.display().to_string())
    }
}

pub(super) struct Input {
    pub name: String,
    pub header: Vec<String>,
    /// Such as "separated by commas".
    pub form: String,
    pub title_lines: usize,
    pub gaps: GapSpellings,
    body: Body,
}

enum Body {
    File(Box<Records>),
    Frame(Vec<Column>),
}

impl Input {
    /// `gaps` replace the usual spellings, of which a frame has none.
    pub fn open(data: Data, gaps: Option<&[String]>) -> Result<Self> {
        let name = data.name();
        match data {
            Data::File(path) => {
                let records = Records::open(&path)?;
                check_header(&records)?;
                let (header, form, title_lines) = (records.header.clone(), records.form.clone(), records.title_lines);
                Ok(Self {
                    name,
                    header,
                    form,
                    title_lines,
                    gaps: GapSpellings::new(gaps),
                    body: Body::File(records.into()),
                })
            }
            Data::Frame(frame) => {
                let (header, columns): (Vec<String>, Vec<Column>) =
                    frame.into_columns().into_iter().map(|(name, column)| (name.trim().into(), column)).unzip();
                check_names(FRAME, &header)?;
                if !matches!(columns.iter().map(Column::rows).all_equal_value(), Ok(1..=super::MOST_ROWS)) {
                    refuse!("{FRAME} is empty, or its columns differ in length. Give it one row for each case");
                }
                let (form, gaps) = ("with its own types".into(), GapSpellings::new(gaps.or(Some(&[]))));
                Ok(Self { name, header, form, title_lines: 0, gaps, body: Body::Frame(columns) })
            }
        }
    }

    /// Fills the columns that are `Some`, of which this rank answers for those at `held`. Returns the number of rows.
    pub fn read(&mut self, columns: &mut [Option<RawColumn>], held: Range<usize>, clock: &Clock) -> Result<usize> {
        match &mut self.body {
            Body::File(records) => {
                let rows = read_rows(records, columns, clock)?;
                check_body(records, columns, held, rows, &clock.grid().shards).map(|()| rows)
            }
            Body::Frame(values) => {
                let rows = values[0].rows();
                let filled =
                    (columns, std::mem::take(values), &self.header).into_par_iter().map(|(raw, values, name)| {
                        clock.check()?;
                        raw.as_mut().map_or(Ok(()), |raw| raw.fill(name, values))
                    });
                filled.collect::<Vec<_>>().into_iter().collect::<Result<()>>().map(|()| rows)
            }
        }
    }
}
