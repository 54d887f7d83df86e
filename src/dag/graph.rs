//! A directed graph that keeps both parents and children.

use super::{Var, VarSet};
use smallvec::SmallVec;

#[derive(Clone, Debug)]
pub struct Dag {
    parents: Vec<VarSet>,
    children: Vec<SmallVec<[Var; 8]>>,
}

impl Dag {
    pub fn empty(variables: usize) -> Self {
        Self { parents: vec![VarSet::EMPTY; variables], children: vec![SmallVec::new(); variables] }
    }

    pub fn variables(&self) -> usize {
        self.parents.len()
    }

    #[inline]
    pub fn parents(&self, child: Var) -> &VarSet {
        &self.parents[usize::from(child)]
    }

    #[inline]
    pub fn children(&self, parent: Var) -> &[Var] {
        &self.children[usize::from(parent)]
    }

    pub fn has_arc(&self, from: Var, to: Var) -> bool {
        self.parents(to).contains(from)
    }

    /// Each variable with its parents.
    pub fn families(&self) -> impl Iterator<Item = (Var, &VarSet)> {
        (0..).zip(&self.parents)
    }

    pub fn are_adjacent(&self, a: Var, b: Var) -> bool {
        self.has_arc(a, b) || self.has_arc(b, a)
    }

    /// Each as `[from, to]`.
    pub fn arcs(&self) -> impl Iterator<Item = [Var; 2]> {
        self.families().flat_map(|(to, parents)| parents.iter().map(move |from| [from, to]))
    }

    /// Keeping the graph acyclic is the caller's job.
    pub fn set_parents(&mut self, child: Var, parents: VarSet) {
        let old = std::mem::replace(&mut self.parents[usize::from(child)], parents);
        for lost in old.iter().filter(|&parent| !parents.contains(parent)) {
            let children = &mut self.children[usize::from(lost)];
            let position = children.iter().position(|&other| other == child);
            children.swap_remove(position.expect("children mirror parents"));
        }
        for gained in parents.iter().filter(|&parent| !old.contains(parent)) {
            self.children[usize::from(gained)].push(child);
        }
    }

    /// Whether a directed path leads from `start` to any of `goals`.
    pub fn reaches(&self, start: Var, goals: &VarSet) -> bool {
        let mut seen = SmallVec::<[u64; 32]>::from_elem(0, self.variables().div_ceil(64));
        let mut pending = SmallVec::<[Var; 64]>::from_slice(&[start]);
        while let Some(var) = pending.pop() {
            for &child in self.children(var) {
                if goals.contains(child) {
                    return true;
                }
                let (word, bit) = (&mut seen[usize::from(child) / 64], 1 << (child % 64));
                if *word & bit == 0 {
                    *word |= bit;
                    pending.push(child);
                }
            }
        }
        false
    }

    /// Parents before children. Variables on or below a cycle are missing.
    pub fn topological_order(&self) -> Vec<Var> {
        let mut waiting: Vec<usize> = self.parents.iter().map(VarSet::len).collect();
        let mut order: Vec<Var> =
            self.families().filter(|(_, parents)| parents.is_empty()).map(|(var, _)| var).collect();
        let mut next = 0;
        while let Some(&var) = order.get(next) {
            next += 1;
            for &child in self.children(var) {
                waiting[usize::from(child)] -= 1;
                if waiting[usize::from(child)] == 0 {
                    order.push(child);
                }
            }
        }
        order
    }
}
