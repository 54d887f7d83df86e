//! Any file of ours as UTF-8 text. Workbooks and Parquet files become CSV on the way.

use crate::error::{Error, Result};
use calamine::Reader;
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::record::{Field, reader::RowIter};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

/// How much of a file is looked at to find its format, encoding, separator and header.
const HEAD_BYTES: u64 = 1 << 20;

pub type Stream = Box<dyn Read + Send>;

pub struct Source {
    pub text: Stream,
    /// What the text was made from, if the file was not text; it is then separated by commas.
    pub converted_from: Option<String>,
}

/// The start of a stream, which is left whole.
pub fn peek(stream: &mut Stream) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    stream.take(HEAD_BYTES).read_to_end(&mut head)?;
    *stream = Box::new(Cursor::new(head.clone()).chain(std::mem::replace(stream, Box::new(io::empty()))));
    Ok(head)
}

/// `-` is standard input.
pub fn open(path: &Path) -> Result<Source> {
    let stream: Stream = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(|cause| Error::unreadable(path, cause))?)
    };
    unpack(stream, path.is_file().then_some(path)).map_err(|cause| Error::unreadable(path, cause))
}

pub fn read_text(path: &Path) -> Result<String> {
    io::read_to_string(open(path)?.text).map_err(|cause| Error::unreadable(path, cause))
}

/// `file` holds the same bytes as `stream`, for formats that are not read in order.
pub fn unpack(mut stream: Stream, file: Option<&Path>) -> io::Result<Source> {
    let head = peek(&mut stream)?;
    let whole = |mut stream: Stream| {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).map(|_| bytes::Bytes::from(bytes))
    };
    match (head.as_slice(), file) {
        ([0x1f, 0x8b, ..], _) => {
            let mut unzipped: Stream = Box::new(flate2::read::MultiGzDecoder::new(stream));
            let head = peek(&mut unzipped)?;
            Ok(decode(unzipped, &head))
        }
        ([b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..], _) => workbook(whole(stream)?),
        ([b'P', b'A', b'R', b'1', 0x15, ..], Some(file)) => parquet(File::open(file)?),
        ([b'P', b'A', b'R', b'1', 0x15, ..], None) => parquet(whole(stream)?),
        _ => Ok(decode(stream, &head)),
    }
}

fn decode(stream: Stream, head: &[u8]) -> Source {
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    detector.feed(head, false);
    let encoding =
        Some(detector.guess(None, chardetng::Utf8Detection::Allow)).filter(|&guess| guess != encoding_rs::UTF_8);
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    let text = decoder.encoding(encoding).bom_override(true).strip_bom(true).utf8_passthru(true).build(stream);
    Source { text: Box::new(text), converted_from: None }
}

/// The first sheet that holds anything.
fn workbook(bytes: bytes::Bytes) -> io::Result<Source> {
    let unusable = |cause: calamine::Error| io::Error::other(format!("it is a binary file, but no workbook ({cause})"));
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unusable)?;
    for name in workbook.sheet_names() {
        let sheet = workbook.worksheet_range(&name).map_err(unusable)?;
        if !sheet.is_empty() {
            let rows = (0..sheet.height()).map(move |row| Ok(sheet[row].iter().map(ToString::to_string).collect()));
            return Ok(as_csv(rows, format!("the sheet {name:?}")));
        }
    }
    Ok(as_csv(std::iter::empty(), "a workbook".into()))
}

fn parquet(bytes: impl ChunkReader + 'static) -> io::Result<Source> {
    let reader = SerializedFileReader::new(bytes)?;
    let fields = reader.metadata().file_metadata().schema().get_fields();
    let header = fields.iter().map(|field| field.name().into()).collect();
    let text = |(_, field): (&String, &Field)| match field {
        Field::Null => String::new(),
        Field::Str(text) => text.clone(),
        other => other.to_string(),
    };
    let rows = RowIter::from_file_into(Box::new(reader)).map(move |row| Ok(row?.get_column_iter().map(text).collect()));
    Ok(as_csv(std::iter::once(Ok(header)).chain(rows), "Parquet".into()))
}

fn as_csv(rows: impl Iterator<Item = io::Result<Vec<String>>> + Send + 'static, origin: String) -> Source {
    Source { text: Box::new(RowsAsCsv { rows, unread: VecDeque::new() }), converted_from: Some(origin) }
}

struct RowsAsCsv<I> {
    rows: I,
    unread: VecDeque<u8>,
}

impl<I: Iterator<Item = io::Result<Vec<String>>>> Read for RowsAsCsv<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            let mut csv = csv::Writer::from_writer(&mut self.unread);
            self.rows.by_ref().take(256).try_for_each(|row| Ok::<_, io::Error>(csv.write_record(row?)?))?;
            csv.flush()?;
        }
        self.unread.read(buffer)
    }
}
