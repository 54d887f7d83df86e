//! One step's cache misses, from all the chains, go out together.

use super::{MODEL, with_sampler};
use crate::mcmc::{Ladder, Sampler};
use crate::score::GpuScorer;
use crate::structure::mix::Mix;
use crate::structure::target::Target;
use crate::table::Table;
use std::sync::Arc;

#[test]
fn the_misses_of_all_chains_in_one_step_make_one_dispatch() {
    let Some(gpu) = crate::gpu::for_test("the_misses_of_all_chains_in_one_step_make_one_dispatch") else { return };
    let table = Table::random(&[3; 40], 300, 0.5, 1);
    let (target, mix) = (Target::new(Arc::clone(&table), &MODEL), Mix::for_variables(40));
    // A node's proposal needs at most four sets.
    let most_from_one_chain = 4 * mix.local_nodes as u64;
    with_sampler(&target, &mut GpuScorer::new(gpu, table, None).unwrap(), Ladder::new(4, 4), mix, |sampler| {
        for _ in 0..3 {
            let before = sampler.work.scorer.usage();
            sampler.sweep(1).unwrap();
            let after = sampler.work.scorer.usage();
            assert_eq!(after.gpu_dispatches - before.gpu_dispatches, 1);
            assert!(after.gpu_sets - before.gpu_sets > most_from_one_chain);
        }
    });
}
