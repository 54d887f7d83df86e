//! Decides what a column is: a variable, or something to leave out.

use super::levels::{GAP, Levels, RawColumn};
use super::records::number;
use super::{Code, MOST_LEVELS};
use crate::error::{Result, refuse};

/// At most this many distinct whole numbers are levels; more are measurements.
const MOST_NUMERIC_LEVELS: usize = 10;

/// In fewer rows than this, a column of mostly distinct values may well be categorical.
const FEWEST_ROWS_FOR_IDENTIFIERS: usize = 11;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Categorical,
    Duplicate,
    Ignored,
}

/// How one column of the file was read.
#[derive(Clone, Debug, serde::Serialize)]
pub struct ColumnReport {
    pub name: String,
    pub kind: Kind,
    /// The number of levels; 0 for an ignored column.
    pub levels: usize,
    /// The number of gaps in the file.
    pub missing: usize,
    pub level_names: Vec<String>,
    /// Why an ignored column was left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    /// The earlier column that a duplicate equals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twin_of: Option<String>,
}

pub struct Column {
    pub report: ColumnReport,
    pub codes: Vec<Code>,
    pub joined_case: bool,
    /// The spellings that were taken as gaps, each with its first line.
    pub gaps: Vec<(String, u64)>,
}

impl Column {
    pub fn ignored(name: String, reason: &'static str) -> Self {
        let report = ColumnReport {
            name,
            kind: Kind::Ignored,
            levels: 0,
            missing: 0,
            level_names: Vec::new(),
            reason: Some(reason),
            twin_of: None,
        };
        Self { report, codes: Vec::new(), joined_case: false, gaps: Vec::new() }
    }

    /// `declared` says that the user called the column categorical.
    pub fn new(name: String, raw: RawColumn, declared: bool, is_gap: impl Fn(&str) -> bool) -> Result<Self> {
        let levels = Levels::new(&raw.spellings, &is_gap);
        let RawColumn { spellings, mut codes, overflowed, .. } = raw;
        codes.iter_mut().for_each(|code| *code = levels.of_spelling.get(usize::from(*code)).copied().unwrap_or(GAP));
        let missing = codes.iter().filter(|&&code| code == GAP).count();
        let (distinct, filled) = (levels.names.len(), codes.len() - missing);

        if !declared {
            let numbers: Vec<f64> = levels.names.iter().filter_map(|name| number(name)).collect();
            let all_whole = numbers.iter().all(|value| value.fract() == 0.0);
            let is_numeric = numbers.len() == distinct;
            let span =
                numbers.iter().copied().fold(f64::MIN, f64::max) - numbers.iter().copied().fold(f64::MAX, f64::min);
            let counts_rows = all_whole && distinct == filled && (overflowed || span < 2.0 * filled as f64);
            let is_word: Vec<bool> = levels.names.iter().map(|name| number(name).is_none()).collect();
            let words = || codes.iter().filter(|&&code| is_word.get(usize::from(code)) == Some(&true)).count();
            let has_stray_word = (1..=2).contains(&(distinct - numbers.len()))
                && (numbers.len() > MOST_NUMERIC_LEVELS || (filled >= FEWEST_ROWS_FOR_IDENTIFIERS && words() == 1));
            let is_measured = numbers.len() > MOST_NUMERIC_LEVELS || (distinct > 1 && !all_whole);
            if filled >= FEWEST_ROWS_FOR_IDENTIFIERS && is_numeric && counts_rows {
                return Ok(Self::ignored(name, "an identifier"));
            } else if is_measured && is_numeric {
                refuse!(
                    "column {name:?} holds measurements, and only categorical columns can be modelled. Cut it into ranges, leave it out with --ignore, or make each value a level with --categorical"
                );
            } else if has_stray_word {
                let word = spellings
                    .iter()
                    .find(|spelling| !is_gap(&spelling.text) && number(&spelling.text).is_none())
                    .expect("a level is no number");
                refuse!(
                    "line {}, column {name:?}: {:?} stands among numbers. Correct it, name it as a gap with --na, or pass --categorical or --ignore for the column",
                    word.first_line,
                    word.text
                );
            } else if filled >= FEWEST_ROWS_FOR_IDENTIFIERS && 2 * distinct > filled && distinct > MOST_NUMERIC_LEVELS {
                return Ok(Self::ignored(name, "an identifier or free text"));
            }
        }
        if overflowed || distinct > MOST_LEVELS {
            if declared {
                refuse!(
                    "column {name:?} has more than {MOST_LEVELS} levels, which is the limit. Group its levels, or leave it out with --ignore"
                );
            }
            return Ok(Self::ignored(name, "an identifier or free text"));
        }
        if distinct == 0 {
            return Ok(Self::ignored(name, "empty"));
        }
        let gaps = spellings
            .into_iter()
            .filter(|spelling| is_gap(&spelling.text))
            .map(|gap| (gap.text, gap.first_line))
            .collect();
        let report = ColumnReport {
            name,
            kind: Kind::Categorical,
            levels: distinct,
            missing,
            level_names: levels.names,
            reason: None,
            twin_of: None,
        };
        Ok(Self { report, codes, joined_case: levels.joined_case, gaps })
    }

    pub fn is_variable(&self) -> bool {
        self.report.kind == Kind::Categorical
    }

    pub fn make_gaps_a_level(&mut self) {
        if self.report.missing > 0 {
            let level = self.report.levels as Code;
            self.codes.iter_mut().filter(|code| **code == GAP).for_each(|code| *code = level);
            self.report.levels += 1;
            self.report.level_names.push("(missing)".into());
        }
    }

    /// Keeps the marked rows, and the levels that still occur.
    pub fn retain_rows(&mut self, keep: &[bool]) {
        let mut keep = keep.iter();
        self.codes.retain(|_| *keep.next().expect("one mark for each row"));
        let mut occurs = vec![false; self.report.levels];
        self.codes.iter().for_each(|&code| occurs[usize::from(code)] = true);
        let renumbered: Vec<Code> =
            occurs.iter().scan(0, |next, &occurs| Some(std::mem::replace(next, *next + Code::from(occurs)))).collect();
        self.codes.iter_mut().for_each(|code| *code = renumbered[usize::from(*code)]);
        let mut occurs = occurs.into_iter();
        self.report.level_names.retain(|_| occurs.next().expect("one mark for each level"));
        self.report.levels = self.report.level_names.len();
    }

    /// The codes with the levels numbered as they first appear: equal for twins.
    pub fn pattern(&self) -> impl Iterator<Item = Code> + '_ {
        let (mut seen, mut next) = (vec![GAP; self.report.levels], 0);
        self.codes.iter().map(move |&code| {
            let number = &mut seen[usize::from(code)];
            if *number == GAP {
                (*number, next) = (next, next + 1);
            }
            *number
        })
    }
}
