//! A graph in little memory, for samples of thousands.

use super::{Dag, Var, VarSet};

#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct PackedDag {
    /// Where each variable's parents end in `parents`.
    ends: Vec<u32>,
    parents: Vec<Var>,
}

impl PackedDag {
    pub fn new(dag: &Dag) -> Self {
        let mut packed = Self { ends: Vec::with_capacity(dag.variables()), parents: Vec::new() };
        packed.parents.reserve_exact(dag.families().map(|(_, parents)| parents.len()).sum());
        for (_, parents) in dag.families() {
            packed.parents.extend_from_slice(parents.as_slice());
            packed.ends.push(packed.parents.len() as u32);
        }
        packed
    }

    #[inline]
    pub fn parents(&self, child: Var) -> &[Var] {
        let start = usize::from(child).checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.parents[start as usize..self.ends[usize::from(child)] as usize]
    }

    /// Whether a stored graph is an acyclic one of this many variables, whose every family `allows`.
    pub fn is_sound(&self, variables: usize, allows: impl Fn(Var, &VarSet) -> bool) -> bool {
        let is_family =
            |child: Var| VarSet::ascending(self.parents(child)).is_some_and(|parents| allows(child, &parents));
        self.ends.len() == variables
            && self.ends.is_sorted()
            && self.ends.last() == Some(&(self.parents.len() as u32))
            && (0..variables as Var).all(is_family)
            && self.unpack().topological_order().len() == variables
    }

    pub fn unpack(&self) -> Dag {
        let mut dag = Dag::empty(self.ends.len());
        self.unpack_into(&mut dag);
        dag
    }

    /// Quick when `dag` is much like this graph already.
    pub fn unpack_into(&self, dag: &mut Dag) {
        for child in 0..self.ends.len() as Var {
            if dag.parents(child).as_slice() != self.parents(child) {
                dag.set_parents(child, self.parents(child).iter().copied().collect());
            }
        }
    }
}
