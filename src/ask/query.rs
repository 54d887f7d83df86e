//! `query`: one question to the sampled networks.

use super::{describe_bins, variable, warn_if_unconverged};
use crate::dag::Var;
use crate::error::{Result, refuse};
use crate::event::Voice;
use crate::frame::Frame;
use crate::infer::{self, Answer, Condition, Ensemble, Interval};
use crate::notices::{list, printable};
use crate::options::Query;
use crate::report::Stored;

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

pub fn query(stored: &Stored, options: &Query, voice: Voice) -> Result<Frame> {
    warn_if_unconverged(stored, voice);
    let ensemble = stored.ensemble()?;
    let target = variable(stored, ensemble, &options.target)?;
    let texts = options.given.iter().map(|text| (text, false)).chain(options.set.iter().map(|text| (text, true)));
    let conditions: Vec<_> = texts.map(|(text, is_set)| condition(stored, ensemble, text, is_set)).try_collect()?;
    if let Some(var) = conditions.iter().map(|condition| condition.var).chain([target]).duplicates().next() {
        refuse!("{:?} is named twice. Name it once, in --target, --given or --do", ensemble.name(var));
    }
    let answer = infer::query(ensemble, target, &conditions)?;
    let column = &ensemble.variables[usize::from(target)];
    voice.notice(format_args!(
        "Averaged over {} networks. From low to high is a 95% interval over structure and parameters.",
        ensemble.networks.len()
    ));
    describe_bins(voice, column);
    let is_causal = !options.set.is_empty() || (ensemble.is_continuous() && conditions.is_empty());
    voice.notice(if is_causal {
        CAUSAL_READING
    } else {
        "This is what to expect on seeing these values. For the effect of setting one, use --do."
    });
    let figures = |interval: &Interval| [interval.mean, interval.low, interval.high];
    Ok(match answer {
        Answer::Levels(levels) => Frame::new().with_text("level", &column.level_names).with_figures(
            &["probability", "low", "high"],
            Some(5),
            &levels.iter().flat_map(figures).collect_vec(),
        ),
        Answer::Linear { centre, effects } => {
            let unit =
                |var: Var| if ensemble.variables[usize::from(var)].transformed { "normal score" } else { "unit" };
            let of_centre = centre.iter().map(|centre| {
                (
                    if column.transformed { "median" } else { "mean" },
                    &*column.name,
                    figures(centre),
                    f64::NAN,
                    "units".into(),
                )
            });
            let of_effects = effects.iter().map(|effect| {
                let units = format!("{}s per {}", unit(target), unit(effect.cause));
                ("total effect", ensemble.name(effect.cause), figures(&effect.size), effect.chance, units)
            });
            let (quantities, names, sizes, chances, units): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
                of_centre.chain(of_effects).multiunzip();
            Frame::new()
                .with_text("quantity", quantities)
                .with_text("variable", names)
                .with_figures(&["estimate", "low", "high"], None, sizes.as_flattened())
                .with_figures(&["probability_of_any"], Some(3), &chances)
                .with_text("measured_in", units)
        }
    })
}
