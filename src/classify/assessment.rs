//! How well the classifier predicts rows that it was not fitted to.

use super::classifier::Classifier;
use super::likelihood::Rows;
use crate::infer::Curve;
use crate::mcmc::{normalise, spread};
use crate::products::dot;
use itertools::Itertools;
use serde::Serialize;

/// Leave-one-out looks at this many blocks of rows, spread over the table.
const MOST_BLOCKS: usize = 40;

/// A row's weights are not trusted if they are worth less than this share of the draws.
const LEAST_SHARE: f64 = 0.1;

const CALIBRATION_BINS: usize = 10;
const CURVE_POINTS: usize = 200;

#[derive(Serialize)]
pub struct Assessment {
    /// `held-out` or `leave-one-out`.
    pub method: &'static str,
    pub rows: usize,
    /// Those that move the posterior too far for reweighting to leave them out.
    pub unreliable_rows: usize,
    pub accuracy: f64,
    pub log_loss: f64,
    /// For each class against the others.
    pub roc_auc: Vec<f64>,
    /// By true class, then by predicted class.
    pub confusion: Vec<Vec<usize>>,
    /// For each class, points of false and true positive rates.
    #[serde(skip)]
    pub curves: Vec<Vec<[f64; 2]>>,
    /// For each bin that has cases: their mean probability, the share that came true, and their number.
    #[serde(skip)]
    pub calibration: Vec<(f64, f64, usize)>,
}

/// A row's class, its probabilities, and whether they can be trusted.
type Case = (usize, Vec<f64>, bool);

impl Classifier {
    fn cases(&self, rows: &Rows, blocks: &[usize], weight: impl Fn(f64) -> f64 + Sync) -> Vec<Case> {
        self.by_row(rows, blocks, |label, chances| {
            let weights = chances[label].iter().map(|&chance| weight(chance.into())).collect_vec();
            let weighted = |own: &&[f32]| dot(&weights, &own.iter().copied().map(f64::from).collect_vec());
            let mut sums = chances.iter().map(weighted).collect_vec();
            let is_reliable =
                sums.iter().sum::<f64>().powi(2) / dot(&weights, &weights) >= LEAST_SHARE * weights.len() as f64;
            normalise(&mut sums);
            (label, sums, is_reliable)
        })
    }

    pub fn assess_held_out(&self, rows: &Rows) -> Assessment {
        Assessment::new("held-out", &self.cases(rows, &(0..rows.blocks()).collect_vec(), |_| 1.0))
    }

    /// Dividing each draw by a row's own likelihood gives the posterior without that row.
    pub fn assess_left_out(&self, rows: &Rows) -> Assessment {
        let (held, blocks) = rows.shards.stretch(rows.blocks());
        let own = spread((0..blocks).collect(), MOST_BLOCKS)
            .filter(|block| held.contains(block))
            .map(|block| block - held.start);
        let cases = self.cases(rows, &own.sorted().collect_vec(), |chance| 1.0 / chance.max(1e-100));
        Assessment::new("leave-one-out", &rows.shards.collect(cases))
    }
}

impl Assessment {
    fn new(method: &'static str, cases: &[Case]) -> Self {
        let (classes, count) = (cases[0].1.len(), cases.len() as f64);
        let mut confusion = vec![vec![0; classes]; classes];
        for (label, chances, _) in cases {
            confusion[*label][crate::mcmc::likeliest(chances)] += 1;
        }
        let outcomes = |class: usize| cases.iter().map(move |(label, chances, _)| (chances[class], *label == class));
        let curves = (0..classes)
            .map(|class| Curve::new(outcomes(class), confusion[class].iter().sum(), cases.len()))
            .collect_vec();
        let points = |curve: &Curve| {
            let points = curve.0.iter().step_by(curve.0.len().div_ceil(CURVE_POINTS)).chain(curve.0.last());
            points.map(|point| [curve.false_positive_rate(point), curve.recall(point)]).collect()
        };
        // With two classes, the first class's probabilities say nothing more.
        let mut bins = [(0.0, 0.0, 0); CALIBRATION_BINS];
        for (chance, came_true) in (usize::from(classes == 2)..classes).flat_map(outcomes) {
            let bin = &mut bins[((chance * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1)];
            *bin = (bin.0 + chance, bin.1 + f64::from(came_true), bin.2 + 1);
        }
        Self {
            method,
            rows: cases.len(),
            unreliable_rows: cases.iter().filter(|case| !case.2).count(),
            accuracy: (0..classes).map(|class| confusion[class][class]).sum::<usize>() as f64 / count,
            log_loss: -cases.iter().map(|(label, chances, _)| chances[*label].max(f64::MIN_POSITIVE).ln()).sum::<f64>()
                / count,
            roc_auc: curves.iter().map(Curve::roc_auc).collect(),
            curves: curves.iter().map(points).collect(),
            calibration: bins
                .iter()
                .filter(|bin| bin.2 > 0)
                .map(|&(sum, hits, size)| (sum / size as f64, hits / size as f64, size))
                .collect(),
            confusion,
        }
    }

    /// In plain words.
    pub fn sentences(&self) -> Vec<String> {
        let Self { method, rows, unreliable_rows, accuracy, log_loss, .. } = self;
        let how = if *method == "held-out" {
            format!("On {rows} held-out rows")
        } else {
            format!("By leave-one-out on {rows} rows")
        };
        let doubt = (50 * unreliable_rows > *rows).then(|| {
            format!("That is too kind: {unreliable_rows} rows shape the fit too much to be left out by reweighting. Give held-out rows with --test.")
        });
        [format!("{how}, {:.1}% are classified right, with a log loss of {log_loss:.4}.", 100.0 * accuracy)]
            .into_iter()
            .chain(doubt)
            .collect()
    }
}
