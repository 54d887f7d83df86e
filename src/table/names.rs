//! Finds the column that a user means.

use crate::spreadsheet::unescape;
use hashbrown::HashMap;

/// The end of a message about an unknown name.
pub fn suggestion<'a>(unknown: &str, names: impl Iterator<Item = &'a str>) -> String {
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &unknown.to_lowercase());
    match names.map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, name)) if likeness >= 0.5 => format!("Did you mean {name:?}?"),
        _ => "Check it against the table's header".into(),
    }
}

fn loosely(name: &str) -> String {
    name.trim().to_lowercase().replace('_', " ")
}

pub struct Names<'a> {
    names: Vec<&'a str>,
    exact: HashMap<&'a str, usize>,
    /// `None` where several names differ only so loosely.
    caseless: HashMap<String, Option<usize>>,
}

impl<'a> Names<'a> {
    pub fn new(names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: Vec<&str> = names.into_iter().collect();
        let mut caseless = HashMap::new();
        for (position, name) in names.iter().enumerate() {
            caseless.entry(loosely(name)).and_modify(|known| *known = None).or_insert(Some(position));
        }
        Self { exact: names.iter().copied().zip(0..).collect(), caseless, names }
    }

    /// The name as it stands, as our CSV files escape it, or with other letter case or spaces for underscores.
    pub fn find(&self, name: &str) -> Option<usize> {
        let exact = self.exact.get(name).or_else(|| self.exact.get(unescape(name.trim())));
        exact.copied().or_else(|| *self.caseless.get(&loosely(name))?)
    }

    /// A flag's entry is one name, or else several separated by commas.
    pub fn split<'b>(&self, entry: &'b str) -> impl Iterator<Item = &'b str> + use<'b> {
        entry.split(if self.find(entry).is_some() { '\0' } else { ',' }).map(str::trim)
    }

    pub fn suggest(&self, unknown: &str) -> String {
        suggestion(unknown, self.names.iter().copied())
    }
}
