//! From rows to draws of the coefficients.

use super::chains::Chains;
use super::laplace;
use super::likelihood::{Likelihood, Rows, outputs};
use super::state::State;
use crate::error::{Result, refuse};
use crate::mcmc::{Diagnostics, Driver, GRACE, Ladder, Rate, Stop, Thinned};
use itertools::Itertools;

pub const MOST_CLASSES: usize = 60;

/// Each step multiplies by a square matrix of this size.
const MOST_COEFFICIENTS: usize = 2000;

pub struct Settings {
    pub seed: u64,
    /// Rungs of the ladder, of which the first is counted.
    pub population: usize,
    pub replicates: usize,
}

pub struct Fit {
    /// Each coefficient's mean and standard deviation, from every draw.
    pub moments: Vec<[f64; 2]>,
    /// Each population's thinned draws. All are equally long.
    pub draws: Vec<Vec<Vec<f32>>>,
    pub stop: Stop,
    pub converged: bool,
    pub diagnostics: Diagnostics,
    pub step: f64,
    pub heats: Vec<f64>,
    pub rates: [(&'static str, Rate); 2],
    pub traces: Vec<Thinned<f64>>,
    /// When sampling began and ended, on the run's clock.
    pub times: [f64; 2],
}

pub fn check_size(terms: usize, classes: usize) -> Result<()> {
    let size = (terms + 1) * outputs(classes);
    if classes > MOST_CLASSES {
        refuse!(
            "there are {classes} classes, and the limit is {MOST_CLASSES}. Group the classes or, if the column is a measurement, use `select`"
        );
    } else if size > MOST_COEFFICIENTS {
        refuse!(
            "the model would have {size} coefficients, and the limit is {MOST_COEFFICIENTS}. Leave predictors out with --ignore"
        );
    }
    Ok(())
}

pub fn fit(rows: &Rows, likelihood: &mut dyn Likelihood, settings: &Settings, driver: Driver) -> Result<Fit> {
    let (prior, clock) = (laplace::prior(rows), driver.clock.with_grace(GRACE));
    let (sampler, chains) = driver.drive(|saved: Option<State>| match saved {
        Some(state) => {
            Ok(state.is_sound(rows.size(), settings).then(|| Chains::restore(likelihood, prior, &clock, state)))
        }
        None => {
            let start = (laplace::approximate(rows, &clock)?, Ladder::new(1, settings.population - 1));
            Chains::start(likelihood, prior, &clock, start, (settings.seed, settings.replicates)).map(Some)
        }
    })?;
    let state = sampler.state;
    let draws = state.populations.iter().map(|population| population.draws.get().items().to_vec()).collect_vec();
    if !draws.iter().all(|own| !own.is_empty() && own.len() == draws[0].len()) {
        return Err(chains.stop.too_soon());
    }
    let [centre, spreads] = &state.units;
    let moments = |index: usize| {
        let [mean, sd] = [0, 1].map(|kind| spreads[index] * chains.estimates.mean(2 * index as u64 + kind));
        [centre[index] + mean, sd]
    };
    Ok(Fit {
        moments: (0..rows.size()).map(moments).collect(),
        draws,
        stop: chains.stop,
        converged: chains.converged,
        diagnostics: chains.diagnostics,
        step: state.step,
        heats: state.ladder.heats().into(),
        rates: [("trajectory", state.moves), ("heat swap", state.swaps)],
        traces: state.populations.into_iter().map(|population| population.trace).collect(),
        times: chains.times,
    })
}
