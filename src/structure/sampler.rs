//! Independent populations that share the tables and the score cache, and never a state.

use super::Work;
use super::adapt::Shares;
use super::affinity::Affinity;
use super::chain::{Chain, Completion};
use super::events::is_tallied;
use super::kernel::{Context, Kernel, until_scored};
use super::mix::Mix;
use super::population::{Population, SavedPopulation};
use super::record::Record;
use super::run::{Networks, Settings};
use super::start::{Information, stream_of};
use super::stragglers;
use super::tables::Pool;
use super::target::Target;
use crate::error::Result;
use crate::grid::Team;
use crate::mcmc::{Batch, Estimates, Event, Ladder, Rate, Sampler};
use crate::score::{Cache, host_scorer};
use crate::table::Cells;
use itertools::Itertools;
use rayon::prelude::*;
use std::mem::take;
use std::sync::Arc;

/// A table's score is the mean over this many completions. With only a few, its noise keeps the
/// block move from proposing the other mode.
const MOST_COMPLETIONS: usize = 32;

const FEW_VARIABLES: usize = 40;
const EPOCHS_OF_AN_EASY_JOB: usize = 3;

/// The first guesses in the gaps blur every link, so this many epochs search for parents afresh.
const EPOCHS_WITH_NEW_SEARCH: usize = 2;

pub struct NetworkSampler<'a> {
    pub target: &'a Target,
    pub work: Work<'a>,
    pub pool: Pool,
    pub kernel: Kernel,
    pub cache: Cache,
    /// Those of this row of the grid, out of `replicates`.
    pub populations: Vec<Population>,
    replicates: usize,
    epochs: usize,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Saved {
    pool: Pool,
    mix: Mix,
    affinity: Affinity,
    ladder: Ladder,
    populations: Vec<SavedPopulation>,
    epochs: usize,
}

impl<'a> NetworkSampler<'a> {
    pub fn new(target: &'a Target, mut work: Work<'a>, settings: &Settings, ladder: Ladder, mix: Mix) -> Result<Self> {
        let information = Information::measure(target, &mut work)?;
        let pool = Pool::build(target, &mut work)?;
        let (tables, size) = (pool.tables(), ladder.heats().len());
        let population = |index: usize| {
            let member = |member: usize| {
                let mut rng = stream_of(settings.seed, index, Some(member));
                let start = information.start(member, settings.threshold(index), &mut rng);
                work.clock.check()?;
                let completion = target.table.has_gaps().then(|| Completion {
                    id: (index * size + member) as u16,
                    cells: target.table.values().clone(),
                    log_chance: 0.0,
                });
                Ok(Chain::new(&start, target, &tables, completion, rng))
            };
            Ok(Population::new(
                (0..size).map(member).collect::<Result<_>>()?,
                stream_of(settings.seed, index, None),
                Record::new(&target.table, settings.replicates),
            ))
        };
        let (replicates, own) = (settings.replicates, work.clock.grid().chains.share(settings.replicates));
        let populations = own.into_par_iter().map(population).collect::<Result<_>>()?;
        let kernel = Kernel::new(target, mix, Affinity::from_tables(target.variables(), &tables), tables, ladder);
        let cache = target.cache();
        Ok(Self { cache, target, work, pool, kernel, populations, replicates, epochs: 0 })
    }

