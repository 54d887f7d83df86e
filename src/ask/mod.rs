//! The commands that sample nothing, and answer with a table.

mod compare;
mod draws;
mod predict;
mod query;
mod score;
mod simulate;

pub use compare::compare;
pub use draws::draws;
pub use predict::predict;
pub use query::query;
pub use score::score;
pub use simulate::simulate;

use crate::dag::Var;
use crate::error::{Result, refuse};
use crate::event::{Event, Voice};
use crate::infer::Ensemble;
use crate::notices::printable;
use crate::report::Stored;
use crate::spreadsheet::figure;
use crate::table::{ColumnReport, Kind, Names};
use itertools::Itertools;

fn warn_if_unconverged(stored: &Stored, voice: Voice) {
    if !stored.converged {
        voice.0(Event::NotConverged(
            "This run has NOT CONVERGED, so any figure from it may be wrong. Carry it on with --resume.".into(),
        ));
    }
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

fn describe_bins(voice: Voice, column: &ColumnReport) {
    if column.kind == Kind::Binned {
        let cuts = column.cut_points.iter().copied().map(figure).format(", ");
        voice.notice(format_args!("The bins of {} are cut at {cuts}.", printable(&column.name)));
    }
}
