//! Measures the GPU against the CPU on rows drawn from ALARM, within a fixed time.

use crate::checkpoint::Checkpoint;
use crate::classify::likelihood::{self, Point};
use crate::clock::Clock;
use crate::dag::{Network, Node, Var};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::mcmc::{Driver, StopRule, stream};
use crate::score::{CpuScorer, Fan, GpuScorer, Rows, Score, Scorer, Statistic, set_count};
use crate::structure::{self, Method, Model, Settings};
use crate::table::{Code, Table, Variable};
use nalgebra::DVector;
use rayon::ThreadPool;
use serde::Serialize;
use std::sync::Arc;
use std::time::{Duration, Instant};

const ALARM: &str = include_str!("../data/alarm.bif");

/// Fans, and whether each takes every variable or just one: the cache misses of a quiet step and
/// of a busy one, and the building of tables.
const BATCHES: [(usize, bool); 4] = [(16, false), (1024, false), (28, true), (1024, true)];

/// A batch is repeated for this long, and skipped if it would take much longer.
const SECONDS_PER_RATE: f64 = 0.1;
const MOST_SECONDS_PER_BATCH: f64 = 2.0;

/// A whole run is given up after this long, and then not tried on more rows.
pub const MOST_SECONDS_PER_RUN: u64 = 12;

/// One figure for each side. `None` stands for no adapter, or too slow to measure here.
#[derive(Clone, Copy, Serialize)]
pub struct Figures {
    pub gpu: Option<f64>,
    pub all_cores: Option<f64>,
    pub one_core: Option<f64>,
}

impl From<[Option<f64>; 3]> for Figures {
    fn from([gpu, all_cores, one_core]: [Option<f64>; 3]) -> Self {
        Self { gpu, all_cores, one_core }
    }
}

#[derive(Serialize)]
pub struct ScoringRate {
    pub rows: usize,
    pub sets: usize,
    /// Whether the sets come in fans that share all but one variable.
    pub fans: bool,
    #[serde(flatten)]
    pub sets_per_second: Figures,
}

#[derive(Serialize)]
pub struct RunTime {
    pub rows: usize,
    #[serde(flatten)]
    pub seconds: Figures,
}

#[derive(Serialize)]
pub struct GradientRate {
    pub rows: usize,
    #[serde(flatten)]
    pub gradients_per_second: Figures,
}

struct Side {
    threads: ThreadPool,
    gpu: Option<Gpu>,
    gave_up_on_runs: bool,
}

impl Side {
    fn scorer(&self, table: &Arc<Table>) -> Result<Box<dyn Scorer>> {
        Ok(match &self.gpu {
            Some(gpu) => Box::new(GpuScorer::new(gpu.clone(), Arc::clone(table), None)?),
            None => Box::new(CpuScorer::new(Arc::clone(table), None)),
        })
    }
}

pub struct Bench {
    /// The GPU, all cores and one core.
    sides: [Option<Side>; 3],
    table: Vec<Variable>,
}

fn agree<T: PartialEq>(first: &mut Option<T>, next: T, what: &str) -> Result<()> {
    match first {
        Some(first) if *first != next => {
            Err(Error::Device(format!("its {what} differ from the CPU's. Use --backend cpu, and report this adapter")))
        }
        _ => {
            *first = Some(next);
            Ok(())
        }
    }
}

impl Bench {
    pub fn new(gpu: Option<Gpu>, most_rows: usize) -> Result<Self> {
        let side = |threads: usize, gpu: Option<Gpu>| {
            let threads =
                rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("a few threads can be started");
            Side { threads, gpu, gave_up_on_runs: false }
        };
        let network = Network::parse(ALARM)?;
        let variable = |(node, codes): (&Node, Vec<u32>)| Variable {
            name: node.name.clone(),
            levels: node.levels.len(),
            codes: codes.into_iter().map(|code| code as Code).collect(),
            ..Variable::default()
        };
        let table = network.nodes.iter().zip(network.draw(most_rows, &mut stream(1, 0))).map(variable).collect();
        Ok(Self { sides: [gpu.map(|gpu| side(0, Some(gpu))), Some(side(0, None)), Some(side(1, None))], table })
    }

    pub fn first_rows(&self, rows: usize) -> Arc<Table> {
        let head = |whole: &Variable| Variable {
            name: whole.name.clone(),
            levels: whole.levels,
            codes: whole.codes[..rows].into(),
            ..Variable::default()
        };
        Table::new(self.table.iter().map(head).collect()).into()
    }

