//! Says how a table was read, in words that are safe on a terminal.

use crate::event::Voice;
use crate::table::{Account, Cases, Kind, Missing, ReadOptions, Reading};
use itertools::Itertools;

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

/// To three digits.
pub fn rough(value: f64) -> String {
    crate::spreadsheet::figure(format!("{value:.2e}").parse().unwrap_or(value))
}

/// Of a column of names on the terminal.
pub fn width<'a>(names: impl Iterator<Item = &'a String>) -> usize {
    names.map(|name| name.chars().count().min(60)).max().unwrap_or(0)
}

pub fn describe_network_table(voice: Voice, Reading { table, account }: &Reading, options: &ReadOptions) {
    let (kind, score) = if table.is_continuous() { ("continuous", "BGe") } else { ("categorical", "BDeu") };
    let shape = format!("{} rows of {} {kind} variables, scored by {score}", table.rows(), table.variables());
    describe(voice, &shape, account, options.missing, "imputed");
}

/// `imputed` says how.
pub fn describe(voice: Voice, shape: &str, reading: &Account, missing: Missing, imputed: &str) {
    voice.notice(format_args!("Read {}, {}: {shape}.", reading.name, reading.form));
    if reading.title_lines > 0 {
        voice.notice(format_args!("Skipped {} line(s) above the header.", reading.title_lines));
    }
    let columns = || reading.columns.iter();
    let gaps: usize = columns().filter(|column| column.twin_of.is_none()).map(|column| column.missing).sum();
    let fate = match missing {
        Missing::Impute => format!("{gaps} cells, {imputed}"),
        Missing::Level => format!("{gaps} cells, a level of their own"),
        Missing::Drop => format!("{} rows dropped", reading.dropped_rows),
    };
    let binned = columns().filter(|column| column.kind == Kind::Binned);
    let lists = [
        (
            "Cut into bins at quantiles (see --bins)".into(),
            list(binned.map(|column| format!("{} ({})", column.name, column.cut_points.len() + 1))),
        ),
        (
            "Replaced by normal scores (see --transform)".into(),
            list(columns().filter(|column| column.transformed).map(|column| &column.name)),
        ),
        (
            "Set by hand".into(),
            list(columns().filter_map(|column| Some(format!("{} ({} rows)", column.name, column.interventions?)))),
        ),
        (
            "Left out".into(),
            list(columns().filter_map(|column| Some(format!("{} ({})", column.name, column.reason.as_ref()?)))),
        ),
        (
            "Set aside as duplicates (see --keep-duplicates)".into(),
            list(columns().filter_map(|column| Some(format!("{} = {}", column.name, column.twin_of.as_ref()?)))),
        ),
        ("Letter case and final full stops were ignored in".into(), list(&reading.joined_case)),
        (format!("Taken as gaps ({fate})"), list(reading.gap_spellings.iter().map(|gap| format!("{gap:?}")))),
    ];
    for (label, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
        voice.notice(format_args!("{label}: {items}."));
    }
}

pub fn gpu_failure(voice: Voice, usage: &crate::score::Usage) {
    if let Some(failure) = &usage.gpu_failure {
        voice.notice(format_args!("The work moved to the CPU, with the same results, because {failure}."));
    }
}

pub fn describe_cases(voice: Voice, cases: &Cases) {
    voice.notice(format_args!("Read {}, {}: {} rows.", cases.name, cases.form, cases.rows));
    let unseen = list(cases.unseen.iter().map(|(column, level)| format!("{level:?} in {column}")));
    for (label, items) in [("Columns that it lacks", list(&cases.absent)), ("Levels that the run never saw", unseen)] {
        if !items.is_empty() {
            voice.warning(format_args!("{label}, taken as gaps: {items}."));
        }
    }
}
