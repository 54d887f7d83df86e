//! The scoring kernels and the moves, each alone, on ALARM.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use hsmhs_gpu::internals::bench::{Bench, random_fans};
use hsmhs_gpu::internals::clock::Clock;
use hsmhs_gpu::internals::mcmc::{Ladder, Sampler};
use hsmhs_gpu::internals::score::{CpuScorer, GpuScorer, Scorer, Statistic, set_count};
use hsmhs_gpu::internals::structure::{Method, Mix, Model, Move, NetworkSampler, Settings, Target, Work};
use std::sync::Arc;

fn scoring(criterion: &mut Criterion) {
    let data = Bench::new(None, 200_000).unwrap();
    let gpu = hsmhs_gpu::internals::gpu::adapters().first().map(|adapter| adapter.open().unwrap());
    let mut group = criterion.benchmark_group("scoring");
    group.sample_size(10);
    for table in [2000, 200_000].map(|rows| data.first_rows(rows)) {
        let mut scorers: Vec<(String, Box<dyn Scorer>)> =
            vec![("cpu".into(), Box::new(CpuScorer::new(Arc::clone(&table), None)))];
        if let Some(gpu) = &gpu {
            scorers.push((gpu.name.clone(), Box::new(GpuScorer::new(gpu.clone(), Arc::clone(&table), None).unwrap())));
        }
        for (name, scorer) in &mut scorers {
            for (shape, fans) in
                [("singly", random_fans(&table, 256, false)), ("in fans", random_fans(&table, 32, true))]
            {
                group.throughput(Throughput::Elements(set_count(&fans) as u64));
                group.bench_function(format!("{name}/{} rows/{shape}", table.rows()), |bencher| {
                    bencher.iter(|| scorer.score(Statistic::Likelihood { ess: 1.0 }, &fans).unwrap());
                });
            }
        }
    }
}

/// One sweep of 32 chains.
fn moves(criterion: &mut Criterion) {
    let table = Bench::new(None, 2000).unwrap().first_rows(2000);
    let target = Target::new(Arc::clone(&table), &Model::for_rows(table.rows()));
    // A table without gaps has nothing to refill.
    for kind in Move::ALL.into_iter().filter(|&kind| kind != Move::Refill) {
        let work = Work {
            scorer: &mut CpuScorer::new(Arc::clone(&table), None),
            clock: &Clock::start(None),
            progress: &|_| {},
        };
        let mut sampler = NetworkSampler::new(
            &target,
            work,
            &Settings::new(Model::for_rows(table.rows()), Method::Mc3, 1),
            Ladder::new(8, 0),
            Mix::mostly(kind, table.variables()),
        )
        .unwrap();
        criterion.bench_function(&format!("moves/{kind:?}"), |bencher| bencher.iter(|| sampler.sweep(1).unwrap()));
    }
}

criterion_group!(benches, scoring, moves);
criterion_main!(benches);
