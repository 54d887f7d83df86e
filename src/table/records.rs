//! Delimited text as a header and its rows, whatever the encoding, separator and title.

use super::source::{self, Source, Stream, peek};
use crate::error::{Error, Result, refuse};
use crate::spreadsheet::unescape;
use csv::ByteRecord;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The rows that are looked at to find the separator and the header.
const HEAD_ROWS: usize = 50;

const SEPARATORS: [(u8, &str); 4] = [(b',', "commas"), (b'\t', "tabs"), (b';', "semicolons"), (b'|', "bars")];

pub fn line_of(row: &ByteRecord) -> u64 {
    row.position().map_or(0, csv::Position::line)
}

/// A cell without the spaces around it.
pub fn text_of<'a>(cell: &'a [u8], row: &ByteRecord, path: &Path) -> Result<&'a str> {
    match std::str::from_utf8(cell) {
        Ok(text) => Ok(text.trim()),
        Err(_) => refuse!(
            "{}, line {}: the text is not UTF-8, unlike the start of the file. Save the file as UTF-8",
            path.display(),
            line_of(row)
        ),
    }
}

fn reader<R: Read>(source: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(1 << 16)
        .from_reader(source)
}

fn filled_cells(record: &ByteRecord) -> impl Iterator<Item = &[u8]> {
    record.iter().filter(|cell| !cell.trim_ascii().is_empty())
}

/// How the first rows look under one separator.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Layout {
    /// How many rows have the commonest width above one.
    agreeing_rows: usize,
    /// Commas also stand inside numbers and text, so any other separator wins a tie.
    is_not_comma: bool,
    width: usize,
    fullest_row: usize,
    separator: u8,
}

impl Layout {
    fn new(head: &[u8], separator: u8) -> Self {
        let records = reader(head, separator).into_byte_records().flatten();
        let rows: Vec<ByteRecord> =
            records.filter(|record| filled_cells(record).next().is_some()).take(HEAD_ROWS).collect();
        let with_width = |width: usize| rows.iter().filter(move |row| row.len() == width);
        let widths = rows.iter().map(ByteRecord::len).filter(|&width| width > 1);
        let (agreeing_rows, width) = widths.map(|width| (with_width(width).count(), width)).max().unwrap_or((0, 1));
        let fullest_row = with_width(width).map(|row| filled_cells(row).count()).max().unwrap_or(1);
        Self { agreeing_rows, is_not_comma: separator != b',', width, fullest_row, separator }
    }
}

pub struct Records {
    reader: csv::Reader<Stream>,
    record: ByteRecord,
    pub path: PathBuf,
    /// Such as "separated by commas".
    pub form: String,
    /// Trimmed; a name may be empty.
    pub header: Vec<String>,
    /// Lines of text above the header, which were skipped.
    pub title_lines: usize,
}

impl Records {
    pub fn open(path: &Path) -> Result<Self> {
        Self::of_source(path, source::open(path)?)
    }

    /// For a file that has been read already.
    pub fn of_bytes(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        Self::of_source(
            path,
            source::unpack(Box::new(std::io::Cursor::new(bytes)), None)
                .map_err(|cause| Error::unreadable(path, cause))?,
        )
    }

    fn of_source(path: &Path, Source { mut text, converted_from }: Source) -> Result<Self> {
        let head = peek(&mut text).map_err(|cause| Error::unreadable(path, cause))?;
        if head.iter().any(|&byte| byte < 8) {
            refuse!("{} is a binary file, not a table. Save it as CSV, xlsx or Parquet, and try again", path.display());
        }
        let separators = SEPARATORS.iter().take(if converted_from.is_some() { 1 } else { SEPARATORS.len() });
        let (layout, name) = separators
            .map(|&(separator, name)| (Layout::new(&head, separator), name))
            .max()
            .expect("there are separators");
        let mut records = Self {
            reader: reader(text, layout.separator),
            record: ByteRecord::new(),
            path: path.into(),
            form: converted_from.map_or(format!("separated by {name}"), |origin| format!("from {origin}")),
            header: Vec::new(),
            title_lines: 0,
        };
        loop {
            if !records.advance()? {
                refuse!(
                    "{} is empty. It needs a header of column names, and then one row for each case",
                    path.display()
                );
            }
            if 2 * filled_cells(&records.record).count() > layout.fullest_row {
                break;
            }
            records.title_lines += 1;
        }
        records.header = (0..records.record.len())
            .map(|column| records.cell(column).map(|name| unescape(name).into()))
            .collect::<Result<_>>()?;
        Ok(records)
    }

    /// Moves to the next row that is not blank.
    fn advance(&mut self) -> Result<bool> {
        while self.reader.read_byte_record(&mut self.record).map_err(|cause| Error::unreadable(&self.path, cause))? {
            if filled_cells(&self.record).next().is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves to the next row of data, and returns whether there was one.
    pub fn next_row(&mut self) -> Result<bool> {
        if !self.advance()? {
            return Ok(false);
        }
        let (found, wanted) = (self.record.len(), self.header.len());
        if found < wanted || (wanted..found).any(|extra| !self.record[extra].trim_ascii().is_empty()) {
            refuse!(
                "{}, line {}: the row has {found} cells, but the header has {wanted}. Give every row one cell for each column, and quote cells that hold the separator",
                self.path.display(),
                self.line()
            );
        }
        Ok(true)
    }

    /// Puts the next rows of data in `rows`, and returns how many there were.
    pub fn fill(&mut self, rows: &mut [ByteRecord]) -> Result<usize> {
        for (filled, row) in rows.iter_mut().enumerate() {
            if !self.next_row()? {
                return Ok(filled);
            }
            std::mem::swap(row, &mut self.record);
        }
        Ok(rows.len())
    }

    pub fn line(&self) -> u64 {
        line_of(&self.record)
    }

    /// A cell of the current row, without the spaces around it.
    pub fn cell(&self, column: usize) -> Result<&str> {
        text_of(&self.record[column], &self.record, &self.path)
    }

    /// Where the header has this name, in any letter case.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.header.iter().position(|header| header.eq_ignore_ascii_case(name))
    }
}
