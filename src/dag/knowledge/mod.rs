//! What the user knows of single arcs: forbidden, required, or with a prior probability.

mod file;

use super::{Dag, Var, VarSet};
use crate::error::{Error, Result, refuse};
use crate::table::Table;
use itertools::Itertools;
use ndarray::Array2;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Belief {
    Forbidden,
    Required,
    Probability(f64),
}

/// A belief about every arc from one of `from` to one of `to`.
#[derive(Clone, Debug)]
pub struct Statement {
    pub from: Vec<Var>,
    pub to: Vec<Var>,
    pub belief: Belief,
    pub line: u64,
}

#[derive(Debug)]
pub struct Knowledge {
    /// Indexed by child, then parent.
    forbidden: Array2<bool>,
    required: Dag,
    /// For each child, the parents with a probability, ascending, and their log odds.
    priced: Vec<Vec<(Var, f64)>>,
}

impl Statement {
    fn arcs(&self) -> impl Iterator<Item = (Var, Var)> {
        self.from.iter().copied().cartesian_product(self.to.iter().copied()).filter(|(from, to)| from != to)
    }

    fn names(&self, from: Var, to: Var) -> bool {
        self.from.contains(&from) && self.to.contains(&to)
    }
}

impl Knowledge {
    /// `left_out` are the columns that are no variables. A file may name them, but not require them.
    pub fn read(
        path: &Path,
        table: &Table,
        left_out: &[&str],
        max_parents: usize,
        max_cells: Option<u64>,
    ) -> Result<Self> {
        let statements = file::read(path, table, left_out)?;
        Self::new(&statements, table, max_parents, max_cells)
            .map_err(|cause| Error::Input(format!("{}: {cause}", path.display())))
    }

    pub fn new(statements: &[Statement], table: &Table, max_parents: usize, max_cells: Option<u64>) -> Result<Self> {
        let of_kind = |belief: Belief| statements.iter().filter(move |statement| statement.belief == belief);
        let lines = |belief: Belief, arcs: &[(Var, Var)]| {
            of_kind(belief)
                .filter(|statement| arcs.iter().any(|&(from, to)| statement.names(from, to)))
                .map(|statement| statement.line)
                .dedup()
                .join(", ")
        };
        let mut forbidden = Array2::from_elem((table.variables(), table.variables()), false);
        of_kind(Belief::Forbidden)
            .flat_map(Statement::arcs)
            .for_each(|(from, to)| forbidden[[to.into(), from.into()]] = true);

        let mut required = Dag::empty(table.variables());
        for (from, to) in of_kind(Belief::Required).flat_map(Statement::arcs) {
            if required.has_arc(from, to) {
                continue;
            }
            let (parents, names) = (required.parents(to).with(from), (table.name(from), table.name(to)));
            if forbidden[[to.into(), from.into()]] {
                let [required, forbidden] =
                    [Belief::Required, Belief::Forbidden].map(|belief| lines(belief, &[(from, to)]));
                refuse!(
                    "the arc from {:?} to {:?} is required on line {required} and forbidden on line {forbidden}. Remove one",
                    names.0,
                    names.1
                );
            }
            let into_child = || lines(Belief::Required, &parents.iter().map(|parent| (parent, to)).collect_vec());
            if parents.len() > max_parents {
                refuse!(
                    "line(s) {} require more parents of {:?} than the cap of {max_parents}. Remove some, or raise --max-parents",
                    into_child(),
                    names.1
                );
            }
            if parents.len() > 1 && max_cells.is_some_and(|cap| table.cells(&parents.with(to)) > cap) {
                refuse!(
                    "line(s) {} require a table for {:?} with more cells than the cap. Remove some, or raise --max-cells",
                    into_child(),
                    names.1
                );
            }
            required.set_parents(to, parents);
            let leads = |a: Var, b: Var| a == b || required.reaches(a, &VarSet::EMPTY.with(b));
            if leads(to, from) {
                let arcs = required.arcs().map(<(Var, Var)>::from);
                let on_cycle = arcs.filter(|&(parent, child)| leads(child, parent)).collect_vec();
                refuse!(
                    "the required arcs on line(s) {} form a cycle through {:?}. Remove or reverse one",
                    lines(Belief::Required, &on_cycle),
                    names.1
                );
            }
        }
        Ok(Self { forbidden, required, priced: prices(statements, table)? })
    }

    pub fn required(&self) -> &Dag {
        &self.required
    }

    /// Whether no graph may turn this arc round.
    pub fn fixes(&self, from: Var, to: Var) -> bool {
        self.required.has_arc(from, to) || self.forbidden[[from.into(), to.into()]]
    }

    /// Equal for files that say the same.
    pub fn fingerprint(&self) -> u64 {
        let mut hash = xxhash_rust::xxh3::Xxh3::new();
        hash.update(bytemuck::cast_slice(self.forbidden.as_slice().expect("the array is contiguous")));
        hash.update(
            &rmp_serde::to_vec(&(self.required.arcs().collect_vec(), &self.priced)).expect("they are plain data"),
        );
        hash.digest()
    }

    #[inline]
    pub fn permits(&self, child: Var, parents: &VarSet) -> bool {
        self.required.parents(child).is_subset_of(parents)
            && !parents.iter().any(|parent| self.forbidden[[child.into(), parent.into()]])
    }

    /// The parents of `child` that have a probability, ascending, with their log odds.
    #[inline]
    pub fn priced(&self, child: Var) -> &[(Var, f64)] {
        &self.priced[usize::from(child)]
    }
}

/// Where two statements price one arc, the one that names fewer arcs holds.
fn prices(statements: &[Statement], table: &Table) -> Result<Vec<Vec<(Var, f64)>>> {
    let breadth = |statement: &Statement| statement.from.len() * statement.to.len();
    let mut offers = vec![Vec::new(); table.variables()];
    for statement in statements.iter().sorted_by_key(|statement| breadth(statement)) {
        if let Belief::Probability(chance) = statement.belief {
            statement.arcs().for_each(|(from, to)| offers[usize::from(to)].push((from, chance, statement)));
        }
    }
    let settle = |(to, mut offers): (Var, Vec<(Var, f64, &Statement)>)| {
        offers.sort_by_key(|&(from, ..)| from);
        let price = |rivals: &[(Var, f64, &Statement)]| {
            let (from, chance, first) = rivals[0];
            if let Some((.., other)) = rivals
                .iter()
                .find(|(_, other_chance, other)| breadth(other) == breadth(first) && *other_chance != chance)
            {
                refuse!(
                    "lines {} and {} give the arc from {:?} to {:?} different probabilities. Remove one",
                    first.line,
                    other.line,
                    table.name(from),
                    table.name(to)
                );
            }
            Ok((from, libm::log(chance / (1.0 - chance))))
        };
        offers.chunk_by(|a, b| a.0 == b.0).map(price).collect()
    };
    (0..).zip(offers).map(settle).collect()
}
