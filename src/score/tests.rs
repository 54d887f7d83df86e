use super::routed::RoutedScorer;
use super::*;
use crate::error::Error;
use crate::gpu::for_test;
use crate::table::{Table, Variable};
use fearless_simd::Level;
use itertools::Itertools;
use rand::RngExt;
use std::sync::Arc;
use std::time::Duration;

const BDEU: Statistic = Statistic::Likelihood { ess: 1.5 };

/// Columns for every path: constant, narrow, past one nibble, past the planes, and very wide.
const LEVELS: [usize; 24] = [2, 3, 1, 4, 2, 17, 5, 2, 65, 3, 66, 2, 300, 9, 4096, 2, 7, 16, 3, 2, 4000, 33, 2, 3];

fn random_fans(table: &Table, count: usize, seed: u64) -> Vec<Fan> {
    let mut rng = crate::mcmc::stream(seed, 0);
    let fan = |index: usize| {
        let members = rand::seq::index::sample(&mut rng, table.variables(), index % 7);
        let start = rng.random_range(table.vars());
        let end = if index.is_multiple_of(3) { start + 1 } else { rng.random_range(start..=table.variables() as Var) };
        Fan { rows: Rows::ALL, base: members.into_iter().map(|member| member as Var).collect(), extras: start..end }
    };
    (0..count).map(fan).collect()
}

/// T(S) by the definition, in floating point.
fn by_definition(table: &Table, statistic: Statistic, vars: &[Var]) -> f64 {
    let cells: f64 = vars.iter().map(|&var| table.levels(var) as f64).product();
    let counts = (0..table.rows()).map(|row| vars.iter().map(|&var| table.codes(var)[row]).collect_vec()).counts();
    let term = |count: usize| match statistic {
        Statistic::Likelihood { ess } => (0..count).map(|seen| (ess / cells + seen as f64).ln()).sum(),
        Statistic::Information => count as f64 * (count as f64).ln(),
    };
    if cells > MAX_CELLS as f64 { 0.0 } else { counts.into_values().map(term).sum() }
}

#[test]
fn the_cpu_matches_the_definition() {
    for rows in [1, 31, 33, 1100, 9000] {
        let table = Table::random(&LEVELS, rows, 0.6, 1);
        let fans = random_fans(&table, 40, rows as u64);
        let mut scorer = CpuScorer::new(Arc::clone(&table), None);
        for statistic in [BDEU, Statistic::Information] {
            let sets = fans
                .iter()
                .flat_map(|fan| fan.extras.clone().map(|extra| fan.base.iter().chain([extra]).collect_vec()));
            for (vars, score) in sets.zip_eq(scorer.score(statistic, &fans).unwrap()) {
                // Each occupied cell is rounded by at most half a unit.
                let tolerance = (rows + 1) as f64 * 0.5 / UNITS_PER_NAT;
                assert!(
                    (nats(score) - by_definition(&table, statistic, &vars)).abs() <= tolerance,
                    "{vars:?}, {rows} rows"
                );
            }
        }
    }
}

#[test]
fn repeated_rows_score_as_if_each_were_counted() {
    let mut rng = crate::mcmc::stream(1, 0);
    let picks = (0..20_011).map(|_| (rng.random::<f64>().powi(6) * 700.0) as usize).collect_vec();
    let mut variables = Variable::random(&LEVELS, 700, 0.6, 1);
    variables.iter_mut().for_each(|variable| variable.codes = picks.iter().map(|&row| variable.codes[row]).collect());
    let table = Arc::new(Table::new(variables.clone()));
    // A gap keeps a table from being collapsed, and its first guess counts as any other value.
    variables[0].gaps = vec![0];
    let fans = random_fans(&table, 200, 1);
    let expected = CpuScorer::new(Table::new(variables).into(), None).score(BDEU, &fans).unwrap();
    for shards in [1, 7] {
        let mut scorer = CpuScorer::new(Arc::clone(&table), Some(shards));
        assert!(scorer.counted_rows() < 3000);
        assert_eq!(scorer.score(BDEU, &fans).unwrap(), expected);
    }
}

#[test]
fn instruction_sets_and_shards_give_the_same_bits() {
    let table = Table::random(&LEVELS, 5003, 0.7, 2);
    let fans = random_fans(&table, 200, 3);
    let expected = CpuScorer::new(Arc::clone(&table), None).score(BDEU, &fans).unwrap();
    for (level, shards) in [(Level::baseline(), 1), (Level::new(), 7)] {
        let mut scorer = CpuScorer::new(Arc::clone(&table), Some(shards)).with_level(level);
        assert_eq!(scorer.score(BDEU, &fans).unwrap(), expected);
    }
}

