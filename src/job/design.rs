//! How `select` and `classify` read their table.

use super::Job;
use crate::design::{Design, Encoding};
use crate::error::Result;
use crate::table::{ColumnReport, Data, Kind, Missing, Outcome, Supervised, Values, read_supervised};
use crate::{notices, options};
use serde_json::json;

const IMPUTED: &str = "each filled with its expected value given the other predictors";

impl Job<'_> {
    /// Reads the table as an outcome and a design, and says how. `check` gets the outcome and the number of terms before those are made.
    pub(super) fn read_design(
        &mut self,
        data: Data,
        reading: &options::Reading,
        outcome: &Outcome,
        check: impl FnOnce(&ColumnReport, usize) -> Result<()>,
    ) -> Result<((ColumnReport, Values), Encoding, Design)> {
        let missing = reading.missing;
        self.summary.add_settings(json!({ "missing": missing }));
        let Supervised { outcome, predictors: (predictors, values), rows, rows_without_outcome, mut account } =
            read_supervised(data, outcome, &reading.options(), &self.clock)?;
        let factors = predictors.iter().filter(|column| column.kind == Kind::Categorical).count();
        let shape = format!(
            "{rows} rows of {:?} and {} predictors, {factors} of them factors",
            outcome.0.name,
            predictors.len()
        );
        let columns = account.columns.clone();
        account.columns.retain(|column| column.name != outcome.0.name);
        notices::describe(self.voice, &shape, &account, missing, IMPUTED);
        if rows_without_outcome > 0 {
            self.voice
                .notice(format_args!("Left out {rows_without_outcome} row(s) that have no {:?}.", outcome.0.name));
        }
        check(&outcome.0, predictors.iter().map(|column| column.levels.saturating_sub(1).max(1)).sum())?;
        let (encoding, design) = Encoding::fit(predictors, values, rows, &self.clock)?;
        let counts = design.imputed_counts();
        let imputed: u64 = encoding.groups().iter().map(|terms| u64::from(counts[terms.start])).sum();
        if imputed > 0 && missing != Missing::Impute {
            self.voice.notice(format_args!("A gap among numbers can be no level, so {imputed} were {IMPUTED}."));
        }
        self.summary.add_results(json!({ "rows_without_outcome": rows_without_outcome, "imputed_cells": imputed }));
        (self.summary.rows, self.summary.columns) = (rows, columns);
        Ok((outcome, encoding, design))
    }
}
