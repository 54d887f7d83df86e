//! HSMHS as published (Hu, Hu and Lv, 2014), and the three samplers that it was compared with.
//!
//! They mix the same moves as the default sampler, without heat, blocks or adaptation. A sweep is
//! one move of one member in each population.

mod group;

use super::Work;
use super::affinity::Affinity;
use super::chain::{Chain, SavedChain};
use super::events::is_tallied;
use super::kernel::{Context, Kernel, until_scored};
use super::mix::Mix;
use super::moves::Move;
use super::moves::order::{Order, Ranking};
use super::record::Record;
use super::run::{Method, Networks, Settings};
use super::start::{Information, stream_of};
use super::tables::Pool;
use super::target::Target;
use crate::error::Result;
use crate::grid::Team;
use crate::mcmc::{Batch, Estimates, Event, Ladder, Sampler, Stream};
use crate::score::Cache;
use group::Group;
use itertools::Itertools;
use rand::RngExt;

/// Between two looks at the clock.
const MOST_ITERATIONS: u64 = 2048;

/// Which move an iteration makes.
#[derive(Clone, Copy)]
pub struct Recipe {
    method: Method,
    xi: f64,
}

impl Recipe {
    fn draw(self, rng: &mut Stream) -> Move {
        match self.method {
            Method::OrderMcmc => Move::Order,
            Method::PopMcmc => Move::Arc,
            Method::Hsmhs if rng.random_bool(self.xi) => {
                [Move::Arc, Move::Substructure][usize::from(rng.random::<bool>())]
            }
            _ => Move::Uniform,
        }
    }
}

pub struct PaperSampler<'a> {
    target: &'a Target,
    work: Work<'a>,
    recipe: Recipe,
    pool: Pool,
    kernel: Kernel,
    ranking: Ranking,
    cache: Cache,
    /// Those of this row of the grid, out of `replicates`.
    pub groups: Vec<Group>,
    replicates: usize,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Saved {
    pool: Pool,
    groups: Vec<(Vec<SavedChain>, Order, Stream, u64, Record)>,
}

impl<'a> PaperSampler<'a> {
    /// The ranks that hold the other populations.
    fn team(&self) -> &'a Team {
        &self.work.clock.grid().chains
    }

    fn without_groups(target: &'a Target, work: Work<'a>, settings: &Settings, pool: Pool) -> Self {
        let (tables, variables) = (pool.tables(), target.variables());
        let (ranking, affinity) = (Ranking::new(target, &tables), Affinity::from_tables(variables, &tables));
        Self {
            kernel: Kernel::new(target, Mix::for_variables(variables), affinity, tables, Ladder::new(1, 0)),
            cache: target.cache(),
            recipe: Recipe { method: settings.method, xi: settings.xi },
            groups: Vec::new(),
            replicates: settings.replicates,
            target,
            work,
            pool,
            ranking,
        }
    }
}

impl<'a> Networks<'a> for PaperSampler<'a> {
    fn start(target: &'a Target, mut work: Work<'a>, settings: &Settings) -> Result<Self> {
        let information = Information::measure(target, &mut work)?;
        let has_order = settings.method == Method::OrderMcmc;
        let pool = if has_order { Pool::build(target, &mut work)? } else { Pool::empty(target) };
        let mut sampler = Self::without_groups(target, work, settings, pool);
        for index in sampler.team().share(settings.replicates) {
            let member = |member: usize| {
                let mut rng = stream_of(settings.seed, index, Some(member));
                let threshold = settings.threshold(index).filter(|_| settings.method == Method::Hsmhs);
                let dag = target.nearest_allowed(&information.start(member, threshold, &mut rng));
                let families = dag.families().map(|(child, parents)| (child, *parents, None)).collect_vec();
                let scores = sampler.cache.families(&families, sampler.work.scorer, sampler.work.clock)?;
                Ok(Chain::at(dag, scores.iter().sum(), None, rng, &sampler.kernel.tables))
            };
            let members: Vec<Chain> = (0..settings.population).map(member).collect::<Result<_>>()?;
            let order = if has_order { Order::of(&members[0]) } else { Order::default() };
            let record = Record::new(&target.table, settings.replicates);
            sampler.groups.push(Group::new(members, order, stream_of(settings.seed, index, None), 0, record));
        }
        Ok(sampler)
    }

    fn restore(target: &'a Target, work: Work<'a>, settings: &Settings, mut saved: Saved) -> Option<Self> {
        let is_group = |(members, .., record): &(Vec<SavedChain>, _, _, _, Record)| {
            members.len() == settings.population
                && members.iter().all(|chain| chain.is_sound(target, 0))
                && record.is_sound(target)
        };
        (saved.pool.is_sound(target) && saved.groups.len() == settings.replicates && saved.groups.iter().all(is_group))
            .then_some(())?;
        let mut sampler = Self::without_groups(target, work, settings, saved.pool);
        for (members, order, rng, iterations, record) in saved.groups.drain(sampler.team().share(settings.replicates)) {
            let members = members.into_iter().map(|chain| Chain::restore(chain, &target.table, &sampler.kernel.tables));
            sampler.groups.push(Group::new(members.collect(), order, rng, iterations, record));
        }
        let has_order = |group: &Group| group.order.is_sound(&group.members[0]);
        (settings.method != Method::OrderMcmc || sampler.groups.iter().all(has_order)).then_some(sampler)
    }

    fn into_parts(self) -> (Vec<Record>, Pool, Kernel) {
        (self.groups.into_iter().map(|group| group.record).collect(), self.pool, self.kernel)
    }
}

impl Sampler for PaperSampler<'_> {
    type Saved = Saved;

    fn sweep(&mut self, most: u64) -> Result<u64> {
        // A miss costs more with more rows.
        let iterations = most.min(MOST_ITERATIONS).min(1 + (1 << 26) / self.target.table.rows() as u64);
        self.cache.forget_if_full();
        self.groups.iter_mut().for_each(|group| group.plan(self.recipe, iterations));
        let advance = |group: &mut Group, cache: &Cache| {
            group.advance(Context { target: self.target, kernel: &self.kernel, cache }, &self.ranking)
        };
        until_scored(&mut self.groups, &mut self.cache, &mut self.work, advance).map(|()| iterations)
    }

    fn first_batch(&self) -> u64 {
        self.target.variables() as u64
    }

    fn take_batches(&mut self) -> Vec<Batch> {
        self.team().collect(self.groups.iter_mut().map(|group| group.record.tally.take_batch()).collect())
    }

    fn can_estimate(&self, event: Event, mean: f64) -> bool {
        is_tallied(self.target.variables(), event, mean)
    }

    fn populations(&self) -> usize {
        self.replicates
    }

    fn adapt(&mut self, _: &Estimates) -> Result<()> {
        self.groups.iter_mut().for_each(|group| group.record.end_epoch());
        Ok(())
    }

    fn saved(&self) -> Saved {
        let saved = |group: &Group| {
            let members = group.members.iter().map(|chain| chain.saved(&self.target.table)).collect();
            (members, group.order.clone(), group.rng.clone(), group.iterations, group.record.clone())
        };
        Saved { pool: self.pool.clone(), groups: self.team().collect(self.groups.iter().map(saved).collect()) }
    }
}
