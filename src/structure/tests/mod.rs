mod answers;
mod batching;
mod enumerate;
mod harness;
mod methods;
mod models;
mod moves;
mod relations;

use super::mix::Mix;
use super::sampler::NetworkSampler;
use super::target::Target;
use super::{Method, Model, Posterior, Prior, Settings, Work};
use crate::checkpoint::Checkpoint;
use crate::clock::Clock;
use crate::dag::{Belief, Knowledge, Statement, Var};
use crate::mcmc::{Driver, Ladder, StopRule};
use crate::score::{Scorer, host_scorer};
use crate::table::Table;
use std::sync::Arc;

const MODEL: Model = Model { ess: 1.0, prior: Prior::Fair, max_parents: 8, max_cells: None, knowledge: None };

fn settings(model: &Model, method: Method) -> Settings {
    Settings::new(model.clone(), method, 1)
}

type Beliefs<'a> = &'a [(&'a [Var], &'a [Var], Belief)];

fn believing(table: &Table, beliefs: Beliefs) -> Model {
    let statements: Vec<_> = beliefs
        .iter()
        .map(|&(from, to, belief)| Statement { from: from.into(), to: to.into(), belief, line: 0 })
        .collect();
    let knowledge = (!beliefs.is_empty()).then(|| Knowledge::new(&statements, table, 8, None).unwrap().into());
    Model { ess: 4.0, knowledge, ..MODEL }
}

/// Sweeps of five variables are over before a second thread has woken.
fn on_one_thread<T: Send>(test: impl FnOnce(&Clock) -> T + Send) -> T {
    // Only so that a sampler which never converges fails instead of hanging.
    let clock = Clock::start(Some(std::time::Duration::from_secs(600)));
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| test(&clock))
}

fn posterior(table: &Arc<Table>, model: &Model, method: Method) -> Posterior {
    let posterior = on_one_thread(|clock| {
        let (mut scorer, mut checkpoint) = (host_scorer(Arc::clone(table), None), Checkpoint::default());
        let driver = Driver::quiet(StopRule { precision: 0.01, sweeps: None }, clock, &mut checkpoint);
        super::sample(Arc::clone(table), &settings(model, method), &mut *scorer, driver).unwrap()
    });
    assert!(posterior.converged);
    posterior
}

fn with_sampler<T: Send>(
    target: &Target,
    scorer: &mut dyn Scorer,
    ladder: Ladder,
    mix: Mix,
    test: impl FnOnce(&mut NetworkSampler) -> T + Send,
) -> T {
    on_one_thread(|clock| {
        let work = Work { scorer, clock, progress: &|_| {} };
        test(&mut NetworkSampler::new(target, work, &settings(&MODEL, Method::Mc3), ladder, mix).unwrap())
    })
}