#[test]
fn the_shaders_give_the_cpus_bits() {
    let Some(gpu) = for_test("the_shaders_give_the_cpus_bits") else { return };
    for (rows, fans) in [(1, 30), (13, 60), (2003, 120), (40_001, 30)] {
        let table = Table::random(&LEVELS, rows, 0.8, 4);
        let mut cpu = CpuScorer::new(Arc::clone(&table), None);
        for shards in [None, Some(1), Some(7)] {
            let mut shaders = GpuScorer::new(gpu.clone(), Arc::clone(&table), shards).unwrap();
            for (seed, statistic) in [(1, BDEU), (2, BDEU), (3, Statistic::Information)] {
                let fans = random_fans(&table, fans, seed);
                assert_eq!(
                    shaders.score(statistic, &fans).unwrap(),
                    cpu.score(statistic, &fans).unwrap(),
                    "{rows} rows, {shards:?} shards"
                );
            }
        }
    }
}

#[test]
fn left_out_rows_and_completions_score_as_the_table_that_they_stand_for() {
    let (mut variables, other) = (Variable::random(&LEVELS, 1003, 0.7, 1), Variable::random(&LEVELS, 1003, 0.7, 2));
    let is_kept = |row: &usize| row % 3 != 1 && !(64..200).contains(row);
    variables[4].set_by_hand = (0..1003).filter(|row| !is_kept(row)).map(|row| row as u32).collect();
    variables.iter_mut().step_by(2).for_each(|variable| variable.gaps = (0..1003).collect());
    let table = Arc::new(Table::new(variables));
    let mut completions = vec![table.values().clone(); 2];
    table
        .with_gaps()
        .iter()
        .for_each(|&var| completions[1].codes_mut(var).copy_from_slice(&other[usize::from(var)].codes));

    let mut scorers = vec![host_scorer(Arc::clone(&table), Some(3))];
    if let Some(gpu) = for_test("the shader half of left_out_rows_and_completions") {
        scorers.push(Box::new(GpuScorer::new(gpu.clone(), Arc::clone(&table), None).unwrap()));
        scorers.push(Box::new(GpuScorer::with_binding_words(gpu, Arc::clone(&table), Some(2), 3000).unwrap()));
    }
    for (of_child, completion) in [(Some(4), None), (None, Some(1)), (Some(4), Some(1))] {
        let rows = Rows { of_child, completion };
        let plain = |var: Var| {
            let codes = rows.cells(&table, &completions).codes(var);
            let codes = (0..1003).filter(|row| of_child.is_none() || is_kept(row)).map(|row| codes[row]).collect();
            Variable { levels: table.levels(var), codes, ..Variable::default() }
        };
        let fans = random_fans(&table, 60, 3);
        let expected =
            CpuScorer::new(Table::new(table.vars().map(plain).collect()).into(), None).score(BDEU, &fans).unwrap();
        let fans = fans.into_iter().map(|fan| Fan { rows, ..fan }).collect_vec();
        for scorer in &mut scorers {
            scorer.set_completions(&completions);
            assert_eq!(scorer.score(BDEU, &fans).unwrap(), expected, "{rows:?}");
        }
    }
}

#[test]
fn bge_on_some_rows_is_bge_on_a_table_of_those_rows() {
    let mut variables = Variable::random_reals(4, 50, 0.8, 1);
    let rest = variables.iter().map(|variable| Variable { reals: variable.reals[20..].into(), ..variable.clone() });
    let mut on_rest = host_scorer(Table::new(rest.collect()).into(), None);
    variables[1].set_by_hand = (0..20).collect();
    let fan = Fan { rows: Rows::ALL, base: [2, 3].into_iter().collect(), extras: 0..2 };
    let masked = Fan { rows: Rows { of_child: Some(1), completion: None }, ..fan.clone() };
    let found = host_scorer(Table::new(variables).into(), None).score(BDEU, &[masked]).unwrap();
    assert!(
        found
            .iter()
            .zip_eq(on_rest.score(BDEU, &[fan]).unwrap())
            .all(|(found, expected)| (found - expected).abs() <= 1)
    );
}

#[test]
fn data_larger_than_a_binding_goes_in_pieces() {
    let Some(gpu) = for_test("data_larger_than_a_binding_goes_in_pieces") else { return };
    let table = Table::random(&LEVELS, 10_001, 0.8, 5);
    let fans = random_fans(&table, 60, 6);
    let mut shaders = GpuScorer::with_binding_words(gpu, Arc::clone(&table), None, 10_000).unwrap();
    assert_eq!(shaders.score(BDEU, &fans).unwrap(), CpuScorer::new(table, None).score(BDEU, &fans).unwrap());
}

