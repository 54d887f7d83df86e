//! Paths, blankets and compelled arcs against enumeration.

use super::enumerate::{Enumeration, all_dags, pairs};
use super::harness::{assert_exact, in_errors};
use super::{believing, posterior};
use crate::dag::{Belief, Dag, Var, VarSet, compelled_parents};
use crate::structure::{Method, Relation};
use crate::table::{Table, Variable};
use itertools::Itertools;
use std::sync::Arc;

/// Equal for equivalent graphs: the skeleton and the colliders that are left once `cut` has lost its parents.
fn pattern(dag: &Dag, cut: &[Var]) -> Vec<[Var; 3]> {
    let arcs = dag.arcs().filter(|[_, to]| !cut.contains(to)).collect_vec();
    let is_linked = |a: Var, b: Var| arcs.contains(&[a, b]) || arcs.contains(&[b, a]);
    let colliders = arcs.iter().array_combinations().filter(|[a, b]| a[1] == b[1] && !is_linked(a[0], b[0]));
    let colliders = colliders.map(|[a, b]| [a[0].min(b[0]), a[1], a[0].max(b[0])]);
    arcs.iter().map(|&[a, b]| [a.min(b), Var::MAX, a.max(b)]).chain(colliders).sorted().collect()
}

/// For each graph, the arcs that all the allowed graphs of its class share, by the definition.
fn shared_arcs(dags: &[Dag], experiments: &[&[Var]], is_allowed: impl Fn(&Dag) -> bool) -> Vec<Vec<[Var; 2]>> {
    let classes = dags.iter().map(|dag| experiments.iter().map(|cut| pattern(dag, cut)).collect_vec()).collect_vec();
    let members = classes.iter().zip(dags).filter(|(_, dag)| is_allowed(dag)).into_group_map();
    let shared = |(dag, class): (&Dag, _)| {
        dag.arcs()
            .filter(|&[from, to]| members.get(class).is_some_and(|all| all.iter().all(|other| other.has_arc(from, to))))
            .collect()
    };
    dags.iter().zip(&classes).map(shared).collect()
}

#[test]
fn meeks_rules_find_just_the_arcs_that_a_class_shares() {
    let dags = all_dags(5).collect_vec();
    let check = |experiments: &[&[Var]], forbidden: &[[Var; 2]]| {
        let is_allowed = |dag: &Dag| forbidden.iter().all(|&[from, to]| !dag.has_arc(from, to));
        let is_fixed = |from: Var, to: Var| {
            forbidden.contains(&[to, from]) || experiments.iter().any(|cut| cut.contains(&from) != cut.contains(&to))
        };
        for (dag, expected) in
            dags.iter().zip(shared_arcs(&dags, experiments, is_allowed)).filter(|(dag, _)| is_allowed(dag))
        {
            let compelled = compelled_parents(dag, is_fixed);
            assert_eq!(
                dag.arcs().filter(|&[from, to]| compelled[usize::from(to)].contains(from)).collect_vec(),
                expected
            );
        }
    };
    check(&[&[]], &[]);
    check(&[&[], &[0, 1]], &[]);
    check(&[&[]], &[[0, 1], [1, 2], [4, 3]]);
    check(&[&[], &[2]], &[[0, 1], [3, 1]]);
}

#[test]
fn ancestors_blankets_and_compelled_arcs_match_enumeration() {
    for (has_extras, method) in [false, true].into_iter().cartesian_product([Method::Mc3, Method::Exact]) {
        let mut variables = Variable::random(&[2, 3, 2, 2, 2], 60, 0.55, 3);
        variables[1].set_by_hand = (0..if has_extras { 12 } else { 0 }).collect();
        let table = Arc::new(Table::new(variables));
        let model = believing(&table, if has_extras { &[(&[4], &[3], Belief::Forbidden)] } else { &[] });
        let (all, found) = (Enumeration::new(&table, &model), posterior(&table, &model, method));
        let experiments: &[&[Var]] = if has_extras { &[&[], &[1]] } else { &[&[]] };
        let shared = shared_arcs(&all.dags, experiments, |dag| !has_extras || !dag.has_arc(4, 3));
        let check = |list: &[Relation], holds: &dyn Fn(usize, &Dag, Var, Var) -> bool| {
            assert_exact(pairs(5).map(|(a, b)| {
                let relation = list.iter().find(|relation| (relation.from, relation.to) == (a, b));
                let (estimate, error) = relation.map_or((0.0, 0.0), |relation| (relation.probability, relation.error));
                assert!(error < 0.012);
                in_errors(estimate, error, 3000, all.mean(|index, dag| holds(index, dag, a, b).into()))
            }));
        };
        check(&found.relations.ancestors, &|_, dag, a, b| dag.reaches(a, &VarSet::EMPTY.with(b)));
        check(&found.relations.blankets, &|_, dag, a, b| {
            dag.are_adjacent(a, b) || dag.children(a).iter().any(|&child| dag.has_arc(b, child))
        });
        check(&found.relations.compelled, &|index, _, a, b| shared[index].contains(&[a, b]));
        assert_eq!(found.consensus.topological_order().len(), 5);
    }
}
