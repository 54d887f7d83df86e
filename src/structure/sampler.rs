//! Independent populations that share the tables and the score cache, and never a state.

use super::Work;
use super::affinity::Affinity;
use super::chain::Chain;
use super::kernel::Kernel;
use super::mix::Mix;
use super::population::Population;
use super::start::{EPSILON, Information};
use super::tables::Pool;
use super::target::Target;
use crate::dag::{Var, VarSet};
use crate::error::Result;
use crate::mcmc::{Batch, Estimates, Ladder, Sampler, stream};
use crate::score::Cache;
use crate::tune;
use hashbrown::HashMap;
use rayon::prelude::*;

pub struct NetworkSampler<'a> {
    pub target: &'a Target,
    pub work: Work<'a>,
    pub pool: Pool,
    pub kernel: Kernel,
    pub cache: Cache,
    pub populations: Vec<Population>,
}

impl<'a> NetworkSampler<'a> {
    pub fn new(target: &'a Target, mut work: Work<'a>, seed: u64, populations: usize, ladder: Ladder, mix: Mix) -> Result<Self> {
        let information = Information::measure(target, &mut work)?;
        let pool = Pool::build(target, &mut work)?;
        let tables = pool.tables(target);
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
        Ok(Self { cache: Cache::new(target.statistic, target.table.rows()), target, work, pool, kernel, populations })
    }

    /// Draws a local step for every chain, and scores all that they lack in one batch.
    pub fn propose(&mut self) -> Result<()> {
        self.cache.forget_if_full();
        let propose = |population: &mut Population| population.propose(self.target, &self.kernel, &self.cache);
        let misses = self.populations.par_iter_mut().flat_map_iter(propose).collect();
        self.cache.fill(misses, self.work.scorer, self.work.clock)
    }

    pub fn advance(&mut self, burning_in: bool) {
        self.populations.par_iter_mut().for_each(|population| {
            population.advance(self.target, &self.kernel, &self.cache);
            if burning_in {
                population.note_visits();
            }
        });
    }

    pub fn set_kernel(&mut self, kernel: Kernel) {
        self.kernel = kernel;
        for chain in self.populations.iter_mut().flat_map(|population| &mut population.members) {
            chain.reslot(&self.kernel.tables);
        }
    }

    /// The families that the chains held in a fair share of the sweeps since the last call.
    fn take_often_visited(&mut self) -> Vec<(Var, VarSet)> {
        let mut visits = HashMap::<(Var, VarSet), u32>::new();
        for (family, count) in self.populations.iter_mut().flat_map(|population| population.visits.drain()) {
            *visits.entry(family).or_default() += count;
        }
        let per_node = visits.values().map(|&count| f64::from(count)).sum::<f64>() / self.target.variables() as f64;
        let often = visits.into_iter().filter(|&(_, count)| f64::from(count) >= tune("VISIT", 0.005) * per_node);
        let mut families: Vec<_> = often.map(|(family, _)| family).collect();
        families.sort_unstable();
        families
    }
}

impl Sampler for NetworkSampler<'_> {
    fn sweep(&mut self, burning_in: bool) -> Result<()> {
        self.propose()?;
        self.advance(burning_in);
        Ok(())
    }

    fn take_batches(&mut self) -> Vec<Batch> {
        self.populations.par_iter_mut().map(|population| population.tally.take_batch()).collect()
    }

    fn adapt(&mut self, epoch: &Estimates) -> Result<()> {
        let families = self.take_often_visited();
        let sets = families.iter().flat_map(|&(child, parents)| [parents, parents.with(child)]).collect();
        self.cache.fill(sets, self.work.scorer, self.work.clock)?;
        let visited: Vec<_> = families.into_iter().map(|(child, parents)| (child, parents, self.cache.family(child, &parents))).collect();
        self.pool.add_visited(self.target, &visited, &mut self.work)?;

        let swaps: crate::mcmc::Rate = self.populations.iter_mut().map(|population| std::mem::take(&mut population.swaps)).sum();
        let affinity = Affinity::from_epoch(self.target.variables(), epoch);
        self.set_kernel(Kernel::new(self.target, self.kernel.mix.clone(), affinity, self.pool.tables(self.target), self.kernel.ladder.adapted(swaps)));
        if tune("V", 0.0) > 0.0 { eprintln!("  adapted {:.2}s: {} sets, swaps {:.2}, hottest {:.2}, best {:?}", self.work.clock.seconds(), self.kernel.tables.total_sets(), swaps.fraction(), self.kernel.ladder.heats().last().unwrap(), self.populations.iter().map(|p| crate::score::nats(p.best.0).round()).collect::<Vec<_>>()); }
        Ok(())
    }
}
