//! The posterior that is sampled: the prior over parent sets, the caps and the user's knowledge.

use crate::dag::{Dag, Knowledge, PackedDag, Var, VarSet};
use crate::score::{Cache, MAX_CELLS, Score, Statistic, nats};
use crate::table::Table;
use std::sync::Arc;

/// Leaves room in a [`VarSet`] for the child and for one more parent on trial.
pub const MOST_PARENTS: usize = VarSet::CAPACITY - 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Prior {
    /// Every number of parents is equally likely
    Fair,
    /// Every parent set is equally likely
    Uniform,
}

/// The settings that define the posterior.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Model {
    /// BDeu's equivalent sample size.
    pub ess: f64,
    pub prior: Prior,
    pub max_parents: usize,
    /// The largest table of a family with two or more parents, child included.
    pub max_cells: Option<u64>,
    #[serde(skip)]
    pub knowledge: Option<Arc<Knowledge>>,
}

impl Model {
    pub const DEFAULT_ESS: f64 = 1.0;
    pub const DEFAULT_MAX_PARENTS: usize = 8;

    /// The default model for a table of this many rows.
    pub fn for_rows(rows: usize) -> Self {
        Self {
            ess: Self::DEFAULT_ESS,
            prior: Prior::Fair,
            max_parents: Self::DEFAULT_MAX_PARENTS,
            max_cells: Some(rows as u64),
            knowledge: None,
        }
    }
}

pub struct Target {
    pub table: Arc<Table>,
    pub ess: f64,
    pub max_parents: usize,
    max_cells: u64,
    knowledge: Option<Arc<Knowledge>>,
    /// By child, then by its number of parents without a probability of their own.
    log_priors: Vec<[f64; MOST_PARENTS + 2]>,
    is_plain: Vec<bool>,
    /// Equal for variables that were set by hand in the same rows.
    experiments: Vec<Var>,
}

impl Target {
    pub fn new(table: Arc<Table>, model: &Model) -> Self {
        let mut first_with_rows = hashbrown::HashMap::new();
        let experiments =
            table.vars().map(|var| *first_with_rows.entry(table.set_by_hand(var)).or_insert(var)).collect();
        drop(first_with_rows);
        let mut target = Self {
            experiments,
            ess: model.ess,
            max_parents: model.max_parents.min(table.variables() - 1).min(MOST_PARENTS),
            max_cells: model.max_cells.unwrap_or(MAX_CELLS).min(MAX_CELLS),
            knowledge: model.knowledge.clone(),
            log_priors: Vec::new(),
            is_plain: Vec::new(),
            table,
        };
        for child in target.table.vars() {
            let others = target.variables() - 1 - target.priced(child).len();
            let mut log_priors = [0.0; MOST_PARENTS + 2];
            for size in (1..log_priors.len()).filter(|&size| model.prior == Prior::Fair && size <= others) {
                log_priors[size] = log_priors[size - 1] - libm::log((others - size + 1) as f64 / size as f64);
            }
            target.log_priors.push(log_priors);
            let is_plain = target.priced(child).is_empty()
                && target.required(child).is_empty()
                && target.table.set_by_hand(child).is_empty();
            target.is_plain.push(is_plain);
        }
        target
    }

    pub fn variables(&self) -> usize {
        self.table.variables()
    }

    /// An empty one.
    pub fn cache(&self) -> Cache {
        Cache::new(Arc::clone(&self.table), self.statistic())
    }

    pub fn statistic(&self) -> Statistic {
        Statistic::Likelihood { ess: self.ess }
    }

    /// Whether no experiment, required arc or arc probability sets this child apart.
    #[inline]
    pub fn is_plain(&self, child: Var) -> bool {
        self.is_plain[usize::from(child)]
    }

    /// Whether an experiment or the user's knowledge tells this arc from its reverse.
    pub fn fixes(&self, from: Var, to: Var) -> bool {
        self.experiments[usize::from(from)] != self.experiments[usize::from(to)]
            || self.knowledge.as_ref().is_some_and(|knowledge| knowledge.fixes(from, to))
    }

