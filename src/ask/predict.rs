//! `predict`: new rows through the results of `run`, `select` or `classify`.

use super::{describe_bins, variable, warn_if_unconverged};
use crate::classify::likelihood::Rows;
use crate::design::Encoding;
use crate::error::{Result, refuse};
use crate::event::Voice;
use crate::frame::{Column, Frame, Labels};
use crate::infer;
use crate::mcmc::likeliest;
use crate::notices::describe_cases;
use crate::options::Predict;
use crate::report::Stored;
use crate::table::{ColumnReport, Data, Names, read_cases};
use itertools::Itertools;

pub fn predict(stored: &Stored, data: Data, options: &Predict, voice: Voice) -> Result<Frame> {
    warn_if_unconverged(stored, voice);
    let gaps = options.na.as_deref().or(stored.settings.na.as_deref());
    let read = |data: Data, columns: &[ColumnReport], skipped: Option<usize>| {
        read_cases(data, columns, skipped, gaps, stored.settings.interventions.as_deref())
            .inspect(|cases| describe_cases(voice, cases))
    };
    let read_design = |data: Data, encoding: &Encoding, outcome: &str| {
        if options.target.as_ref().is_some_and(|target| Names::new([outcome]).find(target).is_none()) {
            refuse!("these results predict only {outcome:?}. Leave --target out");
        }
        read(data, &encoding.predictors, None).map(|cases| encoding.apply(cases.columns, cases.rows))
    };
    match &*stored.command {
        "select" => {
            let regression = stored.regression()?;
            Ok(numbers(&regression.predict(&read_design(data, &regression.encoding, &regression.response)?)))
        }
        "classify" => {
            let classifier = stored.classifier()?;
            let (design, levels) =
                (read_design(data, &classifier.encoding, &classifier.class.name)?, classifier.classes());
            let rows = Rows::new(&design.columns, &vec![0; design.rows.len()], levels.len());
            Ok(classes(levels, &["low", "high"], &classifier.predict(&rows)))
        }
        _ => {
            let ensemble = stored.ensemble()?;
            let Some(target) = &options.target else {
                refuse!("a network can predict any of its variables. Name one with --target")
            };
            let target = variable(stored, ensemble, target)?;
            let figures = infer::predict(ensemble, target, &read(data, &ensemble.variables, Some(target.into()))?)?;
            let column = &ensemble.variables[usize::from(target)];
            describe_bins(voice, column);
            Ok(if ensemble.is_continuous() { numbers(&figures) } else { classes(&column.level_names, &[], &figures) })
        }
    }
}

/// Each row has a centre and its interval.
fn numbers(figures: &[f64]) -> Frame {
    Frame::new().with_figures(&["prediction", "low", "high"], None, figures)
}

/// Each row has every level's probability, and then `more` for each level in turn.
fn classes(levels: &[String], more: &[&str], figures: &[f64]) -> Frame {
    let others = levels.iter().cartesian_product(more).map(|(level, name)| format!("{name}_{level}"));
    let names = levels.iter().map(|level| format!("p_{level}")).chain(others).collect_vec();
    let codes = figures.chunks(names.len()).map(|row| likeliest(&row[..levels.len()]) as u32).collect();
    Frame::new().with("prediction", Column::Categories(Labels { levels: levels.into(), codes })).with_figures(
        &names,
        Some(6),
        figures,
    )
}
