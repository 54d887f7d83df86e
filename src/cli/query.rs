//! `query`: one question to the sampled networks.

use super::answers::{describe_bins, open, variable};
use super::notices::{list, printable};
use super::{flags, notice, print};
use crate::dag::Var;
use crate::error::{Result, refuse};
use crate::infer::{self, Answer, Condition, Ensemble, Interval};
use crate::report::Stored;
use crate::spreadsheet::{cell, figure};
use crate::table::Kind;
use itertools::Itertools;

const CAUSAL_READING: &str = "A causal reading assumes that no unmeasured variable drives two of these, that there is no \
    feedback, and that the rows were not selected by their values. Where the data cannot tell a direction, the interval spans both.";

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
