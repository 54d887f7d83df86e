//! The draws that results keep, chain by chain, for other programs' diagnostics.

use crate::error::{Result, refuse};
use crate::frame::Frame;
use crate::report::Stored;
use crate::report::classification::DRAWS;
use itertools::Itertools;

/// `figures` are laid out row by row, in chains of one length.
fn frame(chains: usize, names: &[String], figures: &[f64]) -> Frame {
    let rows = figures.len() / names.len();
    let chain = (0..rows).map(|row| (row * chains / rows) as f64).collect_vec();
    Frame::new().with_figures(&["chain"], Some(0), &chain).with_figures(names, None, figures)
}

pub fn draws(stored: &Stored) -> Result<Frame> {
    match &*stored.command {
        "classify" => stored.table(DRAWS),
        "select" => {
            let regression = stored.regression()?;
            let names = (0..regression.encoding.terms.len()).map(|term| regression.encoding.term_name(term));
            Ok(frame(regression.chains, &names.collect_vec(), &regression.draws_in_own_units()))
        }
        _ => {
            let traces = &stored.ensemble()?.traces;
            if traces.is_empty() {
                refuse!(
                    "these networks have no chains, since they were solved exactly or stored without them. Run a sampler, or resume the run"
                );
            }
            Ok(frame(traces.len(), &["log_score".into()], &traces.concat()))
        }
    }
}