#[test]
fn a_batch_wider_than_the_grid_goes_in_several_dispatches() {
    let Some(gpu) = for_test("a_batch_wider_than_the_grid_goes_in_several_dispatches") else { return };
    let table = Table::random(&[2; 370], 40, 0.5, 7);
    let fans = table
        .vars()
        .map(|var| Fan { rows: Rows::ALL, base: VarSet::EMPTY.with(var), extras: table.vars() })
        .collect_vec();
    let mut shaders = GpuScorer::new(gpu, Arc::clone(&table), None).unwrap();
    assert_eq!(shaders.score(BDEU, &fans).unwrap(), CpuScorer::new(table, None).score(BDEU, &fans).unwrap());
    assert_eq!(shaders.usage().gpu_dispatches, 3);
}

#[test]
fn a_lost_device_or_a_failed_allocation_moves_the_work_to_the_cpu() {
    let lose = |gpu: &crate::gpu::Gpu| gpu.device.destroy();
    let exhaust = |gpu: &crate::gpu::Gpu| {
        crate::gpu::GrowingBuffer::new(gpu, wgpu::BufferUsages::STORAGE).reserve(gpu, 1 << 40);
    };
    for fault in [lose, exhaust] {
        let Some(gpu) = for_test("a_lost_device_or_a_failed_allocation_moves_the_work_to_the_cpu") else { return };
        let table = Table::random(&LEVELS, 500, 0.5, 8);
        let fans = random_fans(&table, 20, 9);
        let mut scorer =
            RoutedScorer::gpu_first(host_scorer(Arc::clone(&table), None), GpuScorer::new(gpu.clone(), table, None));
        let before = scorer.score(BDEU, &fans).unwrap();
        assert_eq!((scorer.usage().cpu_sets, scorer.usage().gpu_failure), (0, None));
        fault(&gpu);
        assert_eq!(scorer.score(BDEU, &fans).unwrap(), before);
        let usage = scorer.usage();
        assert!(usage.gpu_failure.is_some() && usage.cpu_sets == usage.gpu_sets, "{usage:?}");
    }
}

/// Takes a fixed time for each batch and for each set.
struct Timed {
    latency: Duration,
    per_set: Duration,
    sets: u64,
}

impl Scorer for Timed {
    fn score(&mut self, _: Statistic, fans: &[Fan]) -> std::result::Result<Vec<Score>, Error> {
        std::thread::sleep(self.latency + self.per_set * set_count(fans) as u32);
        self.sets += set_count(fans) as u64;
        Ok(vec![0; set_count(fans)])
    }

    fn set_completions(&mut self, _: &[Cells]) {}

    fn usage(&self) -> Usage {
        Usage { cpu_sets: self.sets, gpu_sets: self.sets, ..Usage::default() }
    }
}

#[test]
fn auto_opens_the_gpu_for_a_long_job_and_gives_it_the_large_batches() {
    let cpu = Timed { latency: Duration::ZERO, per_set: Duration::from_micros(300), sets: 0 };
    let mut scorer = RoutedScorer::faster(Box::new(cpu), || {
        Some(Box::new(Timed { latency: Duration::from_millis(20), per_set: Duration::ZERO, sets: 0 }))
    });
    let mut gpu_sets_in = |batches: u64, sets: Var| {
        let before = scorer.usage().gpu_sets;
        (0..batches)
            .for_each(|_| drop(scorer.score(BDEU, &[Fan { rows: Rows::ALL, base: VarSet::EMPTY, extras: 0..sets }])));
        (scorer.usage().gpu_sets - before) / u64::from(sets)
    };
    assert_eq!(gpu_sets_in(2, 1000), 0);
    assert!(gpu_sets_in(12, 1000) >= 8);
    assert!(gpu_sets_in(30, 1) <= 8);
}

#[test]
fn every_shader_translates_to_spirv_msl_and_hlsl() {
    use naga::back::{hlsl, msl, spv};
    let shaders =
        [(gpu::COUNT_SHADER, "count"), (gpu::SCORE_SHADER, "score"), (crate::classify::likelihood::SHADER, "logistic")];
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/shaders");
    for file in std::fs::read_dir(folder).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        assert!(shaders.iter().any(|(source, _)| source.contains(&text)), "a shader is not checked");
    }
    for (source, entry_point) in shaders {
        let module = naga::front::wgsl::parse_str(source).unwrap();
        let mut validator =
            naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::empty());
        let info = validator.validate(&module).unwrap();

        assert_eq!(spv::write_vec(&module, &info, &spv::Options::default(), None).unwrap()[0], 0x0723_0203);
        let options = msl::Options { lang_version: (2, 0), ..Default::default() };
        let (_, translation) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(translation.entry_point_names[0].as_ref().unwrap().starts_with(entry_point));
        let mut text = String::new();
        let reflection =
            hlsl::Writer::new(&mut text, &Default::default(), &Default::default()).write(&module, &info, None).unwrap();
        assert!(reflection.entry_point_names[0].as_ref().unwrap().starts_with(entry_point));
    }
}
