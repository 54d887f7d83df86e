//! Independent populations that share the tables and the score cache, and never a state.

use super::Work;
use super::adapt::Shares;
use super::affinity::Affinity;
use super::chain::Chain;
use super::kernel::Kernel;
use super::mix::Mix;
use super::population::Population;
use super::start::{EPSILON, Information};
use super::tables::Pool;
use super::target::Target;
use crate::dag::VarSet;
use crate::error::Result;
use crate::mcmc::{Batch, Estimates, Ladder, Sampler, stream};
use crate::score::Cache;

use rayon::prelude::*;

const EPOCHS_OF_AN_EASY_JOB: usize = 2;

pub struct NetworkSampler<'a> {
    pub target: &'a Target,
    pub work: Work<'a>,
    pub pool: Pool,
    pub kernel: Kernel,
    pub cache: Cache,

    pub populations: Vec<Population>,
    epochs: usize,
}

impl<'a> NetworkSampler<'a> {
    pub fn new(
        target: &'a Target,
        mut work: Work<'a>,
        seed: u64,
        populations: usize,
        ladder: Ladder,
        mix: Mix,
    ) -> Result<Self> {
        let information = Information::measure(target, &mut work)?;
        let pool = Pool::build(target, &mut work)?;
        let tables = pool.tables();
        let population = |index: usize| {
            let stream_of = |member: usize| stream(seed, (index as u64) << 32 | member as u64);
            let member = |member: usize| {
                let mut rng = stream_of(member + 1);
                // The last population ignores the threshold, in case that hides a mode.
                let start = match (index + 1 == populations, member) {
                    (true, _) => information.random_dag(f32::MIN, &mut rng),
                    (false, 0) => information.spanning_tree(EPSILON, &mut rng),
                    (false, _) => information.random_dag(EPSILON, &mut rng),
                };
                work.clock.check()?;
                Ok(Chain::new(&start, &tables, rng))
            };
            Ok(Population::new((0..ladder.heats().len()).map(member).collect::<Result<_>>()?, stream_of(0)))
        };
        let populations = (0..populations).into_par_iter().map(population).collect::<Result<_>>()?;
        let kernel = Kernel::new(target, mix, Affinity::from_tables(target.variables(), &tables), tables, ladder);
        Ok(Self {
            cache: Cache::new(target.statistic, target.table.rows()),
            target,
            work,
            pool,
            kernel,
            populations,
            epochs: 0,
        })
    }

    /// Draws a local step for every chain, and scores all that they lack in one batch.
    pub fn propose(&mut self) -> Result<()> {
        self.cache.forget_if_full();
        let mut is_first_round = true;
        loop {
            let round = |population: &mut Population| {
                let proposed = if is_first_round {
                    population.propose(self.target, &self.kernel, &self.cache)
                } else {
                    Vec::new()
                };
                proposed.into_iter().chain(population.walk(self.target, &self.cache))
            };
            let misses: Vec<VarSet> = self.populations.par_iter_mut().flat_map_iter(round).collect();
            if misses.is_empty() {
                return Ok(());
            }
            self.cache.fill(misses, self.work.scorer, self.work.clock)?;
            if self.kernel.mix.walks == 0 {
                return Ok(());
            }
            is_first_round = false;
        }
    }

    pub fn advance(&mut self) {
        self.populations
            .par_iter_mut()
            .for_each(|population| population.advance(self.target, &self.kernel, &self.cache));
    }

    pub fn set_kernel(&mut self, kernel: Kernel) {
        self.kernel = kernel;
        for chain in self.populations.iter_mut().flat_map(|population| &mut population.members) {
            chain.reslot(&self.kernel.tables);
        }
    }
}

impl Sampler for NetworkSampler<'_> {
    fn sweep(&mut self) -> Result<()> {
        self.propose()?;
        self.advance();
        Ok(())
    }

    fn take_batches(&mut self) -> Vec<Batch> {
        self.populations.par_iter_mut().map(|population| population.tally.take_batch()).collect()
    }

    fn adapt(&mut self, epoch: &Estimates) -> Result<()> {
        let visits = self.populations.iter_mut().map(|population| std::mem::take(&mut population.visits));
        let shares = Shares::new(self.target.variables(), visits);
        let mix = self.kernel.mix.with_walkers(shares.walkers(self.target, &self.kernel.tables), self.target);
        self.epochs += 1;
        let mix = if self.epochs > EPOCHS_OF_AN_EASY_JOB { mix.with_slow_blocks() } else { mix };
        shares.teach(&mut self.pool, self.target, &mut self.cache, &mut self.work)?;
        let swaps: crate::mcmc::Rate =
            self.populations.iter_mut().map(|population| std::mem::take(&mut population.swaps)).sum();
        let affinity = self.kernel.affinity.adapted(epoch);
        self.set_kernel(Kernel::new(self.target, mix, affinity, self.pool.tables(), self.kernel.ladder.adapted(swaps)));
        Ok(())
    }
}
