//! `query`, `predict` and `compare`: what a results folder can be asked.

use super::notices::{list, printable};
use super::{flags, notice, print};
use crate::dag::{Var, read_structure};
use crate::design::{Design, Encoding};
use crate::error::{Result, refuse};
use crate::infer::{self, Answer, Comparison, Condition, Ensemble, Interval};
use crate::report::Stored;
use crate::report::network::{EDGES, NETWORKS, read_edges};
use crate::spreadsheet::{cell, figure};
use crate::structure::consensus;
use crate::table::{Cases, ColumnReport, GapSpellings, Kind, Names, read_cases};
use itertools::Itertools;
use rayon::prelude::*;
use std::fmt::Write;
use std::path::Path;

const CAUSAL_READING: &str = "A causal reading assumes that no unmeasured variable drives two of these, that there is no \
    feedback, and that the rows were not selected by their values. Where the data cannot tell a direction, the interval spans both.";

fn open(folder: &Path) -> Result<Stored> {
    let stored = Stored::open(folder)?;
    if !stored.converged {
        notice("This run has NOT CONVERGED, so any figure below may be wrong. Carry it on with --resume.");
    }
    Ok(stored)
}

fn variable(stored: &Stored, ensemble: &Ensemble, name: &str) -> Result<Var> {
    let names = Names::new(ensemble.variables.iter().map(|column| &*column.name));
    let left_out =
        Names::new(stored.columns.iter().map(|column| &*column.name)).find(name).map(|place| &stored.columns[place]);
    match (names.find(name), left_out) {
        (Some(var), _) => Ok(var as Var),
        (None, Some(ColumnReport { twin_of: Some(twin), .. })) => {
            refuse!("{name:?} was set aside as a duplicate. Name {twin:?} instead")
        }
        (None, Some(ColumnReport { reason: Some(reason), .. })) => {
            refuse!("{name:?} was left out of the run ({reason}). Name another column")
        }
        (None, _) => refuse!("{name:?} is no variable of this run. {}", names.suggest(name)),
    }
}

fn condition(stored: &Stored, ensemble: &Ensemble, text: &str, is_set: bool) -> Result<Condition> {
    // Either side may hold an equals sign of its own.
    let splits =
        text.match_indices('=').map(|(at, _)| (&text[..at], Some(&text[at + 1..]))).chain([(text, None)]).collect_vec();
    let (name, value) =
        *splits.iter().rev().find(|split| variable(stored, ensemble, split.0).is_ok()).unwrap_or(&splits[0]);
    let var = variable(stored, ensemble, name)?;
    let column = &ensemble.variables[usize::from(var)];
    let encoded = value.and_then(|value| column.encode(value));
    if encoded.is_none() && (value.is_some() || !is_set || !ensemble.is_continuous()) {
        let wanted = match column.kind {
            Kind::Categorical => format!("one of {}", list(&column.level_names)),
            _ => "a number".into(),
        };
        refuse!("{text:?} gives no value that {name:?} can have. Write {}=VALUE, with {wanted}", printable(name));
    }
    Ok(Condition { var, value: encoded, is_set })
}

fn describe_bins(column: &ColumnReport) {
    if column.kind == Kind::Binned {
        let cuts = column.cut_points.iter().copied().map(figure).format(", ");
        notice(format_args!("The bins of {} are cut at {cuts}.", printable(&column.name)));
    }
}

pub fn query(flags: &flags::Query) -> Result<()> {
    let stored = open(&flags.results)?;
    let ensemble = stored.ensemble()?;
    let target = variable(&stored, &ensemble, &flags.target)?;
    let texts = flags.given.iter().map(|text| (text, false)).chain(flags.set.iter().map(|text| (text, true)));
    let conditions: Vec<_> = texts.map(|(text, is_set)| condition(&stored, &ensemble, text, is_set)).try_collect()?;
    if let Some(var) = conditions.iter().map(|condition| condition.var).chain([target]).duplicates().next() {
        refuse!("{:?} is named twice. Name it once, in --target, --given or --do", ensemble.name(var));
    }
    let answer = infer::query(&ensemble, target, &conditions)?;
    let column = &ensemble.variables[usize::from(target)];
    notice(format_args!(
        "Averaged over {} networks. From low to high is a 95% interval over structure and parameters.",
        ensemble.networks.len()
    ));
    describe_bins(column);
    let is_causal = !flags.set.is_empty() || (ensemble.is_continuous() && conditions.is_empty());
    notice(if is_causal {
        CAUSAL_READING
    } else {
        "This is what to expect on seeing these values. For the effect of setting one, use --do."
    });
    print(|out| match &answer {
        Answer::Levels(levels) => {
            writeln!(out, "level,probability,low,high")?;
            let mut rows = column.level_names.iter().zip(levels);
            rows.try_for_each(|(level, Interval { mean, low, high })| {
                writeln!(out, "{},{mean:.5},{low:.5},{high:.5}", cell(level))
            })
        }
        Answer::Linear { centre, effects } => {
            let figures = |interval: &Interval| [interval.mean, interval.low, interval.high].map(figure).join(",");
            let unit =
                |var: Var| if ensemble.variables[usize::from(var)].transformed { "normal score" } else { "unit" };
            writeln!(out, "quantity,variable,estimate,low,high,probability_of_any,measured_in")?;
            if let Some(centre) = centre {
                let quantity = if column.transformed { "median" } else { "mean" };
                writeln!(out, "{quantity},{},{},,units", cell(&column.name), figures(centre))?;
            }
            effects.iter().try_for_each(|effect| {
                let (name, size) = (cell(ensemble.name(effect.cause)), figures(&effect.size));
                writeln!(
                    out,
                    "total effect,{name},{size},{:.3},{}s per {}",
                    effect.chance,
                    unit(target),
                    unit(effect.cause)
                )
            })
        }
    })
}

