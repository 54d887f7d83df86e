//! What the options of `select` say of each predictor.

use crate::design::Encoding;
use crate::error::{Result, refuse};
use crate::event::Voice;
use crate::options::{Select, SelectSampler};
use crate::select::Prior;
use crate::table::{ColumnReport, Names, Records, number};
use std::path::Path;

pub fn prior(
    options: &Select,
    encoding: &Encoding,
    columns: &[ColumnReport],
    rows: usize,
    voice: Voice,
) -> Result<Prior> {
    let names = Names::new(encoding.predictors.iter().map(|column| &*column.name));
    let find = |source: &str, name: &str| match (names.find(name), columns.iter().find(|column| column.name == name)) {
        (Some(predictor), _) => Ok(predictor),
        (None, Some(column)) => {
            refuse!(
                "{source} names {name:?}, which is no predictor ({}). Remove it",
                column.reason.as_deref().unwrap_or("it is the response")
            )
        }
        (None, None) => refuse!("{source} names {name:?}, which is no predictor. {}", names.suggest(name)),
    };
    let mut prior = Prior::plain(encoding.predictors.len());
    for name in options.include.iter().flat_map(|entry| names.split(entry)) {
        prior.is_forced[find("--include", name)?] = true;
    }
    if let Some(path) = &options.prior_odds {
        read_odds(path, &mut prior.log_odds, find)?;
    }
    // Any n − 1 columns fit exactly, and such models would hold most of the posterior where no chain finds it.
    if encoding.terms.len() + 1 >= rows && options.sampler != SelectSampler::Ssvs && options.max_size.is_none() {
        prior.max_size = ((rows as f64 / (encoding.terms.len() as f64).ln()) as usize).max(1);
        voice.notice(format_args!(
            "The predictors could fit any response, so a model may have at most {} (see --max-size).",
            prior.max_size
        ));
    }
    Ok(Prior { max_size: options.max_size.unwrap_or(prior.max_size), ..prior })
}

fn read_odds(path: &Path, log_odds: &mut [f64], find: impl Fn(&str, &str) -> Result<usize>) -> Result<()> {
    let (mut records, mut seen) = (Records::open(path)?, vec![false; log_odds.len()]);
    let Some((names, odds)) = records.column("predictor").zip(records.column("odds")) else {
        refuse!("{} lacks the header predictor,odds. Add it, with one predictor on each line below", path.display());
    };
    while records.next_row()? {
        let place = format!("{}, line {}", path.display(), records.line());
        let (predictor, text) = (find(&place, records.cell(names)?)?, records.cell(odds)?);
        let Some(odds) = number(text.as_bytes()).filter(|&odds| odds > 0.0) else {
            refuse!("{place}: {text:?} is no odds. Give a number above 0; to rule a predictor out, use --ignore");
        };
        if std::mem::replace(&mut seen[predictor], true) && log_odds[predictor] != odds.ln() {
            refuse!("{place}: {:?} already has other odds. Remove one line", records.cell(names)?);
        }
        log_odds[predictor] = odds.ln();
    }
    Ok(())
}
