//! `compare`: a run against a known network.

use super::answers::open;
use super::notices::list;
use super::{flags, notice, print};
use crate::dag::read_structure;
use crate::error::{Result, refuse};
use crate::infer::Comparison;
use crate::report::network::{EDGES, NETWORKS, read_edges};
use crate::structure::consensus;
use itertools::Itertools;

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