fn describe_cases(path: &Path, cases: &Cases) {
    notice(format_args!("Read {}, {}: {} rows.", path.display(), cases.form, cases.rows));
    let unseen = list(cases.unseen.iter().map(|(column, level)| format!("{level:?} in {column}")));
    for (label, items) in [("Columns that it lacks", list(&cases.absent)), ("Levels that the run never saw", unseen)] {
        if !items.is_empty() {
            notice(format_args!("{label}, taken as gaps: {items}."));
        }
    }
}

/// `figures` has, for each row, the probability of each of `levels`, or without levels a centre and its interval.
fn print_predictions(levels: &[String], figures: &[f64]) -> Result<()> {
    let cells = levels.iter().map(|level| cell(level)).collect_vec();
    let width = if levels.is_empty() { 3 } else { levels.len() };
    let lines = |rows: &[f64]| {
        let mut text = String::new();
        for row in rows.chunks(width) {
            let written = match row.iter().rev().position_max_by(|a, b| a.total_cmp(b)).filter(|_| !levels.is_empty()) {
                Some(from_end) => writeln!(text, "{},{:.6}", cells[width - 1 - from_end], row.iter().format(",")),
                None => writeln!(text, "{}", row.iter().copied().map(figure).format(",")),
            };
            written.expect("memory takes any write");
        }
        text
    };
    print(|out| {
        let header = levels.iter().map(|level| cell(&format!("p_{level}"))).join(",");
        writeln!(out, "prediction,{}", if levels.is_empty() { "low,high" } else { &header })?;
        figures.chunks(width << 16).try_for_each(|rows| {
            out.write_all(rows.par_chunks(width << 10).map(lines).collect::<Vec<_>>().concat().as_bytes())
        })
    })
}

fn read_design(flags: &flags::Predict, encoding: &Encoding, outcome: &str, gaps: &GapSpellings) -> Result<Design> {
    if flags.target.as_ref().is_some_and(|target| Names::new([outcome]).find(target).is_none()) {
        refuse!("these results predict only {outcome:?}. Leave --target out");
    }
    let cases = read_cases(&flags.data, &encoding.predictors, None, gaps, None)?;
    describe_cases(&flags.data, &cases);
    Ok(encoding.apply(cases.columns, cases.rows))
}

pub fn predict(flags: &flags::Predict) -> Result<()> {
    let stored = open(&flags.results)?;
    let gaps = GapSpellings::new(flags.na.as_deref().or(stored.settings.na.as_deref()));
    if stored.command == "select" {
        let regression = stored.regression()?;
        let design = read_design(flags, &regression.encoding, &regression.response, &gaps)?;
        return print_predictions(&[], &regression.predict(&design));
    }
    let ensemble = stored.ensemble()?;
    let Some(target) = &flags.target else {
        refuse!("a network can predict any of its variables. Name one with --target")
    };
    let target = variable(&stored, &ensemble, target)?;
    let cases = read_cases(
        &flags.data,
        &ensemble.variables,
        Some(target.into()),
        &gaps,
        stored.settings.interventions.as_deref(),
    )?;
    describe_cases(&flags.data, &cases);
    let column = &ensemble.variables[usize::from(target)];
    describe_bins(column);
    print_predictions(&column.level_names, &infer::predict(&ensemble, target, &cases)?)
}

pub fn compare(flags: &flags::Compare) -> Result<()> {
    let stored = open(&flags.results)?;
    let names = |used: bool| {
        stored.columns.iter().filter(|column| column.is_variable() == used).map(|column| &*column.name).collect_vec()
    };
    let (variables, left_out) = (names(true), names(false));
    let edges = read_edges(&stored.file("run", EDGES)?, &variables)?;
    let truth = read_structure(&flags.network, &variables, &left_out)?;
    if truth.arcs().next().is_none() {
        refuse!(
            "{} has no arc between the run's variables, so there is nothing to find. Check the file",
            flags.network.display()
        );
    } else if !left_out.is_empty() {
        notice(format_args!("Not compared, since the run left them out: {}.", list(left_out)));
    }
    let found = match stored.folder.join(NETWORKS).exists() {
        true => stored.ensemble()?.consensus_dag()?,
        false => consensus(variables.len(), &edges, std::iter::empty()),
    };
    if found.variables() != variables.len() {
        refuse!("the files in {} are from different runs. Run again into an empty folder", flags.results.display());
    }
    let Comparison { curves, distances } = Comparison::new(&edges, &found, &truth);
    let shown = |figure: f64| if figure.is_nan() { String::new() } else { format!("{figure:.5}") };
    print(|out| {
        if flags.curves {
            writeln!(out, "over,threshold,recall,false_positive_rate,precision")?;
            return ["arcs", "adjacencies"].iter().zip(&curves).try_for_each(|(over, curve)| {
                curve.0[1..].iter().try_for_each(|point| {
                    let figures = [
                        point.threshold,
                        curve.recall(point),
                        curve.false_positive_rate(point),
                        curve.precision(point),
                    ];
                    writeln!(out, "{over},{}", figures.map(shown).join(","))
                })
            });
        }
        writeln!(out, "measure,arcs,adjacencies")?;
        let [arcs, adjacencies] = curves.each_ref().map(|curve| {
            [curve.roc_auc(), curve.average_precision(), curve.precision(curve.likely()), curve.recall(curve.likely())]
                .map(shown)
        });
        for (measure, arcs, adjacencies) in
            itertools::izip!(["roc_auc", "average_precision", "precision", "recall"], arcs, adjacencies)
        {
            writeln!(out, "{measure},{arcs},{adjacencies}")?;
        }
        writeln!(out, "shd,{},{}", distances[0], distances[1])
    })
}
