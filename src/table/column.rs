//! Decides what a column is: categorical, continuous, or something to leave out.

use super::gaps::GapSpellings;
use super::levels::Levels;
use super::numbers::is_decorated_number;
use super::raw::{GAP, RawColumn, Spelling};
use super::typed::Typed;
use super::{Code, MOST_LEVELS, Scale};
use crate::error::{Result, refuse};
use itertools::Itertools;

/// At most this many distinct whole numbers are levels; more are measurements.
const MOST_NUMERIC_LEVELS: usize = 10;

/// In fewer rows than this, no value is odd enough to be called an identifier or a stray.
const FEWEST_ROWS_TO_JUDGE: usize = 11;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Categorical,
    Continuous,
    Binned,
    Duplicate,
    #[default]
    Ignored,
}

/// How one column of the file was read.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct ColumnReport {
    pub name: String,
    pub kind: Kind,
    /// The number of levels; 0 for a continuous or an ignored column.
    pub levels: usize,
    /// The number of gaps in the file.
    pub missing: usize,
    pub level_names: Vec<String>,
    /// Between the bins, each halfway between two values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cut_points: Vec<f64>,
    /// Whether the values were replaced by their normal scores.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub transformed: bool,
    /// From a continuous column's own unit to the model's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<Scale>,
    /// The number of rows where an experiment set it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interventions: Option<usize>,
    /// Why an ignored column was left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The earlier column that a duplicate equals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twin_of: Option<String>,
}

impl ColumnReport {
    pub fn is_variable(&self) -> bool {
        !matches!(self.kind, Kind::Duplicate | Kind::Ignored)
    }
}

/// Has `codes`, with [`GAP`] for a gap, or else `numbers`, with NaN.
#[derive(Default)]
pub struct Column {
    pub report: ColumnReport,
    pub codes: Vec<Code>,
    pub numbers: Vec<f64>,
    pub joined_case: bool,
    pub gap_spellings: Vec<Spelling>,
}

impl Column {
    pub fn ignored(name: String, reason: &str) -> Self {
        Self {
            report: ColumnReport { name, reason: Some(reason.into()), ..ColumnReport::default() },
            ..Self::default()
        }
    }

    /// `declared` is the kind that the user asked for, if any.
    pub fn new(
        name: String,
        mut raw: RawColumn,
        declared: Option<Kind>,
        few_numbers_are_levels: bool,
        gaps: &GapSpellings,
    ) -> Result<Self> {
        let (gap_spellings, values): (Vec<&Spelling>, Vec<&Spelling>) =
            raw.spellings.iter().partition(|spelling| gaps.contains(&spelling.text));
        let gap_spellings = gap_spellings.into_iter().cloned().collect_vec();
        if let Some(typed) = raw.typed.filter(|_| declared != Some(Kind::Continuous)) {
            let is_declared = declared.is_some() || typed == Typed::Categories;
            return Ok(Self::categorical(name, raw, is_declared, gaps)?.with_gap_spellings(gap_spellings));
        }
        let numbers =
            values.iter().filter_map(|spelling| spelling.number()).sorted_by(f64::total_cmp).dedup().collect_vec();
        let words = values.iter().filter(|spelling| spelling.number().is_none()).collect_vec();
        let is_measured = declared == Some(Kind::Continuous) || numbers.len() > MOST_NUMERIC_LEVELS;
        let rows_with = |word: &Spelling| {
            let code = raw.spellings.iter().position(|spelling| spelling.first_line == word.first_line);
            raw.codes.iter().filter(|&&other| Some(usize::from(other)) == code).count()
        };
        // Codes such as ticket numbers mix digits and letters freely, unlike numbers with a typo.
        let has_letters = |word: &&&&Spelling| {
            word.text.contains(char::is_alphabetic) && word.text.contains(|letter: char| letter.is_ascii_digit())
        };
        if declared.is_none()
            && !raw.numbers.is_empty()
            && words.iter().filter(has_letters).count() > MOST_NUMERIC_LEVELS
        {
            return Ok(Self::ignored(name, "mixes numbers and text"));
        }
        let stray = match words[..] {
            _ if declared == Some(Kind::Categorical) => None,
            [first, ..]
                if declared.is_some()
                    || !raw.numbers.is_empty()
                    || (is_measured && 4 * words.len() < numbers.len()) =>
            {
                Some(first)
            }
            [first, ..]
                if words.len() + numbers.len() > MOST_NUMERIC_LEVELS
                    && words.iter().all(|word| is_decorated_number(&word.text)) =>
            {
                Some(first)
            }
            [only] if raw.codes.len() >= FEWEST_ROWS_TO_JUDGE && !numbers.is_empty() && rows_with(only) == 1 => {
                Some(only)
            }
            _ => None,
        };
        if let Some(word) = stray.filter(|_| numbers.is_empty() && declared.is_some()) {
            refuse!(
                "column {name:?} must hold numbers here, but holds text, such as {:?} on line {}. Name a column of numbers; to predict classes, use `classify`",
                word.text,
                word.first_line
            );
        } else if let Some(word) = stray {
            refuse!(
                "line {}, column {name:?}: {:?} is no plain number. Correct it (no units or thousands separators), name it as a gap with --na, or pass --categorical or --ignore for the column",
                word.first_line,
                word.text
            );
        }
        let has_fractions = numbers.iter().any(|value| value.fract() != 0.0);
        let column = if declared != Some(Kind::Categorical)
            && words.is_empty()
            && (is_measured || has_fractions || !few_numbers_are_levels)
        {
            raw.keep_as_numbers();
            gaps.blank(&mut raw.numbers);
            Self::continuous(name, raw.numbers, declared.is_some())
        } else {
            Self::categorical(name, raw, declared.is_some(), gaps)?
        };
        Ok(column.with_gap_spellings(gap_spellings))
    }

