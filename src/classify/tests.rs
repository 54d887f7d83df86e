use super::chains::Chains;
use super::likelihood::{CpuLikelihood, GpuLikelihood, Likelihood, Point, Rows, outputs};
use super::reference::Reference;
use super::{Settings, fit};
use crate::checkpoint::Checkpoint;
use crate::clock::Clock;
use crate::error::Result;
use crate::mcmc::{Driver, Ladder, Ranker, StopRule, Stream, draw_by_logs, stream};
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_distr::StandardNormal;
use statrs::distribution::{ChiSquared, ContinuousCDF};

fn normals(count: usize, rng: &mut Stream) -> Vec<f64> {
    (0..count).map(|_| rng.sample(StandardNormal)).collect()
}

/// Each class's score for one row, which starts with its 1.
fn scores(row: &[f64], coefficients: &[f64], classes: usize) -> Vec<f64> {
    let own = coefficients.chunks(row.len()).map(|own| own.iter().zip(row).map(|(a, b)| a * b).sum());
    (classes == 2).then_some(0.0).into_iter().chain(own).collect()
}

fn simulate(count: usize, terms: usize, classes: usize, truth: &[f64], rng: &mut Stream) -> Rows {
    let design = (0..terms).map(|_| normals(count, rng)).collect_vec();
    let label = |row: usize| {
        let row = [1.0].into_iter().chain(design.iter().map(|column| column[row])).collect_vec();
        draw_by_logs(&mut scores(&row, truth, classes), rng).unwrap() as u16
    };
    Rows::new(&design, &(0..count).map(label).collect_vec(), classes)
}

fn by_definition(rows: &Rows, coefficients: &DVector<f64>) -> f64 {
    let of_block = |(x, labels): (DMatrix<f64>, Vec<usize>)| {
        let of_row = |(row, label): (usize, usize)| {
            let scores = scores(x.row(row).transpose().as_slice(), coefficients.as_slice(), rows.classes);
            -scores.iter().map(|score| (score - scores[label]).exp()).sum::<f64>().ln()
        };
        labels.into_iter().enumerate().map(of_row).sum::<f64>()
    };
    (0..rows.blocks()).map(|block| of_block(rows.matrix(block))).sum()
}

#[test]
fn both_backends_match_the_definition_and_the_cpus_shards_give_the_same_bits() {
    let (gpu, rng) = (crate::gpu::for_test("the shader half of the likelihood test"), &mut stream(1, 0));
    for (count, terms, classes) in [(1, 1, 2), (700, 5, 2), (5000, 2, 3), (257, 70, 2), (600, 3, 60)] {
        let size = (terms + 1) * outputs(classes);
        let rows = simulate(count, terms, classes, &normals(size, rng), rng);
        let starts = [0.1, 1.0, 8.0].map(|spread| Point::at(DVector::from(normals(size, rng)) * spread));
        let evaluated = |likelihood: &mut dyn Likelihood| {
            let mut points = starts.clone();
            likelihood.evaluate(&mut points.each_mut()).unwrap();
            points
        };
        let mut found = vec![evaluated(&mut CpuLikelihood::new(&rows, Some(1)))];
        for (a, b) in found[0].iter().zip(evaluated(&mut CpuLikelihood::new(&rows, Some(3)))) {
            assert!(a.log_likelihood == b.log_likelihood && a.gradient == b.gradient);
        }
        if let Some(gpu) = &gpu {
            found.push(evaluated(&mut GpuLikelihood::new(gpu.clone(), &rows, None).unwrap()));
            found.push(evaluated(
                &mut GpuLikelihood::with_binding_words(gpu.clone(), &rows, Some(5), 512 * (terms + 2)).unwrap(),
            ));
        }
        for point in found.iter().flatten() {
            // f32 keeps seven digits of each row's score.
            let (truth, direction) =
                (by_definition(&rows, &point.coefficients), DVector::from(normals(size, rng)).normalize());
            assert!(
                (point.log_likelihood - truth).abs() < 2e-6 * (count as f64 + truth.abs()),
                "{} is not {truth}",
                point.log_likelihood
            );
            let slope = [1e-5, -1e-5]
                .map(|step| by_definition(&rows, &(&point.coefficients + &direction * step)) / (2.0 * step));
            assert!((point.gradient.dot(&direction) - slope[0] - slope[1]).abs() < 1e-5 * count as f64);
        }
    }
}

fn driver<'a>(precision: f64, sweeps: Option<u64>, clock: &'a Clock, checkpoint: &'a mut Checkpoint) -> Driver<'a> {
    Driver::quiet(StopRule { precision, sweeps }, clock, checkpoint)
}

