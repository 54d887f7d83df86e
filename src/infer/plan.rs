//! Finds the families that bear on a target, given which variables are known.

use super::ensemble::{Ensemble, FamilyId};
use crate::dag::{Dag, Var};
use crate::error::Result;
use hashbrown::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    Unknown,
    Seen,
    /// By hand, so that its own family plays no part.
    Set,
}

/// Families linked by unknown variables other than the target, ascending. Given the target, groups are independent.
pub type Group = Vec<FamilyId>;

/// What the networks need for one pattern of roles. Those that agree on it share the work.
pub struct Plan {
    pub groups: Vec<Group>,
    /// Positions in `groups`, with the share of the networks that have just those.
    pub variants: Vec<(Vec<usize>, f64)>,
}

pub struct Planner<'a> {
    pub ensemble: &'a Ensemble,
    pub dags: Vec<Dag>,
    pub target: Var,
}

impl<'a> Planner<'a> {
    pub fn new(ensemble: &'a Ensemble, target: Var) -> Result<Self> {
        let dags = ensemble.networks.par_iter().map(|network| ensemble.dag(network)).collect::<Result<_>>()?;
        Ok(Self { ensemble, dags, target })
    }

    pub fn plan(&self, roles: &[Role]) -> Plan {
        let (mut groups, mut places) = (Vec::new(), HashMap::new());
        let mut place = |group: Group| {
            *places.entry(group).or_insert_with_key(|group| {
                groups.push(group.clone());
                groups.len() - 1
            })
        };
        let of_network =
            |network: usize| self.groups(network, roles).into_iter().map(&mut place).sorted().collect_vec();
        let variants = (0..self.dags.len()).map(of_network).sorted_unstable().dedup_with_count();
        let variants = variants.map(|(count, places)| (places, count as f64 / self.dags.len() as f64)).collect();
        Plan { groups, variants }
    }

    pub fn groups(&self, network: usize, roles: &[Role]) -> Vec<Group> {
        let (dag, role) = (&self.dags[network], |var: Var| roles[usize::from(var)]);
        // A variable with nothing seen at or below it sums to one.
        let mut matters = roles.iter().map(|&role| role == Role::Seen).collect_vec();
        matters[usize::from(self.target)] = true;
        let mut pending = matters.iter().positions(|&matters| matters).map(|var| var as Var).collect_vec();
        while let Some(var) = pending.pop() {
            let is_new = |&parent: &Var| {
                role(parent) != Role::Set && !std::mem::replace(&mut matters[usize::from(parent)], true)
            };
            pending.extend(dag.parents(var).iter().filter(is_new));
        }
        let holders = |var: Var| dag.children(var).iter().copied().chain([var]);
        let mut groups = Vec::new();
        for start in holders(self.target) {
            let mut group = Group::new();
            pending.push(start);
            while let Some(child) = pending.pop() {
                if std::mem::take(&mut matters[usize::from(child)]) {
                    group.push(self.ensemble.networks[network][usize::from(child)]);
                    let members = dag.parents(child).iter().chain([child]);
                    pending.extend(
                        members.filter(|&var| var != self.target && role(var) == Role::Unknown).flat_map(holders),
                    );
                }
            }
            group.sort_unstable();
            groups.extend((!group.is_empty()).then_some(group));
        }
        groups
    }
}
