//! Keeps users' text from becoming a formula when one of our CSV files is opened.

use crate::table::is_number;
use std::borrow::Cow;

fn looks_like_formula(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.len() > 1 && !is_number(text)
}

/// Puts an apostrophe before text that a spreadsheet would evaluate.
fn escape(text: &str) -> Cow<'_, str> {
    if looks_like_formula(text) { format!("'{text}").into() } else { text.into() }
}

pub fn unescape(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| looks_like_formula(text)).unwrap_or(cell)
}

/// Users' text as one CSV cell. Lines are joined by hand, since `csv` hides a closed pipe in its own error.
pub fn cell(text: &str) -> String {
    let mut csv = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    // The empty cell after it makes the writer close any quote.
    csv.write_record([&*escape(text), ""]).expect("memory takes any write");
    let line = csv.into_inner().expect("memory takes any write");
    String::from_utf8_lossy(&line[..line.len() - ",\n".len()]).into()
}

/// A number of any size, to seven digits.
pub fn figure(value: f64) -> String {
    let rounded: f64 = format!("{value:.6e}").parse().expect("it was a number");
    if rounded == 0.0 || (1e-5..1e15).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}
