//! One sampler's run on one seed.

use super::Contender;
use super::common::*;
use hsmhs_gpu::Result;
use hsmhs_gpu::internals::checkpoint::Checkpoint;
use hsmhs_gpu::internals::clock::Clock;
use hsmhs_gpu::internals::dag::{Dag, Var, read_structure};
use hsmhs_gpu::internals::infer::{Comparison, Curve};
use hsmhs_gpu::internals::mcmc::{Batch, Driver, Estimates, Sampler, StopRule};
use hsmhs_gpu::internals::score::{host_scorer, nats};
use hsmhs_gpu::internals::structure::{
    self, Edge, Method, Model, NetworkSampler, Networks, PaperSampler, Settings, Target, Work,
};
use hsmhs_gpu::internals::table::{self, ReadOptions, Table};
use itertools::Itertools;
use std::sync::Arc;

/// Looks at the chains in a run, evenly spaced.
const LOOKS: u64 = 600;

/// The paper draws its ROC curves from this many graphs.
const FINAL_GRAPHS: usize = 30;

pub struct Moment {
    pub iteration: f64,
    pub seconds: f64,
    /// Over the members, without the prior.
    pub mean_score: f64,
    pub best_score: f64,
}

pub struct Trial {
    pub moments: Vec<Moment>,
    /// Of arcs and of adjacencies, from the final graphs.
    pub curves: [Curve; 2],
    /// Against the reference, from the second half of the run.
    pub largest_error: f64,
}

pub struct Problem {
    table: Arc<Table>,
    truth: Dag,
    pub true_score: f64,
    reference: Edges,
}

fn moment(iteration: u64, clock: &Clock, scores: impl Iterator<Item = i64>) -> Moment {
    let scores = scores.map(nats).collect_vec();
    let (mean_score, best_score) =
        (scores.iter().sum::<f64>() / scores.len() as f64, scores.iter().copied().fold(f64::MIN, f64::max));
    Moment { iteration: iteration as f64, seconds: clock.seconds(), mean_score, best_score }
}

fn frequencies(graphs: &[Dag]) -> Vec<Edge> {
    let counts = graphs.iter().flat_map(Dag::arcs).counts();
    let share = |arc: [Var; 2]| counts.get(&arc).map_or(0.0, |&count| count as f64);
    let edge = |&[from, to]: &[Var; 2]| Edge {
        from,
        to,
        probability: share([from, to]) / graphs.len() as f64,
        adjacency: (share([from, to]) + share([to, from])) / graphs.len() as f64,
        ..Edge::default()
    };
    counts.keys().map(edge).sorted_by(|a, b| b.probability.total_cmp(&a.probability)).collect()
}

/// The default sampler, looked at after every sweep.
struct Watched<'a>(NetworkSampler<'a>, Vec<Moment>);

impl Sampler for Watched<'_> {
    type Saved = ();

    fn sweep(&mut self, most: u64) -> Result<u64> {
        let (made, chains) =
            (self.0.sweep(most)?, self.0.populations.iter().flat_map(|population| &population.members));
        self.1.push(moment(self.1.len() as u64 + 1, self.0.work.clock, chains.map(|chain| chain.log_likelihood)));
        Ok(made)
    }

    fn take_batches(&mut self) -> Vec<Batch> {
        self.0.take_batches()
    }

    fn adapt(&mut self, epoch: &Estimates) -> Result<()> {
        self.0.adapt(epoch)
    }

    fn populations(&self) -> usize {
        self.0.populations()
    }

    fn saved(&self) {}
}

impl Problem {
    pub fn alarm() -> Self {
        let table = Arc::new(
            table::read(data("alarm.csv").into(), &ReadOptions::default(), &Clock::start(None)).unwrap().table,
        );
        Self {
            truth: read_structure(&data("alarm.bif"), &table.names(), &[]).unwrap(),
            true_score: read_edges(&data("alarm.bdeu.csv")).values().sum(),
            reference: read_edges(&data("alarm.edges.csv")),
            table,
        }
    }

    pub fn run(&self, contender: &Contender, seed: u64) -> Trial {
        let model = Model { max_parents: 4, ..Model::for_rows(self.table.rows()) };
        let rule = StopRule { precision: StopRule::DEFAULT_PRECISION, sweeps: None };
        let (target, settings) =
            (Target::new(Arc::clone(&self.table), &model), Settings::new(model, contender.method, seed));
        let (clock, mut scorer) = (&Clock::start(None), host_scorer(Arc::clone(&self.table), None));
        let work = Work { scorer: &mut *scorer, clock, progress: &|_| {} };
        let (moments, last, edges) = if contender.method == Method::Mc3 {
            let watched = Watched(NetworkSampler::start(&target, work, &settings).unwrap(), Vec::new());
            let (watched, run) =
                Driver::quiet(rule, clock, &mut Checkpoint::default()).drive(|_| Ok(Some(watched))).unwrap();
            let chains = watched.0.populations.iter().flat_map(|population| &population.members);
            (
                watched.1,
                chains.take(FINAL_GRAPHS).map(|chain| chain.dag().clone()).collect(),
                structure::edges(&run.estimates),
            )
        } else {
            let mut sampler = PaperSampler::start(&target, work, &Settings { replicates: 1, ..settings }).unwrap();
            let (mut moments, mut graphs) = (Vec::new(), Vec::new());
            for look in 1..=LOOKS {
                let mut left = contender.iterations * contender.moves / LOOKS;
                while left > 0 {
                    left -= sampler.sweep(left).unwrap();
                }
                let members = &sampler.groups[0].members;
                moments.push(moment(
                    look * contender.iterations / LOOKS,
                    clock,
                    members.iter().map(|chain| chain.log_likelihood),
                ));
                graphs.extend(members.iter().filter(|_| look > LOOKS / 2).map(|chain| chain.dag().clone()));
            }
            (moments, graphs[graphs.len() - FINAL_GRAPHS..].to_vec(), frequencies(&graphs))
        };
        let named =
            |edge: &Edge| ((self.table.name(edge.from).into(), self.table.name(edge.to).into()), edge.probability);
        Trial {
            moments,
            curves: Comparison::new(&frequencies(&last), &last[0], &self.truth).curves,
            largest_error: largest_difference(&edges.iter().map(named).collect(), &self.reference),
        }
    }
}
