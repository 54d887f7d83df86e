//! Collects the spellings in a column, and decides which of them mean the same level.

use super::Code;
use super::records::{Records, number};
use crate::error::Result;
use hashbrown::HashMap;
use itertools::Itertools;
use std::collections::BTreeMap;
use unicode_normalization::UnicodeNormalization;

/// The code of a gap, and of any spelling met after the column ran out of codes.
pub const GAP: Code = Code::MAX;

pub struct Spelling {
    pub text: String,
    pub first_line: u64,
}

/// A column as it was written.
#[derive(Default)]
pub struct RawColumn {
    index: HashMap<Box<[u8]>, Code>,
    pub spellings: Vec<Spelling>,
    /// Each row's position in `spellings`.
    pub codes: Vec<Code>,
    pub overflowed: bool,
}

impl RawColumn {
    #[inline]
    pub fn push(&mut self, cell: &[u8], records: &Records) -> Result<()> {
        let code = match self.index.get(cell) {
            Some(&code) => code,
            None if self.spellings.len() == usize::from(GAP) => {
                self.overflowed = true;
                GAP
            }
            None => {
                let code = self.spellings.len() as Code;
                self.spellings
                    .push(Spelling { text: records.text(cell)?.nfkc().collect(), first_line: records.line() });
                self.index.insert(cell.into(), code);
                code
            }
        };
        self.codes.push(code);
        Ok(())
    }
}

/// The distinct values of a column.
pub struct Levels {
    /// Sorted, so that the order of the rows does not matter.
    pub names: Vec<String>,
    /// The level of each spelling, or [`GAP`].
    pub of_spelling: Vec<Code>,
    /// Whether spellings that differ in letter case or a final full stop were joined.
    pub joined_case: bool,
}

impl Levels {
    pub fn new(spellings: &[Spelling], is_gap: impl Fn(&str) -> bool) -> Self {
        let values = || spellings.iter().map(|spelling| spelling.text.as_str()).filter(|text| !is_gap(text));
        // Genotypes such as AA, Aa and aa would all become one.
        let relies_on_case = values().map(str::to_lowercase).all_equal();
        let key = |text: &str| match number(text).filter(|value| value.abs() < 1e15) {
            Some(value) => (value + 0.0).to_string(),
            None if relies_on_case => text.into(),
            None => text.trim_end_matches('.').to_lowercase(),
        };
        let mut groups = BTreeMap::<String, (Code, &str)>::new();
        let mut joined_case = false;
        for text in values() {
            let (_, name) = groups.entry(key(text)).or_insert((0, text));
            joined_case |= *name != text && number(text).is_none();
            *name = text.min(name);
        }
        groups.values_mut().enumerate().for_each(|(code, group)| group.0 = code as Code);
        let of_spelling = spellings
            .iter()
            .map(|spelling| if is_gap(&spelling.text) { GAP } else { groups[&key(&spelling.text)].0 })
            .collect();
        Self { names: groups.into_values().map(|(_, name)| name.into()).collect(), of_spelling, joined_case }
    }
}
