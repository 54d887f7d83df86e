//! Delimited text as a header and its rows, whatever the encoding, separator and title.

use crate::error::{Error, Result, refuse};
use csv::ByteRecord;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

/// How much of a file is looked at to find its encoding, separator and header.
const HEAD_BYTES: u64 = 1 << 20;
const HEAD_ROWS: usize = 50;

const SEPARATORS: [u8; 4] = [b',', b'\t', b';', b'|'];

fn head_of(source: &mut impl Read, path: &Path) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    source.take(HEAD_BYTES).read_to_end(&mut head).map_err(|cause| Error::unreadable(path, cause))?;
    Ok(head)
}

/// A file's text as UTF-8; `-` is standard input.
pub fn decode(path: &Path) -> Result<impl Read + use<>> {
    let mut source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path).map_err(|cause| Error::unreadable(path, cause))?)
    };
    let head = head_of(&mut source, path)?;
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    detector.feed(&head, false);
    let encoding =
        Some(detector.guess(None, chardetng::Utf8Detection::Allow)).filter(|&guess| guess != encoding_rs::UTF_8);
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    Ok(decoder
        .encoding(encoding)
        .bom_override(true)
        .strip_bom(true)
        .utf8_passthru(true)
        .build(Cursor::new(head).chain(source)))
}

/// A cell's value if it is a finite number, with a decimal point or a decimal comma.
pub fn number(cell: &str) -> Option<f64> {
    cell.replacen(',', ".", 1).parse().ok().filter(|value: &f64| value.is_finite())
}

pub fn is_number(cell: &str) -> bool {
    number(cell).is_some()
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
    reader: csv::Reader<Box<dyn Read>>,
    record: ByteRecord,
    pub path: PathBuf,
    pub separator: u8,
    /// Trimmed; a name may be empty.
    pub header: Vec<String>,
    /// Lines of text above the header, which were skipped.
    pub title_lines: usize,
}

impl Records {
    pub fn open(path: &Path) -> Result<Self> {
        let mut text = decode(path)?;
        let head = head_of(&mut text, path)?;
        if head.iter().any(|&byte| byte < 8) {
            refuse!(
                "{} is a binary file, not a text table. Save it as CSV (UTF-8), unpacked, and try again",
                path.display()
            );
        }
        let layout =
            SEPARATORS.map(|separator| Layout::new(&head, separator)).into_iter().max().expect("there are separators");
        let reader = reader(Box::new(Cursor::new(head).chain(text)) as Box<dyn Read>, layout.separator);
        let mut records = Self {
            reader,
            record: ByteRecord::new(),
            path: path.into(),
            separator: layout.separator,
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
        records.header =
            records.record.iter().map(|name| records.text(name).map(String::from)).collect::<Result<_>>()?;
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
        if found < wanted || self.record.iter().skip(wanted).any(|cell| !cell.trim_ascii().is_empty()) {
            refuse!(
                "{}, line {}: the row has {found} cells, but the header has {wanted}. Give every row one cell for each column, and quote cells that hold the separator",
                self.path.display(),
                self.line()
            );
        }
        Ok(true)
    }

    /// The current row as it was written. It may end in extra empty cells.
    pub fn cells(&self) -> &ByteRecord {
        &self.record
    }

    pub fn line(&self) -> u64 {
        self.record.position().map_or(0, csv::Position::line)
    }

    /// A cell of the current row, without the spaces around it.
    pub fn text<'a>(&self, cell: &'a [u8]) -> Result<&'a str> {
        match std::str::from_utf8(cell) {
            Ok(text) => Ok(text.trim()),
            Err(_) => refuse!(
                "{}, line {}: the text is not UTF-8, unlike the start of the file. Save the file as UTF-8",
                self.path.display(),
                self.line()
            ),
        }
    }
}
