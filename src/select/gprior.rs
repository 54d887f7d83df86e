//! The posterior under Zellner's g-prior with g = n, a flat intercept and Jeffreys's prior on the noise.

use super::fit::Fit;
use super::problem::{ModelPrior, Problem};
use super::record::{Draw, Sums};
use crate::error::{Result, refuse};
use crate::mcmc::Stream;
use rand::RngExt;
use rand_distr::ChiSquared;

pub struct GPrior<'a> {
    pub problem: &'a Problem<'a>,
    /// g / (1 + g).
    shrinkage: f64,
    /// What each column costs: ln(1 + g) / 2.
    penalty: f64,
    /// The change in the log prior from each number of free predictors to the next.
    steps: Vec<f64>,
}

/// A fit, with its free predictors.
pub struct Model<'a> {
    pub fit: Fit<'a>,
    pub chosen: Vec<usize>,
}

impl<'a> Model<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self { fit: Fit::new(problem), chosen: Vec::new() }
    }

    /// Fits anew the forced predictors and those of `chosen` that keep the rank full. Returns whether all did.
    pub fn refit(&mut self, problem: &Problem, chosen: &[usize]) -> bool {
        self.fit.clear();
        problem.forced().for_each(|predictor| self.fit.flip(predictor));
        self.chosen.clear();
        self.chosen.extend(chosen.iter().filter(|&&predictor| self.fit.try_enter(predictor)));
        self.chosen.len() == chosen.len()
    }

    pub fn flip(&mut self, predictor: usize) {
        match self.chosen.iter().rposition(|&other| other == predictor) {
            Some(place) => _ = self.chosen.swap_remove(place),
            None => self.chosen.push(predictor),
        }
        self.fit.flip(predictor);
    }
}

impl<'a> GPrior<'a> {
    pub fn new(problem: &'a Problem, prior: ModelPrior) -> Result<Self> {
        let mut fit = Fit::new(problem);
        if !problem.forced().all(|predictor| fit.try_enter(predictor)) {
            refuse!("the predictors in --include are collinear, or outnumber the rows. Include fewer");
        }
        let (g, free) = (problem.rows as f64, problem.free.len());
        let step = |size: usize| match prior {
            _ if size >= problem.prior.max_size.min(free) => f64::NEG_INFINITY,
            ModelPrior::BetaBinomial => ((size + 1) as f64 / (free - size) as f64).ln(),
            ModelPrior::Uniform => 0.0,
        };
        Ok(Self { problem, shrinkage: g / (1.0 + g), penalty: g.ln_1p() / 2.0, steps: (0..=free).map(step).collect() })
    }

    /// y′y less the shrunken part of it that is explained.
    #[inline]
    fn spread(&self, unexplained: f64) -> f64 {
        (1.0 - self.shrinkage) * self.problem.yy + self.shrinkage * unexplained.max(0.0)
    }

    /// The log odds of the predictor being in the model, given the others.
    #[inline]
    pub fn log_odds(&self, model: &Model, predictor: usize) -> f64 {
        let Some(gain) = model.fit.gain(predictor) else { return f64::NEG_INFINITY };
        let (is_member, unexplained) = (model.fit.holds(predictor), model.fit.unexplained());
        let (without, with) =
            if is_member { (unexplained + gain, unexplained) } else { (unexplained, unexplained - gain) };
        self.problem.freedom / 2.0 * (self.spread(without) / self.spread(with)).ln()
            - self.penalty * self.problem.groups[predictor].len() as f64
            + self.steps[model.chosen.len() - usize::from(is_member)]
            + self.problem.prior.log_odds[predictor]
    }

    /// Up to a constant.
    pub fn log_weight(&self, model: &Model) -> f64 {
        let odds = model.chosen.iter().map(|&predictor| self.problem.prior.log_odds[predictor]);
        odds.chain(self.steps[..model.chosen.len()].iter().copied()).sum::<f64>()
            - self.problem.freedom / 2.0 * (self.spread(model.fit.unexplained()) / self.problem.yy).ln()
            - self.penalty * model.fit.members().len() as f64
    }

    #[inline]
    pub fn add_to(&self, sums: &mut Sums, weight: f64, model: &Model) {
        let noise = self.spread(model.fit.unexplained()) / (self.problem.freedom - 2.0);
        let estimates = model
            .fit
            .estimates()
            .map(|(column, estimate, scale)| (column, self.shrinkage * estimate, self.shrinkage * noise * scale));
        sums.add(weight, model.chosen.len() + self.problem.groups.len() - self.problem.free.len(), noise, estimates);
    }

    pub fn draw(&self, model: &Model, rng: &mut Stream) -> Draw {
        let noise = self.spread(model.fit.unexplained())
            / rng.sample(ChiSquared::new(self.problem.freedom).expect("there are rows"));
        let coefficient = |((column, estimate, _), deviate): ((usize, f64, f64), f64)| {
            (column, self.shrinkage * estimate + (self.shrinkage * noise).sqrt() * deviate)
        };
        Draw::new(
            self.problem.forced().chain(model.chosen.iter().copied()),
            model.fit.estimates().zip(model.fit.noise(rng)).map(coefficient),
        )
    }
}
