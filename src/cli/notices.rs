//! Says how a table was read.

use super::notice;
use crate::table::Reading;
use itertools::Itertools;
use std::path::Path;

const MOST_LISTED: usize = 8;

/// Users' text, without the control characters that would act on a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(MOST_LISTED).map(|item| printable(item.as_ref())).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

pub fn describe(path: &Path, reading: &Reading) {
    let separator = match reading.separator {
        b',' => "commas",
        b';' => "semicolons",
        b'\t' => "tabs",
        _ => "bars",
    };
    let table = &reading.table;
    notice(format_args!(
        "Read {}: {} rows of {} categorical variables, separated by {separator}.",
        path.display(),
        table.rows(),
        table.variables()
    ));
    if reading.title_lines > 0 {
        notice(format_args!("Skipped {} line(s) above the header.", reading.title_lines));
    }
    let columns = || reading.columns.iter();
    let fate = if reading.dropped_rows > 0 {
        format!("{} rows with gaps were dropped", reading.dropped_rows)
    } else {
        "each is a level of its own".into()
    };
    let lists = [
        ("Left out".into(), list(columns().filter_map(|column| Some(format!("{} ({})", column.name, column.reason?))))),
        (
            "Set aside as duplicates (see --keep-duplicates)".into(),
            list(columns().filter_map(|column| Some(format!("{} = {}", column.name, column.twin_of.as_ref()?)))),
        ),
        ("Letter case and final full stops were ignored in".into(), list(&reading.joined_case)),
        (format!("Taken as gaps ({fate})"), list(reading.gap_spellings.iter().map(|gap| format!("{gap:?}")))),
    ];
    for (label, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
        notice(format_args!("{label}: {items}."));
    }
}

pub fn gpu_failure(usage: &crate::score::Usage) {
    if let Some(failure) = &usage.gpu_failure {
        notice(format_args!("The work moved to the CPU, with the same results, because {failure}."));
    }
}
