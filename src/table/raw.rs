//! Columns as they were written, gathered while the file streams by.

use super::numbers::{Notation, number};
use super::records::{Records, line_of, text_of};
use super::{Code, MOST_ROWS};
use crate::clock::Clock;
use crate::error::{Result, refuse};
use crate::spreadsheet::unescape;
use csv::ByteRecord;
use hashbrown::HashMap;
use rayon::prelude::*;
use std::path::Path;
use unicode_normalization::UnicodeNormalization;

/// The code of a gap, and of any spelling met after the column ran out of codes.
pub const GAP: Code = Code::MAX;

/// A column with this many spellings, most of them numbers, is kept as numbers from then on.
pub const SPELLINGS_BEFORE_NUMBERS: usize = 256;

/// Rows are parsed a batch ahead of being encoded. A batch this size stays in the second-level cache.
const BATCH_CELLS: usize = 1 << 15;
const FEWEST_BATCH_ROWS: usize = 32;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Spelling {
    pub text: String,
    pub first_line: u64,
}

#[derive(Default)]
pub struct RawColumn {
    /// The codes of the spellings that are one digit, which need no hashing.
    digits: [Option<Code>; 10],
    /// Spellings of up to seven bytes, packed with their length, hash and compare far faster.
    short: HashMap<u64, Code>,
    long: HashMap<Box<[u8]>, Code>,
    /// Once the column is kept as numbers, only what is no number joins these.
    pub spellings: Vec<Spelling>,
    /// Each row's position in `spellings`, until then.
    pub codes: Vec<Code>,
    /// From then on; NaN for what is no number.
    pub numbers: Vec<f64>,
    pub notation: Notation,
    pub overflowed: bool,
    pub stays_text: bool,
    pub typed: Option<super::typed::Typed>,
}

impl RawColumn {
    pub fn new(stays_text: bool) -> Self {
        Self { stays_text, ..Self::default() }
    }

    #[inline(always)]
    fn push(&mut self, cell: &[u8], row: &ByteRecord, path: &Path) -> Result<()> {
        if let [digit @ b'0'..=b'9'] = *cell
            && let Some(code) = self.digits[usize::from(digit - b'0')]
        {
            self.codes.push(code);
        } else if self.numbers.is_empty() {
            let code = self.code_of(cell, row, path)?;
            self.codes.push(code);
            if usize::from(code) == SPELLINGS_BEFORE_NUMBERS && !self.stays_text {
                self.stays_text =
                    2 * self.spellings.iter().filter_map(Spelling::number).count() <= SPELLINGS_BEFORE_NUMBERS;
                if !self.stays_text {
                    self.keep_as_numbers();
                }
            }
        } else if let Some(value) = number(cell.trim_ascii()) {
            self.notation.note(cell.trim_ascii());
            self.numbers.push(value);
        } else {
            let code = self.code_of(cell, row, path)?;
            self.numbers.push(self.spellings.get(usize::from(code)).and_then(Spelling::number).unwrap_or(f64::NAN));
        }
        Ok(())
    }

    #[inline(always)]
    fn code_of(&mut self, cell: &[u8], row: &ByteRecord, path: &Path) -> Result<Code> {
        let packed = (cell.len() < 8).then(|| cell.iter().fold(1u64, |packed, &byte| packed << 8 | u64::from(byte)));
        match packed.map_or_else(|| self.long.get(cell), |packed| self.short.get(&packed)) {
            Some(&code) => Ok(code),
            None => self.add_spelling(cell, packed, row, path),
        }
    }

    /// `None` if the column has run out of codes.
    pub fn add(&mut self, spelling: Spelling) -> Option<Code> {
        let code = self.spellings.len() as Code;
        self.overflowed = code == GAP;
        (!self.overflowed).then(|| self.spellings.push(spelling)).map(|()| code)
    }

    #[cold]
    fn add_spelling(&mut self, cell: &[u8], packed: Option<u64>, row: &ByteRecord, path: &Path) -> Result<Code> {
        if self.overflowed {
            return Ok(GAP);
        }
        let spelling =
            Spelling { text: unescape(text_of(cell, row, path)?).nfkc().collect(), first_line: line_of(row) };
        if spelling.number().is_some() {
            self.notation.note(spelling.text.as_bytes());
        }
        let Some(code) = self.add(spelling) else { return Ok(GAP) };
        if let [digit @ b'0'..=b'9'] = *cell {
            self.digits[usize::from(digit - b'0')] = Some(code);
        }
        match packed {
            Some(packed) => self.short.insert(packed, code),
            None => self.long.insert(cell.into(), code),
        };
        Ok(code)
    }

    pub fn keep_as_numbers(&mut self) {
        self.digits = Default::default();
        let values: Vec<f64> = self.spellings.iter().map(|spelling| spelling.number().unwrap_or(f64::NAN)).collect();
        let value = |code: Code| values.get(usize::from(code)).copied().unwrap_or(f64::NAN);
        self.numbers.extend(std::mem::take(&mut self.codes).into_iter().map(value));
    }
}

impl Spelling {
    pub fn number(&self) -> Option<f64> {
        number(self.text.as_bytes())
    }
}

/// Fills the columns that are `Some`, and returns the number of rows.
pub fn read_rows(records: &mut Records, columns: &mut [Option<RawColumn>], clock: &Clock) -> Result<usize> {
    let path = records.path.clone();
    let batch = vec![ByteRecord::new(); (BATCH_CELLS / columns.len()).max(FEWEST_BATCH_ROWS)];
    let (mut parsed, mut parsing) = (batch.clone(), batch);
    let (mut rows, mut ready) = (0, 0);
    loop {
        let encode_column = |(position, column): (usize, &mut Option<RawColumn>)| {
            column.as_mut().map_or(Ok(()), |column| {
                parsed[..ready].iter().try_for_each(|row| column.push(&row[position], row, &path))
            })
        };
        let (next, encoded) = rayon::join(
            || records.fill(&mut parsing),
            || columns.par_iter_mut().enumerate().try_for_each(encode_column),
        );
        encoded?;
        ready = next?;
        if ready == 0 {
            return Ok(rows);
        }
        rows += ready;
        if rows > MOST_ROWS {
            refuse!(
                "{} has more than {MOST_ROWS} rows, which is the limit. Use a random sample of them",
                path.display()
            );
        }
        std::mem::swap(&mut parsed, &mut parsing);
        if ready == parsed.len() {
            clock.check()?;
        }
    }
}