    fn with_gap_spellings(self, gap_spellings: Vec<Spelling>) -> Self {
        if self.is_variable() { Self { gap_spellings, ..self } } else { self }
    }

    fn continuous(name: String, numbers: Vec<f64>, declared: bool) -> Self {
        let values = || numbers.iter().copied().filter(|value| !value.is_nan());
        let filled = values().count();
        let Some((low, high)) = values().minmax().into_option() else { return Self::ignored(name, "empty") };
        let is_run_of_numbers = high - low < 2.0 * filled as f64 && values().all(|value| value.fract() == 0.0);
        let counts_rows = || {
            let mut seen = vec![false; 2 * filled];
            values().all(|value| !std::mem::replace(&mut seen[(value - low) as usize], true))
        };
        if !declared && filled >= FEWEST_ROWS_TO_JUDGE && is_run_of_numbers && counts_rows() {
            return Self::ignored(name, "an identifier");
        }
        let report =
            ColumnReport { name, kind: Kind::Continuous, missing: numbers.len() - filled, ..ColumnReport::default() };
        Self { report, numbers, ..Self::default() }
    }

    fn categorical(name: String, raw: RawColumn, declared: bool, gaps: &GapSpellings) -> Result<Self> {
        let (levels, mut codes) = (Levels::new(&raw.spellings, gaps, raw.typed == Some(Typed::Categories)), raw.codes);
        codes.iter_mut().for_each(|code| *code = levels.of_spelling.get(usize::from(*code)).copied().unwrap_or(GAP));
        let missing = codes.iter().filter(|&&code| code == GAP).count();
        let distinct = levels.names.len();
        // One level is kept in hand for `--missing level`.
        let too_many = raw.overflowed || distinct >= MOST_LEVELS;
        if too_many && declared {
            refuse!(
                "column {name:?} has {MOST_LEVELS} levels or more, which is past the limit. Group its levels, or leave it out with --ignore"
            );
        } else if too_many || (!declared && distinct > MOST_NUMERIC_LEVELS && 2 * distinct > codes.len() - missing) {
            return Ok(Self::ignored(name, "an identifier or free text"));
        } else if distinct == 0 {
            return Ok(Self::ignored(name, "empty"));
        }
        let report = ColumnReport {
            name,
            kind: Kind::Categorical,
            levels: distinct,
            missing,
            level_names: levels.names,
            ..ColumnReport::default()
        };
        Ok(Self { report, codes, joined_case: levels.joined_case, ..Self::default() })
    }

    pub fn is_variable(&self) -> bool {
        self.report.is_variable()
    }

    pub fn leave_out(&mut self, reason: &str) {
        *self = Self::ignored(std::mem::take(&mut self.report.name), reason);
    }

    pub fn is_constant(&self) -> bool {
        self.is_variable() && self.report.levels <= 1 && self.numbers.iter().filter(|value| !value.is_nan()).all_equal()
    }
}
