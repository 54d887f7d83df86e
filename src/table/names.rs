//! Finds the column that a user means.

/// The end of a message about an unknown name.
pub fn suggestion<'a>(unknown: &str, names: impl Iterator<Item = &'a str>) -> String {
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &unknown.to_lowercase());
    match names.map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, name)) if likeness >= 0.5 => format!("Did you mean {name:?}?"),
        _ => "Check it against the table's header".into(),
    }
}