    /// The ranks that hold the other populations.
    fn team(&self) -> &'a Team {
        &self.work.clock.grid().chains
    }

    fn completions(&self) -> impl Iterator<Item = &Cells> {
        self.populations.iter().flat_map(|population| &population.members).filter_map(Chain::cells)
    }

    /// Lets every population work at once.
    fn in_each(&mut self, work: impl Fn(&mut Population, Context) + Sync) {
        let context = Context { target: self.target, kernel: &self.kernel, cache: &self.cache };
        self.populations.par_iter_mut().for_each(|population| work(population, context));
    }

    /// One sweep. `inspect` sees each population once its local step is drawn.
    pub fn sweep_with(&mut self, inspect: impl Fn(&mut Population) + Sync) -> Result<()> {
        self.cache.forget_if_full();
        if self.target.table.has_gaps() {
            self.redraw_gaps()?;
        }
        // All wait for the local step's scores, or those that lack none would leave the rest to run alone.
        self.in_each(|population, context| {
            population.start_sweep(context);
            inspect(population);
            population.queue.walk(context);
        });
        let misses = self.populations.iter_mut().flat_map(|population| population.queue.misses.drain(..)).collect();
        self.cache.fill(misses, self.work.scorer, self.work.clock)?;
        until_scored(&mut self.populations, &mut self.cache, &mut self.work, |population, cache| {
            population.advance(Context { target: self.target, kernel: &self.kernel, cache })
        })
    }

    fn redraw_gaps(&mut self) -> Result<()> {
        if self.target.table.shards().is_alone() {
            self.in_each(Population::redraw_gaps);
        } else {
            // The shards add their counts, which they must do in one order.
            let context = Context { target: self.target, kernel: &self.kernel, cache: &self.cache };
            self.populations.iter_mut().for_each(|population| population.redraw_gaps(context));
        }
        let chains = || self.populations.iter().flat_map(|population| &population.members);
        let of_other_rows = chains().find_map(Chain::completion_id).unwrap_or(0).into();
        let completions = std::iter::repeat_n(self.target.table.values(), of_other_rows)
            .chain(self.completions())
            .cloned()
            .collect_vec();
        self.work.scorer.set_completions(&completions);
        self.cache.forget_completions();
        let families = chains()
            .flat_map(|chain| chain.dag().families().map(|(child, parents)| (child, *parents, chain.completion_id())));
        let scores = self.cache.families(&families.collect_vec(), self.work.scorer, self.work.clock)?;
        let chains = self.populations.iter_mut().flat_map(|population| &mut population.members);
        chains
            .zip(scores.chunks(self.target.variables()))
            .for_each(|(chain, scores)| chain.log_likelihood = scores.iter().sum());
        Ok(())
    }

    pub fn set_kernel(&mut self, kernel: Kernel) {
        self.kernel = kernel;
        for chain in self.populations.iter_mut().flat_map(|population| &mut population.members) {
            chain.reslot(&self.kernel.tables);
        }
    }

    /// With gaps the tables only propose, and do so best with the scores of typical completions.
    fn teach_pool_with_gaps(&mut self, shares: &Shares) -> Result<()> {
        let (table, own) = (&self.target.table, self.completions().take(MOST_COMPLETIONS));
        let typical = if self.team().is_alone() {
            own.cloned().collect_vec()
        } else {
            let guesses = self.team().collect(own.map(|cells| table.guesses_in(cells)).collect());
            guesses.iter().take(MOST_COMPLETIONS).map(|guesses| table.cells_with(guesses)).collect()
        };
        self.work.scorer.set_completions(&typical);
        let table = Arc::new(table.completed_by(typical[self.epochs % typical.len()].clone()));
        let mut work = Work { scorer: &mut *host_scorer(Arc::clone(&table), None), ..self.work };
        if self.epochs <= EPOCHS_WITH_NEW_SEARCH {
            self.pool = Pool::build(self.target, &mut work)?;
        }
        let mut cache = Cache::new(table, self.target.statistic());
        self.pool.rescore(&[None], &mut cache, &mut work)?;
        shares.teach(&mut self.pool, self.target, &mut cache, &mut work)?;
        self.pool.rescore(&(0..typical.len() as u16).map(Some).collect_vec(), &mut self.cache, &mut self.work)
    }
}