#[test]
fn simulation_based_calibration_passes() {
    const TABLES: u64 = 400;
    for (terms, classes) in [(3, 2), (2, 3)] {
        let size = (terms + 1) * outputs(classes);
        // For each coefficient and for the log likelihood, the truth's rank among nine distant draws.
        let mut ranks = vec![[0.0; 10]; size + 1];
        for seed in 0..TABLES {
            let rng = &mut stream(seed, u64::MAX);
            let truth = normals(size, rng)
                .iter()
                .enumerate()
                .map(|(index, z)| z * if index % (terms + 1) == 0 { 5.0 } else { 2.5 })
                .collect_vec();
            let (rows, clock, mut checkpoint) =
                (simulate(25, terms, classes, &truth, rng), Clock::start(None), Checkpoint::default());
            let (settings, driver) =
                (Settings { seed, population: 2, replicates: 4 }, driver(0.05, None, &clock, &mut checkpoint));
            let draws = fit(&rows, &mut CpuLikelihood::new(&rows, None), &settings, driver).unwrap().draws.concat();
            let figures =
                |values: DVector<f64>| values.iter().copied().chain([by_definition(&rows, &values)]).collect_vec();
            let drawn = (0..9)
                .map(|place| figures(DVector::from_column_slice(&draws[place * draws.len() / 9]).cast()))
                .collect_vec();
            for (index, truth) in figures(truth.into()).into_iter().enumerate() {
                ranks[index][drawn.iter().filter(|draw| draw[index] < truth).count()] += 1.0;
            }
        }
        for counts in ranks {
            let (expected, null) = (TABLES as f64 / 10.0, ChiSquared::new(9.0).unwrap());
            assert!(
                null.sf(counts.iter().map(|count| (count - expected).powi(2) / expected).sum()) > 1e-4,
                "{counts:?}"
            );
        }
    }
}

/// Two normal peaks at ±5 with the weights 0.8 and 0.2, and a standard deviation of 0.4.
struct TwoModes;

impl Likelihood for TwoModes {
    fn evaluate(&mut self, points: &mut [&mut Point]) -> Result<()> {
        for point in points {
            let (x, precision) = (point.coefficients[0], 0.4f64.powi(-2));
            let (weight, centre): (f64, f64) = if x > 0.0 { (0.8, 5.0) } else { (0.2, -5.0) };
            (point.log_likelihood, point.gradient[0]) =
                (weight.ln() - precision * (x - centre).powi(2) / 2.0, -precision * (x - centre));
        }
        Ok(())
    }
}

#[test]
fn two_far_modes_get_their_weights_with_the_ladder_and_not_without() {
    let [with, without] = [8, 0].map(|heated| {
        let (clock, mut checkpoint, mut likelihood) = (Clock::start(None), Checkpoint::default(), TwoModes);
        let reference = Reference { centre: DVector::from(vec![-5.0]), scale: DMatrix::from_element(1, 1, 0.4) };
        let start = (reference, Ladder::reaching(0.003, 1, heated));
        let chains = Chains::start(&mut likelihood, DVector::from(vec![0.04]), &clock, start, (1, 4)).unwrap();
        let (chains, _) = driver(0.02, Some(100_000), &clock, &mut checkpoint).drive(|_| Ok(Some(chains))).unwrap();
        let share = |draws: &[Vec<f32>]| draws.iter().filter(|draw| draw[0] > 0.0).count() as f64 / draws.len() as f64;
        chains.state.populations.iter().map(|population| share(population.draws.get().items())).sum::<f64>() / 4.0
    });
    // Over 8,000 thinned draws are kept, which would give an error of 0.0045 if they were independent.
    assert!((with - 0.8).abs() < 0.025 && without < 0.1, "{with} and {without}");
}

/// No move can be accepted.
struct Frozen(bool);

impl Likelihood for Frozen {
    fn evaluate(&mut self, points: &mut [&mut Point]) -> Result<()> {
        let log_likelihood = if std::mem::replace(&mut self.0, true) { f64::NEG_INFINITY } else { 0.0 };
        points.iter_mut().for_each(|point| point.log_likelihood = log_likelihood);
        Ok(())
    }
}

#[test]
fn chains_that_never_move_are_unconverged() {
    let (clock, mut checkpoint, mut likelihood) = (Clock::start(None), Checkpoint::default(), Frozen(false));
    let start = (Reference { centre: DVector::zeros(1), scale: DMatrix::from_element(1, 1, 1e-9) }, Ladder::new(1, 0));
    let chains = Chains::start(&mut likelihood, DVector::from(vec![1.0]), &clock, start, (1, 4)).unwrap();
    assert!(!driver(0.5, Some(400), &clock, &mut checkpoint).drive(|_| Ok(Some(chains))).unwrap().1.converged);

    let mut chains = (0..4).map(|chain| normals(500, &mut stream(1, chain))).collect_vec();
    let r_hat = |chains: &[Vec<f64>]| {
        Ranker::new(4, 500).mixing(chains, &chains.concat().into_iter().sorted_by(f64::total_cmp).collect_vec()).r_hat
    };
    assert!(r_hat(&chains) < 1.01);
    chains[3].fill(0.0);
    assert!(r_hat(&chains).is_infinite());
}
