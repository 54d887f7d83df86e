//! Variable elimination on one group of families, worked out once and then run for any values.

use super::ensemble::{Ensemble, FamilyId};
use super::plan::Role;
use crate::dag::Var;
use crate::error::{Result, refuse};
use crate::table::Code;
use itertools::Itertools;
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};

/// In any one step.
const MOST_CELLS: f64 = (1u64 << 26) as f64;

/// So many small probabilities cannot take their product out of f64's range.
const MOST_FACTORS: usize = 16;

/// A family's table, or the result of an earlier step.
struct Factor {
    family: Option<FamilyId>,
    step: usize,
    /// The variables that are not known, and those that are, each with its stride.
    free: Vec<(Var, usize)>,
    known: Vec<(Var, usize)>,
}

/// Multiplies factors, and sums over the last of its variables.
struct Step {
    factors: Vec<Factor>,
    /// For each variable, its number of levels and its stride in each factor.
    axes: Vec<(usize, SmallVec<[usize; 4]>)>,
}

pub struct Elimination {
    steps: Vec<Step>,
}

impl Factor {
    fn stride(&self, var: Var) -> Option<usize> {
        self.free.iter().find(|free| free.0 == var).map(|free| free.1)
    }
}

/// `vars` with their strides in a table where the last changes fastest.
fn strides(ensemble: &Ensemble, vars: impl DoubleEndedIterator<Item = Var>) -> impl Iterator<Item = (Var, usize)> {
    vars.rev().scan(1, |stride, var| Some((var, std::mem::replace(stride, *stride * ensemble.levels(var)))))
}

/// Each time the variable whose step is smallest.
fn order(ensemble: &Ensemble, factors: &[Factor], target: Var) -> Result<Vec<Var>> {
    let mut around = BTreeMap::<Var, BTreeSet<Var>>::new();
    for factor in factors {
        let vars = || factor.free.iter().map(|free| free.0);
        vars().filter(|&var| var != target).for_each(|var| around.entry(var).or_default().extend(vars()));
    }
    let size = |vars: &BTreeSet<Var>| vars.iter().map(|&var| ensemble.levels(var) as f64).product::<f64>();
    let mut order = Vec::new();
    while let Some((cells, var)) =
        around.iter().map(|(&var, vars)| (size(vars), var)).min_by(|a, b| a.0.total_cmp(&b.0))
    {
        if cells > MOST_CELLS {
            refuse!(
                "summing over the unknown variables takes a table of over {MOST_CELLS} cells, which is the limit. Give the values of more variables near {:?}",
                ensemble.name(target)
            );
        }
        let neighbours = around.remove(&var).expect("it was just found");
        for neighbour in &neighbours {
            around
                .entry(*neighbour)
                .and_modify(|vars| *vars = vars.union(&neighbours).copied().filter(|&other| other != var).collect());
        }
        order.push(var);
    }
    Ok(order)
}

impl Elimination {
    pub fn new(ensemble: &Ensemble, group: &[FamilyId], roles: &[Role], target: Var) -> Result<Self> {
        let factor = |&id: &FamilyId| {
            let members = strides(ensemble, ensemble.family(id).members());
            let (free, known) = members.partition(|&(var, _)| roles[usize::from(var)] == Role::Unknown);
            Factor { family: Some(id), step: 0, free, known }
        };
        let mut factors = group.iter().map(factor).collect_vec();
        let mut elimination = Self { steps: Vec::new() };
        for var in order(ensemble, &factors, target)? {
            let holding = factors.extract_if(.., |factor| factor.stride(var).is_some()).collect();
            factors.push(elimination.add_step(ensemble, holding, Some(var)));
        }
        elimination.add_step(ensemble, factors, None);
        Ok(elimination)
    }

    fn add_step(&mut self, ensemble: &Ensemble, mut factors: Vec<Factor>, summed: Option<Var>) -> Factor {
        while factors.len() > MOST_FACTORS {
            let some = factors.drain(..MOST_FACTORS).collect();
            factors.push(self.add_step(ensemble, some, None));
        }
        let vars = factors.iter().flat_map(|factor| &factor.free).map(|free| free.0);
        let kept = vars.filter(|&var| Some(var) != summed).sorted().dedup().collect_vec();
        let axis = |var: Option<Var>| {
            let strides = factors.iter().map(|factor| var.and_then(|var| factor.stride(var)).unwrap_or(0));
            (var.map_or(1, |var| ensemble.levels(var)), strides.collect())
        };
        let axes = kept.iter().copied().map(Some).chain([summed]).map(axis).collect();
        self.steps.push(Step { factors, axes });
        let free = strides(ensemble, kept.into_iter()).collect();
        Factor { family: None, step: self.steps.len() - 1, free, known: Vec::new() }
    }

    /// The group's weight for each level of the target, up to a constant. `results` is scratch space.
    pub fn run<'a, 'b>(
        &self,
        table: impl Fn(FamilyId) -> &'a [f64],
        row: &[Code],
        results: &'b mut Vec<Vec<f64>>,
    ) -> &'b [f64] {
        results.resize_with(results.len().max(self.steps.len()), Vec::new);
        for (index, step) in self.steps.iter().enumerate() {
            let (earlier, rest) = results.split_at_mut(index);
            let values = |factor: &Factor| {
                let start: usize =
                    factor.known.iter().map(|&(var, stride)| usize::from(row[usize::from(var)]) * stride).sum();
                &factor.family.map_or_else(|| earlier[factor.step].as_slice(), |id| table(id))[start..]
            };
            let inputs: SmallVec<[&[f64]; 4]> = step.factors.iter().map(values).collect();
            rest[0].clear();
            multiply(&inputs, &mut SmallVec::from_elem(0, inputs.len()), &step.axes, &mut rest[0]);
            if inputs.len() > 1 {
                let scale = 1.0 / rest[0].iter().copied().fold(f64::MIN_POSITIVE, f64::max);
                rest[0].iter_mut().for_each(|value| *value *= scale);
            }
        }
        &results[self.steps.len() - 1]
    }
}

fn multiply(
    inputs: &[&[f64]],
    places: &mut SmallVec<[usize; 4]>,
    axes: &[(usize, SmallVec<[usize; 4]>)],
    out: &mut Vec<f64>,
) {
    let ((levels, strides), inner) = axes.split_first().expect("a step has its summed axis");
    if inner.is_empty() {
        let product = |level: usize| -> f64 {
            itertools::izip!(inputs, &*places, strides)
                .map(|(input, place, stride)| input[place + level * stride])
                .product()
        };
        return out.push((0..*levels).map(product).sum());
    }
    for _ in 0..*levels {
        multiply(inputs, places, inner, out);
        places.iter_mut().zip(strides).for_each(|(place, stride)| *place += stride);
    }
    places.iter_mut().zip(strides).for_each(|(place, stride)| *place -= levels * stride);
}
