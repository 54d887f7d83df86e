//! Populations of Hamiltonian chains on a ladder, which all take their steps together.
//!
//! Each chain draws its momenta and its decisions from its own stream. A stream that all share
//! decides the length of a trajectory and the swaps, which exchange heats and never states.

use super::laplace::log_prior;
use super::likelihood::{Likelihood, Point};
use super::reference::Reference;
use crate::clock::Clock;
use crate::error::Result;
use crate::mcmc::{
    Batch, Estimate, Estimates, History, Ladder, Rate, Recent, Sampler, Stream, TRACE_POINTS, Thinned, accept, spread,
    stream,
};
use itertools::Itertools;
use nalgebra::DVector;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};
use statrs::function::erf::erfc_inv;
use std::f64::consts::FRAC_PI_2;

const TARGET_ACCEPTANCE: f64 = 0.85;

/// A step may turn the reference's dynamics by this much. A quarter turn gives an independent draw.
const STEPS: [f64; 2] = [0.002, 2.0];

/// Where the posterior has one mode the ladder gains nothing, so heated chains move only this seldom.
const HEATED_EVERY: u64 = 4;

/// Before burn-in, the step is tuned in rounds of this many sweeps, for as long as too few are accepted.
const PILOT_SWEEPS: usize = 8;

/// In each population, and a bound on the numbers that all of them keep.
const DRAWS: [usize; 2] = [256, 4096];
const MOST_VALUES: usize = 1 << 20;
const MOST_ADAPTATION_DRAWS: usize = 2000;

/// A draw, in the reference's standard deviations, is counted in these parts.
const PARTS: f64 = (1 << 20) as f64;

/// The precision is a share of this many posterior standard deviations.
const SDS_PER_UNIT: f64 = 5.0;

#[derive(Clone, Serialize, Deserialize)]
struct Chain {
    point: Point,
    rng: Stream,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Population {
    members: Vec<Chain>,
    on_rung: Vec<usize>,
    /// For the unfinished batch: of each standardised coefficient and of its square.
    sums: Vec<[f64; 2]>,
    batch_draws: u64,
    pub draws: Recent<Thinned<Vec<f32>>>,
    pub trace: Thinned<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    /// The centre and the spreads that draws are counted against, which never change.
    pub units: [DVector<f64>; 2],
    reference: Reference,
    pub step: f64,
    pub ladder: Ladder,
    pub populations: Vec<Population>,
    rng: Stream,
    sweeps: u64,
    /// Since the last adaptation.
    pub moves: Rate,
    pub swaps: Rate,
}

/// One chain on its way.
struct Trajectory {
    point: Point,
    position: DVector<f64>,
    momentum: DVector<f64>,
    force: DVector<f64>,
    first_energy: f64,
}

pub struct Chains<'a> {
    likelihood: &'a mut dyn Likelihood,
    prior: DVector<f64>,
    clock: &'a Clock,
    pub state: State,
    trajectories: Vec<Trajectory>,
}

impl Trajectory {
    fn energy(&self, prior: &DVector<f64>, heat: f64) -> f64 {
        heat * (self.momentum.norm_squared() / 2.0 - self.point.log_likelihood)
            - log_prior(prior, &self.point.coefficients)
    }

    /// At heat β the reference is β times as precise, and so is the momentum.
    fn kick(&mut self, time: f64, heat: f64) {
        self.momentum.axpy(time / heat, &self.force, 1.0);
        self.momentum.axpy(time, &self.position, 1.0);
    }

    fn turn(&mut self, (sin, cos): (f64, f64)) {
        for (position, momentum) in self.position.iter_mut().zip(&mut self.momentum) {
            (*position, *momentum) = (cos * *position + sin * *momentum, cos * *momentum - sin * *position);
        }
    }
}

impl<'a> Chains<'a> {
    pub fn restore(likelihood: &'a mut dyn Likelihood, prior: DVector<f64>, clock: &'a Clock, state: State) -> Self {
        let trajectory = |chain: &Chain| {
            let [position, momentum, force] = std::array::from_fn(|_| prior.clone());
            Trajectory { point: chain.point.clone(), position, momentum, force, first_energy: 0.0 }
        };
        let trajectories =
            state.populations.iter().flat_map(|population| &population.members).map(trajectory).collect();
        Self { likelihood, prior, clock, state, trajectories }
    }

