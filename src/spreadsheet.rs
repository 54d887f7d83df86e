//! Keeps users' text from becoming a formula when one of our CSV files is opened.

use crate::table::is_number;
use std::borrow::Cow;

fn looks_like_formula(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.len() > 1 && !is_number(text)
}

/// Puts an apostrophe before text that a spreadsheet would evaluate.
pub fn escape(text: &str) -> Cow<'_, str> {
    if looks_like_formula(text) { format!("'{text}").into() } else { text.into() }
}

pub fn unescape(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| looks_like_formula(text)).unwrap_or(cell)
}
