//! Takes a frame's column as if it had been read from a file, but with its type known.

use super::Code;
use super::raw::{GAP, RawColumn, SPELLINGS_BEFORE_NUMBERS, Spelling};
use crate::error::{Result, refuse};
use crate::frame::{Column, Labels};
use hashbrown::HashMap;
use unicode_normalization::UnicodeNormalization;

/// What a frame says of a column that is not of numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Typed {
    Text,
    Categories,
}

impl RawColumn {
    pub(super) fn fill(&mut self, name: &str, values: Column) -> Result<()> {
        match values {
            Column::Numbers(numbers) => {
                if let Some(row) = numbers.iter().position(|number| number.is_infinite()) {
                    refuse!("column {name:?} is infinite in row {row}, counting from 0. Make that a number, or a gap");
                }
                self.fill_with_numbers(numbers);
            }
            Column::Text(labels) => self.fill_with_labels(&labels, Typed::Text),
            Column::Categories(labels) => self.fill_with_labels(&labels, Typed::Categories),
        }
        Ok(())
    }

    fn spell(&mut self, text: String, row: usize) -> Code {
        self.add(Spelling { text, first_line: row as u64 + 1 }).unwrap_or(GAP)
    }

    fn fill_with_numbers(&mut self, numbers: Vec<f64>) {
        let mut known = HashMap::new();
        for (row, &number) in numbers.iter().enumerate() {
            let text = || if number.is_nan() { String::new() } else { number.to_string() };
            let code = *known.entry(number.to_bits()).or_insert_with(|| self.spell(text(), row));
            self.codes.push(code);
            if usize::from(code) == SPELLINGS_BEFORE_NUMBERS && !self.stays_text {
                if numbers.iter().any(|number| number.is_nan()) {
                    self.spell(String::new(), row);
                }
                (self.codes, self.numbers) = (Vec::new(), numbers);
                return;
            }
        }
    }

    fn fill_with_labels(&mut self, Labels { levels, codes }: &Labels, typed: Typed) {
        // The last is for the gaps.
        let mut known = vec![None; levels.len() + 1];
        let code = |(row, &level): (usize, &u32)| {
            let level = levels.len().min(level as usize);
            let text = || levels.get(level).map_or(String::new(), |text| text.trim().nfkc().collect());
            *known[level].get_or_insert_with(|| self.spell(text(), row))
        };
        (self.codes, self.typed) = (codes.iter().enumerate().map(code).collect(), Some(typed));
    }
}