    /// Every chain starts from its own draw of the reference.
    pub fn start(
        likelihood: &'a mut dyn Likelihood,
        prior: DVector<f64>,
        clock: &'a Clock,
        (reference, ladder): (Reference, Ladder),
        (seed, replicates): (u64, usize),
    ) -> Result<Self> {
        let (size, rungs) = (prior.len(), ladder.heats().len());
        let chain = |index: usize| {
            let (mut rng, mut point) = (stream(seed, 1 + index as u64), Point::at(prior.clone()));
            reference.place(&DVector::from_fn(size, |_, _| rng.sample(StandardNormal)), &mut point.coefficients);
            Chain { point, rng }
        };
        let population = |index: usize| Population {
            members: (index * rungs..(index + 1) * rungs).map(chain).collect(),
            on_rung: (0..rungs).collect(),
            sums: vec![[0.0; 2]; size],
            batch_draws: 0,
            draws: Recent::new(Thinned::new(1, (MOST_VALUES / replicates / size).clamp(DRAWS[0], DRAWS[1]))),
            trace: Thinned::new(1, TRACE_POINTS),
        };
        let mut populations = (0..replicates).map(population).collect_vec();
        let members = populations.iter_mut().flat_map(|population| &mut population.members);
        likelihood.evaluate(&mut members.map(|chain| &mut chain.point).collect_vec())?;
        let (units, rng, [moves, swaps]) =
            ([reference.centre.clone(), reference.spreads()], stream(seed, 0), Default::default());
        let state = State { units, reference, step: STEPS[1], ladder, populations, rng, sweeps: 0, moves, swaps };
        let mut chains = Self::restore(likelihood, prior, clock, state);
        chains.tune_step()?;
        Ok(chains)
    }

    fn tune_step(&mut self) -> Result<()> {
        loop {
            self.state.moves = Rate::default();
            (0..PILOT_SWEEPS).try_for_each(|_| self.travel(self.state.ladder.heats().len()))?;
            if self.adapt_step() > TARGET_ACCEPTANCE - 0.15 || self.state.step == STEPS[0] {
                return Ok(());
            }
        }
    }

    /// Returns the acceptance. The energy's error grows as the square of the step, and its normal tail is what is accepted.
    fn adapt_step(&mut self) -> f64 {
        let acceptance = std::mem::take(&mut self.state.moves).fraction();
        let factor = (erfc_inv(TARGET_ACCEPTANCE) / erfc_inv(acceptance.clamp(0.01, 0.99))).sqrt();
        self.state.step = (self.state.step * factor.clamp(0.4, 1.5)).clamp(STEPS[0], STEPS[1]);
        acceptance
    }

    /// Moves the chains on the first `rungs` rungs along one trajectory each.
    fn travel(&mut self, rungs: usize) -> Result<()> {
        let (State { reference, step, ladder, populations, rng, moves, .. }, prior) = (&mut self.state, &self.prior);
        // Now and then a finer step frees a chain from a corner that is too steep for the usual one.
        let (angle, step) =
            (FRAC_PI_2 * rng.random_range(0.75..1.25), *step / if rng.random_ratio(1, 16) { 3.0 } else { 1.0 });
        let (steps, mut slope) = ((angle / step).ceil(), prior.clone());
        let (time, heats) = (angle / steps, || ladder.heats()[..rungs].iter().copied().cycle());
        let moving = |population: &Population| population.on_rung[..rungs].to_vec();
        let places = populations
            .iter()
            .enumerate()
            .flat_map(|(index, population)| moving(population).into_iter().map(move |member| (index, member)));
        let places = places.collect_vec();
        let trajectories = &mut self.trajectories[..places.len()];
        for (trajectory, &(population, member), heat) in itertools::izip!(&mut *trajectories, &places, heats()) {
            let Chain { point, rng } = &mut populations[population].members[member];
            trajectory.point.clone_from(point);
            trajectory.position = reference.position(&point.coefficients);
            trajectory
                .momentum
                .iter_mut()
                .for_each(|momentum| *momentum = rng.sample::<f64, _>(StandardNormal) / heat.sqrt());
            trajectory.first_energy = trajectory.energy(prior, heat);
            reference.force(prior, point, heat, &mut slope, &mut trajectory.force);
        }
        for _ in 0..steps as usize {
            self.clock.check()?;
            for (trajectory, heat) in trajectories.iter_mut().zip(heats()) {
                trajectory.kick(time / 2.0, heat);
                trajectory.turn(time.sin_cos());
                reference.place(&trajectory.position, &mut trajectory.point.coefficients);
            }
            self.likelihood
                .evaluate(&mut trajectories.iter_mut().map(|trajectory| &mut trajectory.point).collect_vec())?;
            for (trajectory, heat) in trajectories.iter_mut().zip(heats()) {
                reference.force(prior, &trajectory.point, heat, &mut slope, &mut trajectory.force);
                trajectory.kick(time / 2.0, heat);
            }
        }
        for (trajectory, &(population, member), heat) in itertools::izip!(trajectories, &places, heats()) {
            let Chain { point, rng } = &mut populations[population].members[member];
            let accepted = accept(trajectory.first_energy - trajectory.energy(prior, heat), rng);
            if accepted {
                std::mem::swap(point, &mut trajectory.point);
            }
            if heat == 1.0 {
                moves.record(accepted);
            }
        }
        Ok(())
    }
}

