//! From rows to draws of the coefficients.

use super::chains::Chains;
use super::laplace;
use super::likelihood::{Likelihood, Rows, outputs};
use crate::error::{Result, refuse};
use crate::mcmc::{Diagnostics, Driver, GRACE, Ladder, Rate, Stop, Thinned};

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
    /// On the run's clock.
    pub began_at: f64,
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

/// `Err(stop)` is a run whose chains stopped before they had sampled.
pub fn fit(
    rows: &Rows,
    likelihood: &mut dyn Likelihood,
    settings: &Settings,
    driver: Driver,
) -> Result<std::result::Result<Fit, Stop>> {
    let (prior, clock) = (laplace::prior(rows), driver.clock.with_grace(GRACE));
    let (course, mut sampler) = match driver.checkpoint.state()? {
        Some((course, state)) => (course, Chains::restore(likelihood, prior, &clock, state)),
        None => {
            let (ladder, streams) = (Ladder::new(1, settings.population - 1), (settings.seed, settings.replicates));
            let reference = laplace::approximate(rows, &clock)?;
            (Default::default(), Chains::start(likelihood, prior, &clock, (reference, ladder), streams)?)
        }
    };
    let began_at = clock.seconds();
    let chains = Driver { course, ..driver }.drive(&mut sampler)?;
    let (Some(estimates), state) = (&chains.estimates, sampler.state) else { return Ok(Err(chains.stop)) };
    let [centre, spreads] = &state.units;
    let moments = |index: usize| {
        let [mean, sd] = [0, 1].map(|kind| spreads[index] * estimates.mean(2 * index as u64 + kind));
        [centre[index] + mean, sd]
    };
    Ok(Ok(Fit {
        moments: (0..rows.size()).map(moments).collect(),
        draws: state.populations.iter().map(|population| population.draws.get().items().to_vec()).collect(),
        stop: chains.stop,
        converged: chains.converged,
        diagnostics: Diagnostics::new(&chains, estimates),
        step: state.step,
        heats: state.ladder.heats().into(),
        rates: [("trajectory", state.moves), ("heat swap", state.swaps)],
        traces: state.populations.into_iter().map(|population| population.trace).collect(),
        began_at,
    }))
}
