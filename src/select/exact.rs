//! Every model under the g-prior, depth first.

use super::gprior::{GPrior, Model};
use super::record::{Draw, MOST_DRAWS, Sums};
use crate::clock::Clock;
use crate::error::{Result, refuse};
use crate::mcmc::stream;
use itertools::Itertools;
use rand::RngExt;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

const MOST_PREDICTORS: usize = 30;

/// A task fixes all but this many predictors, and fits its first model anew.
const TASK_PREDICTORS: usize = 14;

pub const LISTED_MODELS: usize = 50;

pub struct Enumeration {
    /// Every weight here is relative to this one.
    pub log_unit: f64,
    pub sums: Sums,
    /// The weight of the models that hold each predictor.
    pub inclusion: Vec<f64>,
    /// The heaviest, each with its free predictors.
    pub models: Vec<(f64, Vec<usize>)>,
}

pub fn check_size(free: usize) -> Result<()> {
    if free > MOST_PREDICTORS {
        refuse!(
            "--sampler exact lists every model, and takes up to {MOST_PREDICTORS} predictors. The table has {free}. Use the default sampler"
        );
    }
    Ok(())
}

impl GPrior<'_> {
    fn split(&self) -> (&[usize], &[usize]) {
        self.problem.free.split_at(self.problem.free.len().min(TASK_PREDICTORS))
    }

    /// Visits the allowed models of one task, in a fixed order.
    fn visit_task(&self, task: usize, visit: &mut impl FnMut(&Model)) {
        let ((open, fixed), mut model) = (self.split(), Model::new(self.problem));
        let chosen = crate::dag::bits(task).map(|place| fixed[place]).collect_vec();
        if chosen.len() <= self.problem.prior.max_size && model.refit(self.problem, &chosen) {
            self.visit_from(&mut model, open, visit);
        }
    }

    fn visit_from(&self, model: &mut Model, open: &[usize], visit: &mut impl FnMut(&Model)) {
        visit(model);
        for (place, &predictor) in open.iter().enumerate() {
            if model.chosen.len() < self.problem.prior.max_size && model.fit.gain(predictor).is_some() {
                model.flip(predictor);
                self.visit_from(model, &open[place + 1..], visit);
                model.flip(predictor);
            }
        }
    }

    /// Also returns independent draws.
    pub fn enumerate(
        &self,
        seed: u64,
        clock: &Clock,
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<(Enumeration, Vec<Draw>)> {
        let (count, done) = (1usize << self.split().1.len(), AtomicUsize::new(0));
        let of_task = |task: usize| {
            clock.check()?;
            let mut part = Enumeration::new(self);
            self.visit_task(task, &mut |model| part.add(self, model));
            progress(done.fetch_add(1, Ordering::Relaxed) as f64 / count as f64);
            Ok(part)
        };
        let (mut all, mut log_totals) = (Enumeration::new(self), Vec::new());
        for first in (0..count).step_by(256) {
            for part in (first..count.min(first + 256)).into_par_iter().map(of_task).collect::<Result<Vec<_>>>()? {
                log_totals.push(part.log_unit + part.sums.weight.ln());
                all.absorb(part);
            }
        }
        let log_total = all.log_unit + all.sums.weight.ln();
        // Evenly spaced points on the models laid end to end, each as long as it is likely.
        let mut reached = stream(seed, u64::MAX).random::<f64>();
        let length = |log_weight: f64| MOST_DRAWS as f64 * (log_weight - log_total).exp();
        let spans = log_totals
            .iter()
            .map(|&log| {
                (reached, {
                    reached += length(log);
                    reached
                })
            })
            .collect_vec();
        let draws_of_task = |(task, (mut reached, end)): (usize, (f64, f64))| {
            let (mut draws, mut rng) = (Vec::new(), stream(seed, task as u64));
            if end.floor() > reached.floor() && clock.check().is_ok() {
                self.visit_task(task, &mut |model| {
                    let before = reached.floor();
                    reached += length(self.log_weight(model));
                    draws.extend((0..(reached.floor() - before) as usize).map(|_| self.draw(model, &mut rng)));
                });
            }
            draws
        };
        let draws = spans.into_par_iter().enumerate().flat_map_iter(draws_of_task).collect();
        clock.check()?;
        Ok((all, draws))
    }
}

impl Enumeration {
    fn new(target: &GPrior) -> Self {
        let problem = target.problem;
        Self {
            log_unit: f64::MIN,
            sums: Sums::new(problem.columns()),
            inclusion: vec![0.0; problem.groups.len()],
            models: Vec::new(),
        }
    }

    fn raise_unit(&mut self, log_unit: f64) {
        if log_unit > self.log_unit {
            let (factor, mut sums) = ((self.log_unit - log_unit).exp(), Sums::new(self.sums.moments.len()));
            sums.add_scaled(factor, &self.sums);
            self.inclusion
                .iter_mut()
                .chain(self.models.iter_mut().map(|model| &mut model.0))
                .for_each(|weight| *weight *= factor);
            (self.sums, self.log_unit) = (sums, log_unit);
        }
    }

    fn list(&mut self, weight: f64, chosen: &[usize]) {
        if self.models.get(LISTED_MODELS - 1).is_none_or(|last| weight > last.0) {
            self.models.insert(self.models.partition_point(|model| model.0 >= weight), (weight, chosen.into()));
            self.models.truncate(LISTED_MODELS);
        }
    }

    fn add(&mut self, target: &GPrior, model: &Model) {
        let log_weight = target.log_weight(model);
        self.raise_unit(log_weight);
        let weight = (log_weight - self.log_unit).exp();
        target.add_to(&mut self.sums, weight, model);
        model.chosen.iter().for_each(|&predictor| self.inclusion[predictor] += weight);
        self.list(weight, &model.chosen);
    }

    fn absorb(&mut self, part: Self) {
        self.raise_unit(part.log_unit);
        let factor = (part.log_unit - self.log_unit).exp();
        self.sums.add_scaled(factor, &part.sums);
        self.inclusion.iter_mut().zip(part.inclusion).for_each(|(sum, weight)| *sum += factor * weight);
        part.models.iter().for_each(|(weight, chosen)| self.list(factor * weight, chosen));
    }
}