    /// Fails if the sides give different scores.
    pub fn scoring_rates(&self, table: &Arc<Table>) -> Result<Vec<ScoringRate>> {
        let batches = BATCHES.map(|(count, wide)| random_fans(table, count, wide));
        let mut rates = [[None; 3]; BATCHES.len()];
        let mut expected: [Option<Vec<Score>>; BATCHES.len() + 1] = Default::default();
        for (column, side) in self.sides.iter().enumerate().filter_map(|(column, side)| Some((column, side.as_ref()?)))
        {
            side.threads.install(|| {
                let mut scorer = side.scorer(table)?;
                let mut time = |fans: &[Fan]| {
                    let start = Instant::now();
                    scorer
                        .score(Statistic::Likelihood { ess: 1.0 }, fans)
                        .map(|scores| (scores, start.elapsed().as_secs_f64()))
                };
                // Even the slowest side is checked on these.
                agree(&mut expected[BATCHES.len()], time(&batches[0][..2])?.0, "scores")?;
                for (index, fans) in batches.iter().enumerate() {
                    let probe = &fans[..(fans.len() / 64).max(1)];
                    if time(probe)?.1 * (fans.len() / probe.len()) as f64 > MOST_SECONDS_PER_BATCH {
                        continue;
                    }
                    let (scores, mut fastest) = time(fans)?;
                    agree(&mut expected[index], scores, "scores")?;
                    for _ in 0..(SECONDS_PER_RATE / fastest) as usize {
                        fastest = fastest.min(time(fans)?.1);
                    }
                    rates[index][column] = Some(set_count(fans) as f64 / fastest);
                }
                Ok::<_, Error>(())
            })?;
        }
        let row = |index: usize| ScoringRate {
            rows: table.rows(),
            sets: set_count(&batches[index]),
            fans: BATCHES[index].1,
            sets_per_second: rates[index].into(),
        };
        Ok((0..BATCHES.len()).map(row).collect())
    }

    /// Of the classifier, for eight chains, with the first variable as the class and the others' codes
    /// as numbers. Fails if the sides differ by more than rounding.
    pub fn gradient_rate(&self, table: &Table) -> Result<GradientRate> {
        let design: Vec<Vec<f64>> =
            table.vars().skip(1).map(|var| table.codes(var).iter().copied().map(f64::from).collect()).collect();
        let rows = likelihood::Rows::new(&design, table.codes(0), table.levels(0));
        let (mut rates, mut expected) = ([None; 3], None);
        for (side, rate) in self.sides.iter().zip(&mut rates).filter_map(|(side, rate)| Some((side.as_ref()?, rate))) {
            let mut points: [Point; 8] =
                std::array::from_fn(|chain| Point::at(DVector::from_element(rows.size(), 0.01 * chain as f64)));
            let fastest = side.threads.install(|| {
                let mut likelihood = likelihood::on(side.gpu.clone(), &rows, None)?;
                let mut time = || {
                    let start = Instant::now();
                    likelihood.evaluate(&mut points.each_mut()).map(|()| start.elapsed().as_secs_f64())
                };
                let first = time()?;
                (0..=(SECONDS_PER_RATE / first) as usize)
                    .try_fold(first, |fastest, _| time().map(|seconds| fastest.min(seconds)))
            })?;
            let found = points[7].gradient.push(points[7].log_likelihood);
            let first = expected.get_or_insert_with(|| found.clone());
            agree(&mut Some(true), (&found - &*first).norm() <= 1e-5 * first.norm(), "gradients")?;
            *rate = Some(points.len() as f64 / fastest);
        }
        Ok(GradientRate { rows: table.rows(), gradients_per_second: rates.into() })
    }

    /// The time to converge with the default settings. Fails if the sides give different edges.
    pub fn run_time(&mut self, table: &Arc<Table>) -> Result<RunTime> {
        let settings = Settings::new(Model::for_rows(table.rows()), Method::Mc3, 1);
        let rule = StopRule { precision: StopRule::DEFAULT_PRECISION, sweeps: None };
        let (mut seconds, mut expected) = ([None; 3], None);
        for (side, seconds) in self.sides.iter_mut().zip(&mut seconds) {
            let Some(side) = side.as_mut().filter(|side| !side.gave_up_on_runs) else { continue };
            let clock = &Clock::start(Some(Duration::from_secs(MOST_SECONDS_PER_RUN)));
            let run = || {
                let mut checkpoint = Checkpoint::default();
                let driver = Driver::quiet(rule, clock, &mut checkpoint);
                match structure::sample(Arc::clone(table), &settings, &mut *side.scorer(table)?, driver) {
                    Err(Error::Cut(_)) => Ok(None),
                    other => other.map(Some),
                }
            };
            match side.threads.install(run)?.filter(|posterior| posterior.converged) {
                Some(posterior) => {
                    *seconds = Some(clock.seconds());
                    agree(&mut expected, posterior.edges, "edge probabilities")?;
                }
                None => side.gave_up_on_runs = true,
            }
        }
        Ok(RunTime { rows: table.rows(), seconds: seconds.into() })
    }
}

/// Sets of four variables.
pub fn random_fans(table: &Table, count: usize, wide: bool) -> Vec<Fan> {
    let mut rng = stream(2, 0);
    let fan = |_| {
        let members: Vec<Var> =
            rand::seq::index::sample(&mut rng, table.variables(), 4).into_iter().map(|member| member as Var).collect();
        Fan {
            rows: Rows::ALL,
            base: members[1..].iter().copied().collect(),
            extras: if wide { table.vars() } else { members[0]..members[0] + 1 },
        }
    };
    (0..count).map(fan).collect()
}
