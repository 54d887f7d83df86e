//! Reads new rows the way that a stored run read its own table.

use super::gaps::{GAP_LEVEL, GapSpellings};
use super::input::{Data, Input};
use super::levels::level_key;
use super::raw::{GAP, RawColumn};
use super::{Code, ColumnReport, Kind, Names, interventions, number};
use crate::clock::Clock;
use crate::error::{Result, refuse};
use hashbrown::HashMap;
use itertools::Itertools;

use unicode_normalization::UnicodeNormalization;

/// One column: `codes` with [`GAP`], or `reals` with NaN, on the column's scale if it has one, or neither if it is absent.
#[derive(Clone, Default)]
pub struct Values {
    pub codes: Vec<Code>,
    pub reals: Vec<f64>,
    /// The rows where an experiment set the value, ascending.
    pub set_by_hand: Vec<u32>,
}

pub struct Cases {
    pub rows: usize,
    /// One for each stored column.
    pub columns: Vec<Values>,
    pub name: String,
    pub form: String,
    /// The stored columns that the file lacks.
    pub absent: Vec<String>,
    /// Each a column and a level that the run never saw. They are taken as gaps.
    pub unseen: Vec<(String, String)>,
}

impl Values {
    #[inline]
    pub fn has(&self, row: usize) -> bool {
        self.codes.get(row).is_some_and(|&code| code != GAP) || self.reals.get(row).is_some_and(|real| !real.is_nan())
    }
}

impl ColumnReport {
    /// Finds levels by any of their spellings.
    fn level_finder(&self) -> impl Fn(&str) -> Option<Code> {
        let exact: HashMap<&str, Code> = self.level_names.iter().map(String::as_str).zip(0..).collect();
        let loose = self.level_names.iter().map(|name| level_key(name)).zip(0..).into_group_map();
        move |text| exact.get(text).or_else(|| loose.get(&level_key(text))?.iter().exactly_one().ok()).copied()
    }

    fn encode_numbers(&self, numbers: Vec<f64>) -> Values {
        if self.kind == Kind::Continuous {
            return Values {
                reals: numbers
                    .into_iter()
                    .map(|value| self.scale.as_ref().map_or(value, |scale| scale.to_model(value)))
                    .collect(),
                ..Values::default()
            };
        }
        let gap = self.level_finder()(GAP_LEVEL).unwrap_or(GAP);
        let bin =
            |value: f64| if value.is_nan() { gap } else { self.cut_points.partition_point(|&cut| cut < value) as Code };
        Values { codes: numbers.into_iter().map(bin).collect(), ..Values::default() }
    }

    /// One value as a user typed it. A bin goes by its name, or by a number in it.
    pub fn encode(&self, text: &str) -> Option<Values> {
        let text: String = text.trim().nfkc().collect();
        match number(text.as_bytes()).filter(|_| self.kind != Kind::Categorical) {
            Some(value) => Some(self.encode_numbers(vec![value])),
            None => Some(Values { codes: vec![self.level_finder()(&text)?], ..Values::default() }),
        }
    }
}

/// `skipped` is the column to predict, whose values must not be used.
pub fn read_cases(
    data: Data,
    stored: &[ColumnReport],
    skipped: Option<usize>,
    gaps: Option<&[String]>,
    interventions: Option<&str>,
) -> Result<Cases> {
    let mut input = Input::open(data, gaps)?;
    let header = input.header.clone();
    let (in_file, in_store) =
        (Names::new(header.iter().map(String::as_str)), Names::new(stored.iter().map(|column| &*column.name)));
    let place = |(index, column): (usize, &ColumnReport)| {
        in_file.find(&column.name).filter(|&place| in_store.find(&header[place]) == Some(index))
    };
    let places = stored.iter().enumerate().map(place).collect_vec();
    if !stored.is_empty() && places.iter().all(Option::is_none) {
        refuse!(
            "{} has none of the model's columns, such as {:?}. Give it a header with the names that the model was fitted on",
            input.name,
            stored[0].name
        );
    }
    let targets = interventions.and_then(|name| in_file.find(name));
    let mut raw = header.iter().map(|_| None).collect_vec();
    for (index, (column, place)) in stored.iter().zip(&places).enumerate() {
        place
            .filter(|_| skipped != Some(index))
            .inspect(|&place| raw[place] = Some(RawColumn::new(column.kind == Kind::Categorical)));
    }
    targets.inspect(|&place| raw[place] = Some(RawColumn::new(true)));
    let (rows, gaps) = (input.read(&mut raw, 0..header.len(), &Clock::start(None))?, &input.gaps);
    let mut set_by_hand = match targets.and_then(|place| raw[place].take()) {
        Some(targets) => interventions::rows_by_column(&targets, &header, gaps)?,
        None => vec![Vec::new(); header.len()],
    };
    let has_decimal_commas = raw.iter().flatten().any(|column| column.notation.has_decimal_commas());
    let mut cases =
        Cases { rows, columns: Vec::new(), name: input.name, form: input.form, absent: Vec::new(), unseen: Vec::new() };
    for (index, (column, place)) in stored.iter().zip(places).enumerate() {
        let values = match place.and_then(|place| raw[place].take()) {
            Some(raw) if column.kind == Kind::Categorical => match_levels(column, raw, gaps, &mut cases.unseen),
            Some(raw) => column.encode_numbers(numbers(&column.name, raw, gaps, has_decimal_commas)?),
            None => {
                cases.absent.extend((skipped != Some(index)).then(|| column.name.clone()));
                Values::default()
            }
        };
        let set_by_hand = place.map_or(Vec::new(), |place| std::mem::take(&mut set_by_hand[place]));
        cases.columns.push(Values { set_by_hand, ..values });
    }
    Ok(cases)
}

fn match_levels(
    column: &ColumnReport,
    raw: RawColumn,
    gaps: &GapSpellings,
    unseen: &mut Vec<(String, String)>,
) -> Values {
    let find = column.level_finder();
    let mut level_of = |text: &str| match find(text) {
        // A frame can teach a run a level that is spelled like a usual gap.
        Some(level) if gaps.are_usual && column.level_names[usize::from(level)] == text => level,
        _ if gaps.contains(text) => find(GAP_LEVEL).unwrap_or(GAP),
        Some(level) => level,
        None => {
            unseen.push((column.name.clone(), text.into()));
            GAP
        }
    };
    let levels = raw.spellings.iter().map(|spelling| level_of(&spelling.text)).collect_vec();
    let codes = raw.codes.into_iter().map(|code| levels.get(usize::from(code)).copied().unwrap_or(GAP)).collect();
    Values { codes, ..Values::default() }
}

fn numbers(name: &str, mut raw: RawColumn, gaps: &GapSpellings, has_decimal_commas: bool) -> Result<Vec<f64>> {
    if let Some(word) = raw.spellings.iter().find(|word| word.number().is_none() && !gaps.contains(&word.text)) {
        refuse!(
            "line {}, column {name:?}: {:?} is no plain number. Correct it, or name it as a gap with --na",
            word.first_line,
            word.text
        );
    }
    raw.notation.check(name, has_decimal_commas)?;
    raw.keep_as_numbers();
    gaps.blank(&mut raw.numbers);
    Ok(raw.numbers)
}
