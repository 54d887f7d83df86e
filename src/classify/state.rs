//! All that the classifier's chains carry from one sweep to the next. A checkpoint holds it.

use super::Settings;
use super::laplace::log_prior;
use super::likelihood::Point;
use super::reference::Reference;
use crate::mcmc::{Ladder, Rate, Recent, Stream, Thinned, is_permutation};
use nalgebra::DVector;
use serde::{Deserialize, Serialize};

/// A step may turn the reference's dynamics by this much. A quarter turn gives an independent draw.
pub const STEPS: [f64; 2] = [0.002, 2.0];

#[derive(Clone, Serialize, Deserialize)]
pub struct Chain {
    pub point: Point,
    pub rng: Stream,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Population {
    pub members: Vec<Chain>,
    pub on_rung: Vec<usize>,
    /// For the unfinished batch: of each standardised coefficient and of its square.
    pub sums: Vec<[f64; 2]>,
    pub batch_draws: u64,
    pub draws: Recent<Thinned<Vec<f32>>>,
    pub trace: Thinned<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    /// The centre and the spreads that draws are counted against, which never change.
    pub units: [DVector<f64>; 2],
    pub reference: Reference,
    pub step: f64,
    pub ladder: Ladder,
    pub populations: Vec<Population>,
    pub rng: Stream,
    pub sweeps: u64,
    /// Since the last adaptation.
    pub moves: Rate,
    pub swaps: Rate,
}

impl Population {
    pub fn cold_draw(&mut self) -> &mut [f64] {
        self.members[self.on_rung[0]].point.coefficients.as_mut_slice()
    }

    pub fn count(&mut self, [centre, spreads]: &[DVector<f64>; 2], prior: &DVector<f64>) {
        let Point { coefficients, log_likelihood, .. } = &self.members[self.on_rung[0]].point;
        for ([sum, squares], value, centre, spread) in itertools::izip!(&mut self.sums, coefficients, centre, spreads) {
            let standardised = (value - centre) / spread;
            (*sum, *squares) = (*sum + standardised, *squares + standardised * standardised);
        }
        self.batch_draws += 1;
        self.draws.draw().offer(|| coefficients.iter().map(|&value| value as f32).collect());
        self.trace.offer(|| log_likelihood + log_prior(prior, coefficients));
    }
}

impl State {
    /// Population by population.
    pub fn chains(&mut self) -> impl Iterator<Item = &mut Chain> {
        self.populations.iter_mut().flat_map(|population| &mut population.members)
    }

    /// Whether a stored state can be one of `size` coefficients under these settings.
    pub fn is_sound(&self, size: usize, settings: &Settings) -> bool {
        let is_vector = |vector: &DVector<f64>| vector.len() == size && vector.iter().all(|value| value.is_finite());
        let is_population = |own: &Population| {
            own.members.len() == settings.population
                && own
                    .members
                    .iter()
                    .all(|chain| is_vector(&chain.point.coefficients) && is_vector(&chain.point.gradient))
                && is_permutation(&own.on_rung, settings.population)
                && own.sums.len() == size
                && own.draws.is_sound(|draws| draws.is_sound(|draw| draw.len() == size))
                && own.trace.is_sound(|_| true)
        };
        self.units.iter().chain([&self.reference.centre]).all(is_vector)
            && self.reference.scale.shape() == (size, size)
            && (STEPS[0]..=STEPS[1]).contains(&self.step)
            && self.ladder.is_sound(settings.population)
            && self.populations.len() == settings.replicates
            && self.populations.iter().all(is_population)
    }
}
