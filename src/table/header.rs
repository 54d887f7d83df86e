//! Checks that the header is one and the rows are cases, and matches the columns that flags name against it.

use super::MOST_COLUMNS;
use super::column::Kind;
use super::input::Input;
use super::names::Names;
use super::numbers::is_number;
use super::raw::RawColumn;
use super::read::ReadOptions;
use super::records::Records;
use crate::error::{Result, refuse};
use crate::grid::Team;
use hashbrown::HashMap;
use itertools::Itertools;

/// What the flags say of one column.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Variable(Option<Kind>),
    Ignored,
    Interventions,
}

pub fn check_names(place: &str, header: &[String]) -> Result<()> {
    if header.len() > MOST_COLUMNS {
        refuse!(
            "{place}: there are {} columns, and the limit is {MOST_COLUMNS}. Keep the columns that matter most; rows should be cases",
            header.len()
        );
    }
    let mut positions = HashMap::new();
    for (position, name) in header.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        if let Some(earlier) = positions.insert(name, position) {
            refuse!(
                "{place}: columns {} and {} are both named {name:?}. The table must start with a header that gives each column its own name",
                earlier + 1,
                position + 1
            );
        }
    }
    Ok(())
}

pub fn check_header(records: &Records) -> Result<()> {
    let (place, header) = (format!("{}, line {}", records.path.display(), records.line()), &records.header);
    check_names(&place, header)?;
    if header.iter().all(|name| is_number(name)) && header.iter().any(|name| name.contains(['.', ','])) {
        refuse!("{place}: the header holds only numbers, so it looks like a row of data. Add a header of column names");
    }
    Ok(())
}

pub fn roles(input: &Input, options: &ReadOptions) -> Result<Vec<Role>> {
    let names = Names::new(input.header.iter().map(String::as_str));
    let mut roles = vec![None; input.header.len()];
    for (flag, entries, role) in [
        ("--categorical", options.categorical.as_slice(), Role::Variable(Some(Kind::Categorical))),
        ("--continuous", &options.continuous, Role::Variable(Some(Kind::Continuous))),
        ("--ignore", &options.ignore, Role::Ignored),
        ("--interventions", options.interventions.as_slice(), Role::Interventions),
    ] {
        for name in entries.iter().flat_map(|entry| names.split(entry)) {
            let Some(position) = names.find(name) else {
                refuse!("{flag} names {name:?}, which is no column of {}. {}", input.name, names.suggest(name));
            };
            if roles[position].replace(role).is_some_and(|other| other != role) {
                refuse!("{name:?} is named in {flag} and in another flag. Name it once");
            }
        }
    }
    Ok(roles.into_iter().map(|role| role.unwrap_or(Role::Variable(None))).collect())
}

/// The members of `team` each check the columns at `held`.
pub fn check_body(
    records: &Records,
    columns: &[Option<RawColumn>],
    held: std::ops::Range<usize>,
    rows: usize,
    team: &Team,
) -> Result<()> {
    if rows == 0 {
        refuse!("{} has a header but no rows. Add one row for each case", records.path.display());
    }
    let named = || {
        records.header[held.clone()]
            .iter()
            .zip(&columns[held.clone()])
            .filter(|(name, _)| !name.is_empty())
            .filter_map(|(name, column)| Some((name, column.as_ref()?)))
    };
    for (_, column) in named() {
        if let Some((&last, others)) = column.codes.split_last()
            && let Some(label) = column.spellings.get(usize::from(last))
            && ["total", "totals", "grand total", "sum"]
                .contains(&label.text.trim_end_matches(':').to_lowercase().as_str())
            && !others.contains(&last)
        {
            refuse!(
                "{}, line {}: the last row is marked {:?}, so it is no case. Remove it",
                records.path.display(),
                label.first_line,
                label.text
            );
        }
    }
    let echoes = named().map(|(name, column)| column.spellings.iter().find(|spelling| spelling.text == *name).cloned());
    let of_columns = team.collect(echoes.collect());
    let echoes = of_columns.iter().flatten().collect_vec();
    if 2 * echoes.len() > of_columns.len() {
        refuse!(
            "{}, line {}: the column name {:?} is also a value, as are most of the others. Add a header if there is none, or remove its repeats",
            records.path.display(),
            echoes[0].first_line,
            echoes[0].text
        );
    }
    Ok(())
}