    pub fn required_graph(&self) -> Dag {
        self.knowledge.as_ref().map_or_else(|| Dag::empty(self.variables()), |knowledge| knowledge.required().clone())
    }

    /// The required arcs, and those of `wanted` that can be added to them.
    pub fn nearest_allowed(&self, wanted: &Dag) -> Dag {
        let mut dag = self.required_graph();
        for [from, to] in wanted.arcs() {
            let is_new = !dag.has_arc(from, to) && !dag.reaches(to, &VarSet::EMPTY.with(from));
            if is_new && self.allows(to, &dag.parents(to).with(from)) {
                dag.set_parents(to, dag.parents(to).with(from));
            }
        }
        dag
    }

    pub fn required(&self, child: Var) -> VarSet {
        self.knowledge.as_ref().map_or(VarSet::EMPTY, |knowledge| *knowledge.required().parents(child))
    }

    #[inline]
    pub fn priced(&self, child: Var) -> &[(Var, f64)] {
        self.knowledge.as_ref().map_or(&[], |knowledge| knowledge.priced(child))
    }

    /// For parents of which none has a probability of its own.
    #[inline]
    pub fn log_prior_of_size(&self, child: Var, parents: usize) -> f64 {
        self.log_priors[usize::from(child)][parents]
    }

    /// An arc with a probability brings its odds, and leaves the fair prior's count: otherwise a
    /// user's 0.9 would shrink with the number of variables.
    #[inline]
    pub fn log_prior(&self, child: Var, parents: &VarSet) -> f64 {
        let (priced, mut size, mut log_odds) = (self.priced(child), parents.len(), 0.0);
        if !priced.is_empty() {
            for found in parents.iter().filter_map(|parent| priced.binary_search_by_key(&parent, |price| price.0).ok())
            {
                (size, log_odds) = (size - 1, log_odds + priced[found].1);
            }
        }
        self.log_prior_of_size(child, size) + log_odds
    }

    /// What one child's change of parents does to the log prior.
    #[inline]
    pub fn log_prior_change(&self, child: Var, old: &VarSet, new: &VarSet) -> f64 {
        self.log_prior(child, new) - self.log_prior(child, old)
    }

    /// The logarithm of a graph's weight in the posterior.
    pub fn log_weight_of(&self, dag: &Dag, log_likelihood: Score) -> f64 {
        nats(log_likelihood) + dag.families().map(|(child, parents)| self.log_prior(child, parents)).sum::<f64>()
    }

    /// The logarithm of a family's factor in the posterior.
    #[inline]
    pub fn log_weight(&self, child: Var, parents: &VarSet, score: Score) -> f64 {
        self.log_prior(child, parents) + nats(score)
    }

    /// Whether the caps allow a family of this many parents and cells.
    #[inline]
    pub fn allows_size(&self, parents: usize, cells: u64) -> bool {
        parents <= self.max_parents && (parents < 2 || cells <= self.max_cells)
    }

    pub fn is_within_caps(&self, child: Var, parents: &VarSet) -> bool {
        self.allows_size(parents.len(), self.table.cells(parents).saturating_mul(self.table.levels(child) as u64))
    }

    #[inline]
    pub fn obeys_knowledge(&self, child: Var, parents: &VarSet) -> bool {
        self.knowledge.as_ref().is_none_or(|knowledge| knowledge.permits(child, parents))
    }

    /// Whether a stored family is an allowed one of this table.
    pub fn has_family(&self, child: Var, parents: &VarSet) -> bool {
        let exists = |var: Var| usize::from(var) < self.variables();
        exists(child) && parents.iter().all(|parent| parent != child && exists(parent)) && self.allows(child, parents)
    }

    /// Likewise for a stored graph.
    pub fn has_graph(&self, dag: &PackedDag) -> bool {
        dag.is_sound(self.variables(), |child, parents| self.has_family(child, parents))
    }

    pub fn allows(&self, child: Var, parents: &VarSet) -> bool {
        self.is_within_caps(child, parents) && self.obeys_knowledge(child, parents)
    }
}
