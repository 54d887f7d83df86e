//! Metropolised Gibbs steps on one predictor at a time, with the coefficients and the noise integrated out.

use super::chains::{Counter, Kernel};
use super::gprior::{GPrior, Model};
use super::record::Record;
use crate::mcmc::{Stream, draw_by_logs};
use rand::RngExt;
use rand::seq::IndexedRandom;

/// A sweep fits its model anew, so that no rounding error outlasts it, and then makes this many scans.
const SCANS: usize = 8;

const OFFERED: f64 = 0.97;
const MOST_LOG_ODDS: f64 = 600.0;

/// A random start has at most this many predictors.
const MOST_AT_START: usize = 40;

impl GPrior<'_> {
    /// Takes a random member out, and puts in any predictor, by its odds. Twins trade places so.
    fn swap(&self, model: &mut Model, weights: &mut Vec<f64>, rng: &mut Stream) -> Option<bool> {
        let &leaving = model.chosen.choose(rng)?;
        model.flip(leaving);
        let log_odds = |&predictor: &usize| {
            if model.fit.holds(predictor) { f64::NEG_INFINITY } else { self.log_odds(model, predictor) }
        };
        weights.splice(.., self.problem.free.iter().map(log_odds));
        let entering = draw_by_logs(weights, rng).map_or(leaving, |place| self.problem.free[place]);
        model.flip(entering);
        Some(entering != leaving)
    }
}

impl<'a> Kernel for GPrior<'a> {
    type State = Vec<usize>;
    type Scratch = (Model<'a>, Vec<f64>);

    const MOVES: [&'static str; 2] = ["flip", "swap"];
    const FIRST_BATCH: u64 = 1;

    fn scratch(&self) -> Self::Scratch {
        (Model::new(self.problem), Vec::new())
    }

    fn is_sound(&self, chosen: &Vec<usize>) -> bool {
        self.problem.allows(chosen)
    }

    /// Every second population starts from a large model, where predictors that work only together are in.
    fn start(&self, population: usize, rng: &mut Stream) -> Vec<usize> {
        let most = MOST_AT_START.min(self.problem.prior.max_size).min(self.problem.rows / 2);
        self.problem.free.sample(rng, most * (population % 2)).copied().collect()
    }

    fn sweep(
        &self,
        chosen: &mut Vec<usize>,
        (model, weights): &mut Self::Scratch,
        counter: &mut Counter,
        rng: &mut Stream,
    ) -> f64 {
        model.refit(self.problem, chosen);
        for scan in 0..SCANS {
            for &predictor in &self.problem.free {
                let odds = self.log_odds(model, predictor).min(MOST_LOG_ODDS).exp();
                // The conditional probability has the indicator's mean, and far less variance.
                counter.inclusion[predictor] += odds / (1.0 + odds);
                // Offering the flip changes the state more often than drawing afresh. The rare pause keeps even odds from cycling.
                let uniform = rng.random::<f64>() / OFFERED;
                let flips =
                    uniform < 1.0 && if model.fit.holds(predictor) { uniform * odds < 1.0 } else { uniform < odds };
                if flips {
                    model.flip(predictor);
                }
                counter.rates[0].record(flips);
            }
            if scan % 4 == 0 {
                self.swap(model, weights, rng).inspect(|&moved| counter.rates[1].record(moved));
            }
            let Record { sums, draws } = counter.next_draw();
            self.add_to(sums, 1.0, model);
            draws.offer(|| self.draw(model, rng));
        }
        chosen.clone_from(&model.chosen);
        self.log_weight(model)
    }
}
