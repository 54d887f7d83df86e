//! One question to the networks, with the uncertainty over structure and parameters.

use super::discrete::{Classifier, Scratch, Tables, absorb};
use super::ensemble::Ensemble;
use super::plan::{Planner, Role};
use crate::dag::Var;
use crate::error::Result;
use crate::mcmc::INTERVAL;
use crate::mcmc::{Stream, normalise, stream};
use crate::table::Values;
use hashbrown::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

/// Every network has its parameters drawn equally often, and all together at least this often.
const DRAWS: usize = 2000;

pub struct Condition {
    pub var: Var,
    /// One value. Without it, only the variable's effect is asked for.
    pub value: Option<Values>,
    pub is_set: bool,
}

pub struct Interval {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

/// The change in the target for one unit more of `cause`.
pub struct Effect {
    pub cause: Var,
    pub size: Interval,
    /// The probability that there is any.
    pub chance: f64,
}

pub enum Answer {
    /// The probability of each of the target's levels.
    Levels(Vec<Interval>),
    /// In the columns' own units. There is no `centre` if some condition has no value.
    Linear { centre: Option<Interval>, effects: Vec<Effect> },
}

impl Interval {
    fn of(draws: impl Iterator<Item = f64>) -> Self {
        let sorted = draws.sorted_by(f64::total_cmp).collect_vec();
        let [low, high] = INTERVAL.map(|share| sorted[(share * sorted.len() as f64) as usize]);
        Self { mean: sorted.iter().sum::<f64>() / sorted.len() as f64, low, high }
    }

    fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        Self { mean: convert(self.mean), low: convert(self.low), high: convert(self.high) }
    }
}

/// `draw` gets a position among `items`. The streams are fixed, so one question has one answer.
fn draws<T: Send>(items: usize, draw: impl Fn(usize, &mut Stream) -> Result<T> + Sync) -> Result<Vec<T>> {
    (0..DRAWS.next_multiple_of(items))
        .into_par_iter()
        .map(|index| draw(index % items, &mut stream(0, index as u64)))
        .collect()
}

pub fn query(ensemble: &Ensemble, target: Var, conditions: &[Condition]) -> Result<Answer> {
    let variables = ensemble.variables.len();
    let (mut roles, mut codes, mut reals) = (vec![Role::Unknown; variables], vec![0; variables], vec![0.0; variables]);
    for Condition { var, value, is_set } in conditions {
        let var = usize::from(*var);
        roles[var] = if *is_set { Role::Set } else { Role::Seen };
        if let Some(value) = value {
            (codes[var], reals[var]) =
                (value.codes.first().copied().unwrap_or(0), value.reals.first().copied().unwrap_or(0.0));
        }
    }
    let planner = Planner::new(ensemble, target)?;
    if ensemble.is_continuous() {
        linear(&planner, conditions, &roles, &reals)
    } else {
        levels(&planner, &roles, &codes)
    }
}

fn levels(planner: &Planner, roles: &[Role], row: &[crate::table::Code]) -> Result<Answer> {
    let (ensemble, networks) = (planner.ensemble, planner.dags.len());
    let classifier = Classifier::new(ensemble, planner.plan(roles), roles, planner.target)?;
    let mut means = vec![0.0; ensemble.levels(planner.target)];
    classifier.classify(&Tables::new(ensemble), row, &mut Scratch::default(), &mut means);
    let repeated =
        |(groups, share): &(Vec<usize>, f64)| vec![groups.clone(); (share * networks as f64).round() as usize];
    let of_networks = classifier.plan.variants.iter().flat_map(repeated).collect_vec();
    let drawn = draws(networks, |network, rng| {
        let (mut product, mut results) = (vec![1.0; means.len()], Vec::new());
        for &group in &of_networks[network] {
            let tables: HashMap<_, _> =
                classifier.plan.groups[group].iter().map(|&id| (id, ensemble.drawn_table(id, rng))).collect();
            absorb(&mut product, classifier.eliminations[group].run(|id| &tables[&id], row, &mut results));
        }
        normalise(&mut product);
        Ok(product)
    })?;
    let interval =
        |(level, &mean): (usize, &f64)| Interval { mean, ..Interval::of(drawn.iter().map(|draw| draw[level])) };
    Ok(Answer::Levels(means.iter().enumerate().map(interval).collect()))
}

fn linear(planner: &Planner, conditions: &[Condition], roles: &[Role], row: &[f64]) -> Result<Answer> {
    let (ensemble, target, networks) = (planner.ensemble, planner.target, planner.dags.len());
    let lines = draws(networks, |network, rng| {
        ensemble.conditional(planner.groups(network, roles).into_iter().flatten(), roles, target, Some(rng))
    })?;
    let effect = |cause: Var, sizes: Vec<f64>| Effect {
        cause,
        chance: sizes.iter().filter(|&&size| size != 0.0).count() as f64 / sizes.len() as f64,
        size: Interval::of(sizes.into_iter())
            .map(|size| size * ensemble.scale(target).unit() / ensemble.scale(cause).unit()),
    };
    let effects = if conditions.is_empty() {
        let drawn = draws(networks, |network, rng| {
            ensemble.total_effects(&ensemble.networks[network], &planner.dags[network], target, rng)
        })?;
        let causes = (0..roles.len() as Var).filter(|&cause| cause != target);
        let effects = causes.map(|cause| effect(cause, drawn.iter().map(|sizes| sizes[usize::from(cause)]).collect()));
        effects.sorted_by(|a, b| b.chance.total_cmp(&a.chance)).collect()
    } else {
        let causes = conditions.iter().filter(|condition| condition.is_set).map(|condition| condition.var);
        causes.map(|cause| effect(cause, lines.iter().map(|line| line.slope(cause)).collect())).collect()
    };
    let centre =
        || Interval::of(lines.iter().map(|line| line.mean(row))).map(|score| ensemble.scale(target).to_user(score));
    Ok(Answer::Linear { centre: conditions.iter().all(|condition| condition.value.is_some()).then(centre), effects })
}