impl Population {
    fn count(&mut self, [centre, spreads]: &[DVector<f64>; 2], prior: &DVector<f64>) {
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

impl Sampler for Chains<'_> {
    type Saved = State;

    fn sweep(&mut self, _: u64) -> Result<u64> {
        let moves_all = self.state.sweeps.is_multiple_of(HEATED_EVERY);
        self.travel(if moves_all { self.state.ladder.heats().len() } else { 1 })?;
        let State { units, ladder, populations, rng, sweeps, swaps, .. } = &mut self.state;
        for population in populations {
            // Even and odd pairs both have their turn between two moves of the heated chains.
            if *sweeps % HEATED_EVERY < 2 {
                ladder.swap(
                    *sweeps,
                    &mut population.on_rung,
                    |member| population.members[member].point.log_likelihood,
                    rng,
                    swaps,
                );
            }
            population.count(units, &self.prior);
        }
        *sweeps += 1;
        Ok(1)
    }

    fn first_batch(&self) -> u64 {
        4
    }

    /// Coefficient i has the events 2i and, for its square, 2i + 1.
    fn take_batches(&mut self) -> Vec<Batch> {
        let batch = |population: &mut Population| {
            let sums =
                population.sums.as_flattened_mut().iter_mut().map(|sum| (std::mem::take(sum) * PARTS).round() as i64);
            Batch { counts: (0..).zip(sums).collect(), draws: std::mem::take(&mut population.batch_draws) }
        };
        self.state.populations.iter_mut().map(batch).collect()
    }

    /// Event 2i stays the mean of coefficient i, and 2i + 1 becomes its standard deviation. Errors
    /// and ranges are in units of [`SDS_PER_UNIT`] of those.
    fn estimates(&self, history: &History) -> Estimates {
        let plain = Estimates::in_parts(history, PARTS);
        let of_coefficient = |index: u64| {
            let [mean, square] = [2 * index, 2 * index + 1]
                .map(|event| plain.get(event).copied().unwrap_or(Estimate { event, ..Estimate::default() }));
            let sd = (square.mean - mean.mean.powi(2)).max(0.0).sqrt();
            // Chains that never move have no error by their batches, and have told nothing.
            let scaled = |found: Estimate, unit: f64| Estimate {
                error: if found.error > 0.0 && sd > 0.0 { found.error / unit } else { 1.0 },
                variance: SDS_PER_UNIT.powi(-2),
                range: found.range.map(|end| (end - found.mean) / unit.max(f64::MIN_POSITIVE)),
                ..found
            };
            [scaled(mean, SDS_PER_UNIT * sd), Estimate { mean: sd, ..scaled(square, SDS_PER_UNIT * 2.0 * sd * sd) }]
        };
        plain.with_events((0..self.prior.len() as u64).flat_map(of_coefficient).collect())
    }

    fn adapt(&mut self, _: &Estimates) -> Result<()> {
        let is_good = self.adapt_step() >= TARGET_ACCEPTANCE && self.state.step == STEPS[1];
        let State { reference, ladder, populations, swaps, .. } = &mut self.state;
        *ladder = ladder.adapted(std::mem::take(swaps));
        populations.iter_mut().for_each(|population| population.draws.end_epoch());
        if !is_good {
            let draws = spread(
                populations.iter().flat_map(|population| population.draws.get().items()).collect(),
                MOST_ADAPTATION_DRAWS,
            );
            let mut points = draws.map(|draw| Point::at(DVector::from_column_slice(draw).cast())).collect_vec();
            for points in points.chunks_mut(16) {
                self.clock.check()?;
                self.likelihood.evaluate(&mut points.iter_mut().collect_vec())?;
            }
            *reference = reference.adapted(&self.prior, &points);
            self.tune_step()?;
        }
        Ok(())
    }

    fn saved(&self) -> State {
        self.state.clone()
    }
}
