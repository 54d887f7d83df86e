//! `compare`: a run against a known network.

use super::warn_if_unconverged;
use crate::dag::read_structure;
use crate::error::{Result, refuse};
use crate::event::Voice;
use crate::frame::Frame;
use crate::infer::{Comparison, Point};
use crate::notices::list;
use crate::options::Compare;
use crate::report::Stored;
use crate::report::network::{NETWORKS, read_edges};
use crate::structure::consensus;
use itertools::Itertools;

pub fn compare(stored: &Stored, options: &Compare, voice: Voice) -> Result<Frame> {
    warn_if_unconverged(stored, voice);
    stored.check_command("run")?;
    let names = |used: bool| {
        stored.columns.iter().filter(|column| column.is_variable() == used).map(|column| &*column.name).collect_vec()
    };
    let (variables, left_out) = (names(true), names(false));
    let edges = read_edges(stored, &variables)?;
    let truth = read_structure(&options.network, &variables, &left_out)?;
    if truth.arcs().next().is_none() {
        refuse!(
            "{} has no arc between the run's variables, so there is nothing to find. Check the file",
            options.network.display()
        );
    } else if !left_out.is_empty() {
        voice.notice(format_args!("Not compared, since the run left them out: {}.", list(left_out)));
    }
    let found = match stored.files.contains_key(NETWORKS) {
        true => stored.ensemble()?.consensus_dag()?,
        false => consensus(variables.len(), &edges, std::iter::empty()),
    };
    if found.variables() != variables.len() {
        refuse!("the files in {} are from different runs. Run again into an empty folder", stored.folder.display());
    }
    let Comparison { curves, distances } = Comparison::new(&edges, &found, &truth);
    const OVER: [&str; 2] = ["arcs", "adjacencies"];
    if options.curves {
        let points = OVER.iter().zip(&curves).flat_map(|(over, curve)| {
            let figures = |point: &Point| {
                [point.threshold, curve.recall(point), curve.false_positive_rate(point), curve.precision(point)]
            };
            curve.0[1..].iter().map(move |point| (over, figures(point)))
        });
        let (over, figures): (Vec<&&str>, Vec<[f64; 4]>) = points.unzip();
        let names = ["threshold", "recall", "false_positive_rate", "precision"];
        return Ok(Frame::new().with_text("over", over).with_figures(&names, Some(5), figures.as_flattened()));
    }
    let [arcs, adjacencies] = [0, 1].map(|over| {
        let (curve, likely) = (&curves[over], curves[over].likely());
        let shares = [curve.roc_auc(), curve.average_precision(), curve.precision(likely), curve.recall(likely)];
        shares.map(|share| (share * 1e5).round() / 1e5).into_iter().chain([distances[over] as f64])
    });
    let measures = ["roc_auc", "average_precision", "precision", "recall", "shd"];
    Ok(Frame::new().with_text("measure", measures).with_figures(
        &OVER,
        None,
        &arcs.interleave(adjacencies).collect_vec(),
    ))
}
