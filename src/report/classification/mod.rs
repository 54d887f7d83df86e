//! The files of `classify`.

use super::page::{Page, rounded, traces};
use super::{Files, REPORT, Summary, Verdict};
use crate::classify::{Assessment, Classifier, Coefficient, Fit};
use crate::spreadsheet::{cell, figure};
use itertools::Itertools;
use serde_json::json;
use std::io::{self, Write};

const COEFFICIENTS: &str = "coefficients.csv";
pub const DRAWS: &str = "draws.csv";
pub const CLASSIFIER: &str = "classifier.json";

pub const NAMES: [&str; 4] = [COEFFICIENTS, DRAWS, CLASSIFIER, REPORT];

pub struct Results<'a> {
    pub fit: &'a Fit,
    pub classifier: &'a Classifier,
    pub coefficients: Vec<Coefficient>,
    pub assessment: Assessment,
}

impl<'a> Results<'a> {
    pub fn files(&'a self, summary: &'a Summary, verdict: &'a Verdict) -> Files<'a> {
        let mut files = Files::default();
        files.add(DRAWS, |out| self.write_draws(out));
        files.add(CLASSIFIER, |out| out.write_all(&serde_json::to_vec(self.classifier)?));
        files.add(REPORT, |out| self.write_page(out, summary, verdict));
        files.add(COEFFICIENTS, |out| self.write_coefficients(out));
        files
    }

    fn write_coefficients(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "term,class,mean,sd,low,high,original_mean,original_sd,original_low,original_high,odds_ratio,odds_ratio_low,odds_ratio_high,r_hat,ess_bulk,ess_tail"
        )?;
        self.coefficients.iter().try_for_each(
            |Coefficient { term, class, standardised, original, odds_ratio, mixing }| {
                let figures = itertools::chain!(standardised, original, odds_ratio).copied().map(figure).format(",");
                writeln!(
                    out,
                    "{},{},{figures},{:.4},{:.0},{:.0}",
                    cell(term),
                    cell(class),
                    mixing.r_hat,
                    mixing.bulk_size,
                    mixing.tail_size
                )
            },
        )
    }

    fn write_draws(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "chain,{}",
            self.coefficients.iter().map(|own| cell(&format!("{}[{}]", own.term, own.class))).format(",")
        )?;
        let mut text = zmij::Buffer::new();
        for (chain, draws) in self.fit.draws.iter().enumerate() {
            let mut lines = String::new();
            for draw in draws {
                lines += &chain.to_string();
                draw.iter().for_each(|&value| lines.extend([",", text.format(value)]));
                lines.push('\n');
            }
            out.write_all(lines.as_bytes())?;
        }
        Ok(())
    }

    fn write_page(&'a self, out: &mut dyn Write, summary: &Summary, verdict: &Verdict) -> io::Result<()> {
        let coefficient = |own: &'a Coefficient| {
            let figures = itertools::chain!(
                own.standardised,
                own.odds_ratio,
                [own.mixing.r_hat, own.mixing.bulk_size, own.mixing.tail_size]
            );
            (&own.term, &own.class, figures.map(|value| value.clamp(-1e30, 1e30) as f32).collect_vec())
        };
        let Self { fit, assessment, .. } = self;
        let content = json!({
            "name": self.classifier.class.name,
            "classes": self.classifier.classes(),
            "coefficients": self.coefficients.iter().map(coefficient).collect_vec(),
            "assessment": assessment,
            "sentences": assessment.sentences(),
            "curves": assessment.curves.iter().map(|curve| curve.iter().map(|point| point.map(rounded)).collect_vec()).collect_vec(),
            "calibration": assessment.calibration,
            "traces": traces(&fit.traces),
            "rates": fit.rates,
            "diagnostics": fit.diagnostics,
        });
        Page { question: "Which class a case belongs to", summary, verdict, scripts: &[include_str!("page.js")] }
            .write(out, content)
    }
}
