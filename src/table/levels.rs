//! Decides which spellings in a column mean the same level.

use super::Code;
use super::gaps::GapSpellings;
use super::numbers::{is_number, number};
use super::raw::{GAP, Spelling};
use itertools::Itertools;
use std::collections::BTreeMap;

/// The distinct values of a column.
pub struct Levels {
    /// Sorted, so that the order of the rows does not matter.
    pub names: Vec<String>,
    /// The level of each spelling, or [`GAP`].
    pub of_spelling: Vec<Code>,
    /// Whether spellings that differ in letter case or a final full stop were joined.
    pub joined_case: bool,
}

/// Equal for the spellings of one level.
pub fn level_key(text: &str) -> String {
    match number(text.as_bytes()).filter(|value| value.abs() < 1e15) {
        Some(value) => (value + 0.0).to_string(),
        None => text.trim_end_matches('.').to_lowercase(),
    }
}

impl Levels {
    /// If they `are_distinct`, no two spellings are joined.
    pub fn new(spellings: &[Spelling], gaps: &GapSpellings, are_distinct: bool) -> Self {
        let values = || spellings.iter().map(|spelling| spelling.text.as_str()).filter(|text| !gaps.contains(text));
        // Genotypes such as AA, Aa and aa would all become one.
        let is_genotype = |text: String| text.as_bytes().chunks(2).all(|pair| pair.iter().all_equal());
        let relies_on_case = values().map(str::to_lowercase).all_equal_value().is_ok_and(is_genotype);
        let key = |text: &str| {
            let loose = if relies_on_case && !is_number(text) { text.into() } else { level_key(text) };
            (loose, are_distinct.then(|| text.to_owned()))
        };
        let mut groups = BTreeMap::<_, (Code, &str)>::new();
        let mut joined_case = false;
        for text in values() {
            let (_, name) = groups.entry(key(text)).or_insert((0, text));
            joined_case |= *name != text && !is_number(text);
            *name = text.min(name);
        }
        groups.values_mut().enumerate().for_each(|(code, group)| group.0 = code as Code);
        let of_spelling = spellings
            .iter()
            .map(|spelling| if gaps.contains(&spelling.text) { GAP } else { groups[&key(&spelling.text)].0 })
            .collect();
        Self { names: groups.into_values().map(|(_, name)| name.into()).collect(), of_spelling, joined_case }
    }
}
