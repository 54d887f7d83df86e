//! The files of `select`.

use super::page::{Page, rounded, traces};
use super::{Files, REPORT, Summary, Verdict};
use crate::select::{Coefficient, Regression, Selection};
use crate::spreadsheet::{cell, figure};
use itertools::Itertools;
use serde_json::json;
use std::io::{self, Write};

const INCLUSION: &str = "inclusion.csv";
const TERMS: &str = "terms.csv";
const MODELS: &str = "models.csv";
const SIZES: &str = "sizes.csv";
pub const REGRESSION: &str = "regression.json";

pub const NAMES: [&str; 6] = [INCLUSION, TERMS, MODELS, SIZES, REGRESSION, REPORT];

/// The page lists at most this many predictors.
const MOST_SHOWN: usize = 2000;

pub struct Results<'a> {
    pub found: &'a Selection,
    pub regression: &'a Regression,
    pub coefficients: Vec<Coefficient>,
    /// The predictors, likeliest first.
    pub order: Vec<usize>,
}

impl<'a> Results<'a> {
    pub fn new(found: &'a Selection, regression: &'a Regression) -> Self {
        let probability = |predictor: &usize| found.inclusion[*predictor].probability;
        let order = (0..found.inclusion.len()).sorted_by(|a, b| probability(b).total_cmp(&probability(a))).collect();
        Self { found, regression, coefficients: regression.coefficients(found), order }
    }

    pub fn name(&self, predictor: usize) -> &str {
        &self.regression.encoding.predictors[predictor].name
    }

    pub fn files(&'a self, summary: &'a Summary, verdict: &'a Verdict) -> Files<'a> {
        let mut files = Files::default();
        files.add(REPORT, |out| self.write_page(out, summary, verdict));
        files.add(REGRESSION, |out| out.write_all(&serde_json::to_vec(self.regression)?));
        files.add(INCLUSION, |out| self.write_inclusion(out));
        files.add(TERMS, |out| self.write_terms(out));
        files.add(MODELS, |out| {
            writeln!(out, "probability,size,predictors")?;
            self.found.models.iter().try_for_each(|(probability, model)| {
                let names = crate::dag::join_names(model.iter().map(|&predictor| self.name(predictor as usize)));
                writeln!(out, "{probability:.6},{},{}", model.len(), cell(&names))
            })
        });
        files.add(SIZES, |out| {
            writeln!(out, "size,probability")?;
            self.found
                .sums
                .sizes
                .iter()
                .enumerate()
                .try_for_each(|(size, probability)| writeln!(out, "{size},{probability:.6}"))
        });
        files
    }

    fn figures(&self, term: usize) -> [f64; 4] {
        let Coefficient { mean, sd, low, high } = self.coefficients[term];
        [mean, sd, low, high]
    }

    /// A factor of three levels or more has no single coefficient.
    fn write_inclusion(&self, out: &mut dyn Write) -> io::Result<()> {
        let groups = self.regression.encoding.groups();
        writeln!(out, "predictor,probability,error,mean,sd,low,high")?;
        self.order.iter().try_for_each(|&predictor| {
            let (inclusion, group) = (self.found.inclusion[predictor], &groups[predictor]);
            let figures = if group.len() == 1 { self.figures(group.start).map(figure).join(",") } else { ",,,".into() };
            writeln!(
                out,
                "{},{:.6},{:.6},{figures}",
                cell(self.name(predictor)),
                inclusion.probability,
                inclusion.error
            )
        })
    }

    fn write_terms(&self, out: &mut dyn Write) -> io::Result<()> {
        let encoding = &self.regression.encoding;
        writeln!(out, "term,predictor,mean,sd,low,high\nintercept,,{},,,", figure(self.regression.intercept()))?;
        encoding.terms.iter().enumerate().try_for_each(|(index, term)| {
            let names = [&encoding.term_name(index), self.name(term.predictor)].map(cell);
            writeln!(out, "{},{}", names.join(","), self.figures(index).map(figure).join(","))
        })
    }

    fn write_page(&self, out: &mut dyn Write, summary: &Summary, verdict: &Verdict) -> io::Result<()> {
        let (found, encoding) = (self.found, &self.regression.encoding);
        let groups = encoding.groups();
        let term = |term: usize| {
            let standardised = encoding.terms[term].sd / self.regression.response_sd;
            (encoding.term_name(term), self.figures(term).map(|figure| figure as f32), standardised as f32)
        };
        let predictor = |&predictor: &usize| {
            let inclusion = found.inclusion[predictor];
            let figures = [inclusion.probability, inclusion.error, inclusion.range[0], inclusion.range[1]].map(rounded);
            (self.name(predictor), figures, groups[predictor].clone().map(term).collect_vec())
        };
        let named = |model: &[u32]| model.iter().map(|&predictor| self.name(predictor as usize)).collect_vec();
        let content = json!({
            "response": self.regression.response,
            "count": self.order.len(),
            "predictors": self.order.iter().take(MOST_SHOWN).map(predictor).collect_vec(),
            "models": found.models.iter().take(20).map(|(probability, model)| (probability, named(model))).collect_vec(),
            "sizes": found.sums.sizes,
            "traces": traces(&found.traces),
            "rates": found.rates,
            "diagnostics": found.diagnostics,
        });
        Page { question: "Which predictors matter", summary, verdict, scripts: &[include_str!("page.js")] }
            .write(out, content)
    }
}
