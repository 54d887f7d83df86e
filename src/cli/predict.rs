//! `predict`: new rows through the results of `run`, `select` or `classify`.

use super::answers::{describe_bins, open, variable};
use super::notices::describe_cases;
use super::{flags, print};
use crate::classify::likelihood::Rows;
use crate::design::{Design, Encoding};
use crate::error::{Result, refuse};
use crate::infer;
use crate::mcmc::likeliest;
use crate::report::Stored;
use crate::spreadsheet::{cell, figure};
use crate::table::{GapSpellings, Names, read_cases};
use itertools::Itertools;
use rayon::prelude::*;
use std::fmt::Write;

pub fn predict(flags: &flags::Predict) -> Result<()> {
    let stored = open(&flags.results)?;
    let gaps = GapSpellings::new(flags.na.as_deref().or(stored.settings.na.as_deref()));
    match &*stored.command {
        "select" => {
            let regression = stored.regression()?;
            print_numbers(&regression.predict(&read_design(flags, &regression.encoding, &regression.response, &gaps)?))
        }
        "classify" => {
            let classifier = stored.classifier()?;
            let (design, classes) =
                (read_design(flags, &classifier.encoding, &classifier.class.name, &gaps)?, classifier.classes());
            let rows = Rows::new(&design.columns, &vec![0; design.columns[0].len()], classes.len());
            print_classes(classes, &["low", "high"], &classifier.predict(&rows))
        }
        _ => by_networks(flags, &stored, &gaps),
    }
}

fn by_networks(flags: &flags::Predict, stored: &Stored, gaps: &GapSpellings) -> Result<()> {
    let ensemble = stored.ensemble()?;
    let Some(target) = &flags.target else {
        refuse!("a network can predict any of its variables. Name one with --target")
    };
    let target = variable(stored, &ensemble, target)?;
    let cases = read_cases(
        &flags.data,
        &ensemble.variables,
        Some(target.into()),
        gaps,
        stored.settings.interventions.as_deref(),
    )?;
    describe_cases(&flags.data, &cases);
    let (column, figures) = (&ensemble.variables[usize::from(target)], infer::predict(&ensemble, target, &cases)?);
    describe_bins(column);
    if ensemble.is_continuous() { print_numbers(&figures) } else { print_classes(&column.level_names, &[], &figures) }
}

fn read_design(flags: &flags::Predict, encoding: &Encoding, outcome: &str, gaps: &GapSpellings) -> Result<Design> {
    if flags.target.as_ref().is_some_and(|target| Names::new([outcome]).find(target).is_none()) {
        refuse!("these results predict only {outcome:?}. Leave --target out");
    }
    let cases = read_cases(&flags.data, &encoding.predictors, None, gaps, None)?;
    describe_cases(&flags.data, &cases);
    Ok(encoding.apply(cases.columns, cases.rows))
}

/// Each row has a centre and its interval.
fn print_numbers(figures: &[f64]) -> Result<()> {
    print_rows("low,high", 3, figures, |text, row| writeln!(text, "{}", row.iter().copied().map(figure).format(",")))
}

/// Each row has every level's probability, and then `more` for each level in turn.
fn print_classes(levels: &[String], more: &[&str], figures: &[f64]) -> Result<()> {
    let columns = levels
        .iter()
        .map(|level| ("p", level))
        .chain(levels.iter().cartesian_product(more).map(|(level, &name)| (name, level)));
    let (header, cells) = (
        columns.map(|(name, level)| cell(&format!("{name}_{level}"))).collect_vec(),
        levels.iter().map(|level| cell(level)).collect_vec(),
    );
    print_rows(&header.join(","), header.len(), figures, |text, row| {
        writeln!(text, "{},{:.6}", cells[likeliest(&row[..levels.len()])], row.iter().format(","))
    })
}

fn print_rows(
    header: &str,
    width: usize,
    figures: &[f64],
    line: impl Fn(&mut String, &[f64]) -> std::fmt::Result + Sync,
) -> Result<()> {
    let lines = |rows: &[f64]| {
        let mut text = String::new();
        rows.chunks(width).try_for_each(|row| line(&mut text, row)).expect("memory takes any write");
        text
    };
    print(|out| {
        writeln!(out, "prediction,{header}")?;
        figures
            .chunks(width << 16)
            .try_for_each(|rows| out.write_all(rows.par_chunks(width << 10).map(lines).collect::<String>().as_bytes()))
    })
}
