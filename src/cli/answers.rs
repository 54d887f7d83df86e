//! What `query`, `predict` and `compare` share: opening results, and finding a variable in them.

use super::notice;
use super::notices::printable;
use crate::dag::Var;
use crate::error::{Result, refuse};
use crate::infer::Ensemble;
use crate::report::Stored;
use crate::spreadsheet::figure;
use crate::table::{ColumnReport, Kind, Names};
use itertools::Itertools;
use std::path::Path;

pub fn open(folder: &Path) -> Result<Stored> {
    let stored = Stored::open(folder)?;
    if !stored.converged {
        notice("This run has NOT CONVERGED, so any figure below may be wrong. Carry it on with --resume.");
    }
    Ok(stored)
}

pub fn variable(stored: &Stored, ensemble: &Ensemble, name: &str) -> Result<Var> {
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

pub fn describe_bins(column: &ColumnReport) {
    if column.kind == Kind::Binned {
        let cuts = column.cut_points.iter().copied().map(figure).format(", ");
        notice(format_args!("The bins of {} are cut at {cuts}.", printable(&column.name)));
    }
}