impl<'a> Networks<'a> for NetworkSampler<'a> {
    fn start(target: &'a Target, work: Work<'a>, settings: &Settings) -> Result<Self> {
        // With few variables, two heated rungs in eight reach the hottest β.
        let heated = (if target.variables() <= FEW_VARIABLES { 2 } else { 3 } * settings.population).div_ceil(8);
        Self::new(
            target,
            work,
            settings,
            Ladder::new(settings.population - heated, heated),
            Mix::for_table(&target.table),
        )
    }

    fn restore(target: &'a Target, work: Work<'a>, settings: &Settings, saved: Saved) -> Option<Self> {
        let Saved { pool, mix, affinity, ladder, mut populations, epochs } = saved;
        let Settings { replicates, population: size, .. } = *settings;
        let is_sound = pool.is_sound(target)
            && mix.is_sound(&target.table)
            && affinity.is_sound(target.variables())
            && ladder.is_sound(size)
            && populations.len() == replicates
            && populations.par_iter().enumerate().all(|(index, population)| population.is_sound(target, index, size));
        is_sound.then_some(())?;
        let kernel = Kernel::new(target, mix, affinity, pool.tables(), ladder);
        let populations = populations
            .drain(work.clock.grid().chains.share(replicates))
            .map(|saved| Population::restore(saved, &target.table, &kernel.tables))
            .collect();
        let cache = target.cache();
        Some(Self { target, work, pool, kernel, cache, populations, replicates, epochs })
    }

    fn into_parts(self) -> (Vec<Record>, Pool, Kernel) {
        (self.populations.into_iter().map(|population| population.record).collect(), self.pool, self.kernel)
    }
}

impl Sampler for NetworkSampler<'_> {
    type Saved = Saved;

    fn sweep(&mut self, _: u64) -> Result<u64> {
        self.sweep_with(|_| {}).map(|()| 1)
    }

    fn take_batches(&mut self) -> Vec<Batch> {
        self.team()
            .collect(self.populations.par_iter_mut().map(|population| population.record.tally.take_batch()).collect())
    }

    fn can_estimate(&self, event: Event, mean: f64) -> bool {
        is_tallied(self.target.variables(), event, mean)
    }

    fn populations(&self) -> usize {
        self.replicates
    }

    fn adapt(&mut self, epoch: &Estimates) -> Result<()> {
        self.epochs += 1;
        let frees_stragglers = self.epochs >= EPOCHS_OF_AN_EASY_JOB && stragglers::are_freed_on(&self.target.table);
        self.populations.iter_mut().for_each(|population| population.end_epoch(frees_stragglers));
        let learnt = |population: &mut Population| (take(&mut population.visits), take(&mut population.record.swaps));
        let (visits, swaps): (Vec<_>, Vec<Rate>) =
            self.team().collect(self.populations.iter_mut().map(learnt).collect()).into_iter().unzip();
        let shares = Shares::new(self.target.variables(), visits.into_iter());
        let tables = &self.kernel.tables;
        let mix =
            self.kernel.mix.with_walkers(shares.walkers(self.target, tables), shares.determined(tables), self.target);
        let mix = if self.epochs > EPOCHS_OF_AN_EASY_JOB { mix.with_slow_blocks() } else { mix };
        if self.target.table.has_gaps() {
            self.teach_pool_with_gaps(&shares)?;
        } else {
            shares.teach(&mut self.pool, self.target, &mut self.cache, &mut self.work)?;
        }

        let affinity = self.kernel.affinity.adapted(epoch);
        self.set_kernel(Kernel::new(
            self.target,
            mix,
            affinity,
            self.pool.tables(),
            self.kernel.ladder.adapted(swaps.into_iter().sum()),
        ));
        Ok(())
    }

    fn saved(&self) -> Saved {
        Saved {
            pool: self.pool.clone(),
            mix: self.kernel.mix.clone(),
            affinity: self.kernel.affinity.clone(),
            ladder: self.kernel.ladder.clone(),
            populations: self
                .team()
                .collect(self.populations.iter().map(|population| population.saved(&self.target.table)).collect()),
            epochs: self.epochs,
        }
    }
}
