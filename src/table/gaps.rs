//! What becomes of gaps: a first guess for the chains to redraw, a level, or a dropped row.

use super::column::Column;
use super::numbers::number;
use super::raw::GAP;
use super::{Code, Variable};
use rand::SeedableRng;
use rand::seq::IndexedRandom;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Missing {
    /// Each chain draws the gaps along with its network, taking them to be missing at random
    #[default]
    Impute,
    /// A gap is a level of its own
    Level,
    /// Rows with a gap are left out
    Drop,
}

/// What counts as a gap in a file.
pub struct GapSpellings {
    spellings: Vec<String>,
    pub are_usual: bool,
}

impl GapSpellings {
    /// `chosen` replaces the usual spellings. An empty cell is always a gap.
    pub fn new(chosen: Option<&[String]>) -> Self {
        let spellings = chosen.map_or_else(
            || ["NA", "NaN", "?", "*"].map(String::from).into(),
            |gaps| gaps.iter().map(|gap| gap.trim().into()).collect(),
        );
        Self { spellings, are_usual: chosen.is_none() }
    }

    pub fn contains(&self, text: &str) -> bool {
        text.is_empty() || self.spellings.iter().any(|gap| gap.eq_ignore_ascii_case(text))
    }

    /// A code such as -999 may have been named as a gap.
    pub(super) fn blank(&self, numbers: &mut [f64]) {
        for gap in self.spellings.iter().filter_map(|gap| number(gap.as_bytes())) {
            numbers.iter_mut().filter(|value| **value == gap).for_each(|value| *value = f64::NAN);
        }
    }
}

pub const GAP_LEVEL: &str = "(missing)";

pub fn retain<T>(values: &mut Vec<T>, keep: &[bool]) {
    let mut keep = keep.iter();
    values.retain(|_| *keep.next().expect("one mark for each value"));
}

/// Fills each gap with the value of a random other row.
fn guess<T: Copy>(values: &mut [T], gaps: &[u32], is_gap: impl Fn(T) -> bool) {
    if !gaps.is_empty() {
        let observed: Vec<T> = values.iter().copied().filter(|&value| !is_gap(value)).collect();
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(gaps.iter().copied().map(u64::from).sum());
        gaps.iter()
            .for_each(|&row| values[row as usize] = *observed.choose(&mut rng).expect("empty columns are left out"));
    }
}

impl Column {
    pub fn gap_rows(&self) -> Vec<u32> {
        let is_gap = self.codes.iter().map(|&code| code == GAP).chain(self.numbers.iter().map(|value| value.is_nan()));
        if self.report.missing == 0 {
            Vec::new()
        } else {
            (0..).zip(is_gap).filter_map(|(row, is_gap)| is_gap.then_some(row)).collect()
        }
    }

    pub fn make_gaps_a_level(&mut self) {
        if self.report.missing > 0 {
            let level = self.report.levels as Code;
            self.codes.iter_mut().filter(|code| **code == GAP).for_each(|code| *code = level);
            self.report.levels += 1;
            self.report.level_names.push(GAP_LEVEL.into());
        }
    }

    /// Keeps the marked rows, and the levels that still occur.
    pub fn retain_rows(&mut self, keep: &[bool]) {
        retain(&mut self.numbers, keep);
        retain(&mut self.codes, keep);
        let mut occurs = vec![false; self.report.levels];
        self.codes.iter().filter(|&&code| code != GAP).for_each(|&code| occurs[usize::from(code)] = true);
        let renumbered: Vec<Code> =
            occurs.iter().scan(0, |next, &occurs| Some(std::mem::replace(next, *next + Code::from(occurs)))).collect();
        self.codes.iter_mut().filter(|code| **code != GAP).for_each(|code| *code = renumbered[usize::from(*code)]);
        retain(&mut self.report.level_names, &occurs);
        self.report.levels = self.report.level_names.len();
    }

    /// Moves the values out, with a first guess in every gap.
    pub fn take_variable(&mut self, set_by_hand: Vec<u32>) -> Variable {
        let gaps = self.gap_rows();
        let (mut codes, mut reals) = (std::mem::take(&mut self.codes), std::mem::take(&mut self.numbers));
        if reals.is_empty() {
            guess(&mut codes, &gaps, |code| code == GAP);
        } else {
            guess(&mut reals, &gaps, f64::is_nan);
        }
        self.report.interventions = Some(set_by_hand.len()).filter(|&rows| rows > 0);
        Variable { name: self.report.name.clone(), levels: self.report.levels.max(1), codes, reals, gaps, set_by_hand }
    }
}
