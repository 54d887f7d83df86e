//! Populations of Hamiltonian chains on a ladder, which all take their steps together.
//!
//! Each chain draws its momenta and its decisions from its own stream. A stream that all share
//! decides the length of a trajectory and the swaps, which exchange heats and never states.
//!
//! A row of the grid moves only its own chains. Of the others it hears the log likelihoods, for the
//! swaps, and the cold draws, for the record.

use super::likelihood::{Likelihood, Point};
use super::reference::Reference;
use super::state::{Chain, Population, STEPS, State};
use super::trajectory::Trajectory;
use crate::clock::Clock;
use crate::error::Result;
use crate::grid::Team;
use crate::mcmc::{
    Batch, Estimate, Estimates, History, Ladder, Rate, Recent, Sampler, TRACE_POINTS, Thinned, accept, spread, stream,
};
use itertools::Itertools;
use nalgebra::DVector;
use rand::RngExt;
use rand_distr::StandardNormal;
use statrs::function::erf::erfc_inv;
use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

const TARGET_ACCEPTANCE: f64 = 0.85;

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

pub struct Chains<'a> {
    likelihood: &'a mut dyn Likelihood,
    prior: DVector<f64>,
    clock: &'a Clock,
    pub state: State,
    /// The positions of the chains that this rank moves, and the ranks that move the others.
    own: Range<usize>,
    team: &'a Team,
    trajectories: Vec<Trajectory>,
}

impl<'a> Chains<'a> {
    pub fn restore(likelihood: &'a mut dyn Likelihood, prior: DVector<f64>, clock: &'a Clock, state: State) -> Self {
        let trajectory = |chain: &Chain| {
            let [position, momentum, force] = std::array::from_fn(|_| prior.clone());
            Trajectory { point: chain.point.clone(), position, momentum, force, first_energy: 0.0 }
        };
        let trajectories =
            state.populations.iter().flat_map(|population| &population.members).map(trajectory).collect_vec();
        let team = &clock.grid().chains;
        Self { own: team.share(trajectories.len()), team, likelihood, prior, clock, state, trajectories }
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
        let populations = (0..replicates).map(population).collect();
        let (units, rng, [moves, swaps]) =
            ([reference.centre.clone(), reference.spreads()], stream(seed, 0), Default::default());
        let state = State { units, reference, step: STEPS[1], ladder, populations, rng, sweeps: 0, moves, swaps };
        let mut chains = Self::restore(likelihood, prior, clock, state);
        let own = chains.state.chains().skip(chains.own.start).take(chains.own.len());
        chains.likelihood.evaluate(&mut own.map(|chain| &mut chain.point).collect_vec())?;
        chains.tune_step()?;
        Ok(chains)
    }

    fn tune_step(&mut self) -> Result<()> {
        loop {
            self.clock.agree()?;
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
        let (steps, mut slope, size) = ((angle / step).ceil(), prior.clone(), ladder.heats().len());
        let time = angle / steps;
        // Each moving chain's position among all, and its heat.
        let mut moving = Vec::new();
        for (first, population) in (0..).step_by(size).zip(&*populations) {
            let on_rungs =
                population.on_rung[..rungs].iter().map(|member| first + member).zip(ladder.heats().iter().copied());
            moving.extend(on_rungs.filter(|(position, _)| self.own.contains(position)));
        }
        let trajectories = &mut self.trajectories[..moving.len()];
        for (trajectory, &(position, heat)) in trajectories.iter_mut().zip(&moving) {
            let Chain { point, rng } = &mut populations[position / size].members[position % size];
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
            for (trajectory, &(_, heat)) in trajectories.iter_mut().zip(&moving) {
                trajectory.kick(time / 2.0, heat);
                trajectory.turn(libm::sincos(time));
                reference.place(&trajectory.position, &mut trajectory.point.coefficients);
            }
            self.likelihood
                .evaluate(&mut trajectories.iter_mut().map(|trajectory| &mut trajectory.point).collect_vec())?;
            for (trajectory, &(_, heat)) in trajectories.iter_mut().zip(&moving) {
                reference.force(prior, &trajectory.point, heat, &mut slope, &mut trajectory.force);
                trajectory.kick(time / 2.0, heat);
            }
        }
        let decide = |(trajectory, &(position, heat)): (&mut Trajectory, &(usize, f64))| {
            let Chain { point, rng } = &mut populations[position / size].members[position % size];
            let accepted = accept(trajectory.first_energy - trajectory.energy(prior, heat), rng);
            if accepted {
                std::mem::swap(point, &mut trajectory.point);
            }
            (position, point.log_likelihood, (heat == 1.0).then_some(accepted))
        };
        for (position, log_likelihood, cold_move) in
            self.team.collect(trajectories.iter_mut().zip(&moving).map(decide).collect())
        {
            populations[position / size].members[position % size].point.log_likelihood = log_likelihood;
            cold_move.inspect(|&accepted| moves.record(accepted));
        }
        Ok(())
    }

    fn count_cold_chains(&mut self) {
        let State { units, ladder, populations, .. } = &mut self.state;
        if !self.team.is_alone() {
            let with_first = (0..).step_by(ladder.heats().len()).zip(&mut *populations);
            let own = with_first.filter(|(first, population)| self.own.contains(&(first + population.on_rung[0])));
            let own = own.flat_map(|(_, population)| population.cold_draw().iter().copied()).collect_vec();
            let draws = self.team.join(&own);
            populations
                .iter_mut()
                .zip(draws.chunks(self.prior.len()))
                .for_each(|(population, draw)| population.cold_draw().copy_from_slice(draw));
        }
        populations.iter_mut().for_each(|population| population.count(units, &self.prior));
    }
}

impl Sampler for Chains<'_> {
    type Saved = State;

    fn sweep(&mut self, _: u64) -> Result<u64> {
        let moves_all = self.state.sweeps.is_multiple_of(HEATED_EVERY);
        self.travel(if moves_all { self.state.ladder.heats().len() } else { 1 })?;
        let State { ladder, populations, rng, sweeps, swaps, .. } = &mut self.state;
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
        }
        *sweeps += 1;
        self.count_cold_chains();
        Ok(1)
    }

    fn populations(&self) -> usize {
        self.state.populations.len()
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
            let mut points = points.drain(self.team.share(points.len())).collect_vec();
            for points in points.chunks_mut(16) {
                self.clock.check()?;
                self.likelihood.evaluate(&mut points.iter_mut().collect_vec())?;
            }
            let points = self.team.collect(points);
            *reference = self.clock.grid().all.of_first(|| reference.adapted(&self.prior, &points));
            self.tune_step()?;
        }
        Ok(())
    }

    fn saved(&self) -> State {
        let mut state = self.state.clone();
        let own = state.chains().skip(self.own.start).take(self.own.len()).map(|chain| chain.clone()).collect();
        state.chains().zip(self.team.collect(own)).for_each(|(chain, current)| *chain = current);
        state
    }
}
