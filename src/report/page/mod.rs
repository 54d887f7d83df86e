//! report.html: the frame that every command's page shares. Scripts draw the rest from embedded data.

use super::{Summary, Verdict};
use crate::mcmc::Thinned;
use itertools::Itertools;
use quick_xml::escape::escape;
use serde::Serialize;
use serde_json::json;
use std::io::{self, Write};

pub const REPORT: &str = "report.html";

/// Nothing may be fetched, and saved figures come from memory.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub struct Page<'a> {
    /// Such as "Which variables depend on which".
    pub question: &'static str,
    pub summary: &'a Summary,
    pub verdict: &'a Verdict,
    pub scripts: &'a [&'static str],
}

/// As precise as a page shows a probability.
pub fn rounded(figure: f64) -> f64 {
    (figure * 1000.0).round() / 1000.0
}

pub fn traces(traces: &[Thinned<f64>]) -> impl Serialize {
    traces
        .iter()
        .map(|trace| (trace.stride(), trace.items().iter().map(|score| (score * 10.0).round() / 10.0).collect_vec()))
        .collect_vec()
}

impl Page<'_> {
    pub fn write(&self, out: &mut dyn Write, content: impl Serialize) -> io::Result<()> {
        let Self { question, summary, verdict, .. } = self;
        let table = escape(summary.settings["data"].as_str().unwrap_or_default());
        let frame = json!({
            "seed": summary.seed,
            "rows": summary.rows,
            "settings": summary.model_settings().collect_vec(),
            "columns": summary.columns,
        });
        // With every < escaped, no name can close the element or open a comment.
        let data = serde_json::to_string(&(frame, content))?.replace('<', "\\u003c");
        write!(
            out,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{table}: {question}</title>
<style>{style}</style>
<header>
<p class="source">{table} · hsmhs-gpu {version}</p>
<h1>{question}</h1>
<div id="verdict" class="{mood}"><strong>{opening}</strong>{rest}{advice}</div>
<noscript><p>The figures need JavaScript. The CSV files beside this page hold the same numbers.</p></noscript>
<nav></nav>
</header>
<main></main>
<script id="data" type="application/json">{data}</script>
<script>
"use strict";
{frame}{charts}{scripts}</script>
</html>
"#,
            style = include_str!("frame.css"),
            version = env!("CARGO_PKG_VERSION"),
            mood = if verdict.is_sure { "sure" } else { "unsure" },
            opening = escape(&verdict.opening),
            rest = escape(&verdict.rest),
            advice = verdict.advice.iter().format_with("", |line, show| show(&format_args!("<br>{}", escape(line)))),
            frame = include_str!("frame.js"),
            charts = include_str!("charts.js"),
            scripts = self.scripts.concat(),
        )
    }
}
