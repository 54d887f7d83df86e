//! The experiment's figures. Lines are medians over the seeds, and bands their whole range.

use super::Contender;
use super::common::median;
use super::trial::{Moment, Trial};
use itertools::Itertools;
use plotters::coord::Shift;
use plotters::prelude::*;
use std::error::Error;
use std::ops::Range;

type Results<'a> = [(&'a Contender, Vec<Trial>)];
type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// A name, a place among the colours, and points of x with each seed's y.
type Line = (String, usize, Vec<(f64, Vec<f64>)>);

const COLOURS: [(u8, u8, u8); 7] =
    [(240, 120, 100), (190, 20, 40), (110, 170, 225), (20, 80, 160), (230, 160, 0), (0, 140, 90), (0, 0, 0)];

type Format = fn(&f64) -> String;

struct Axes<'a> {
    title: &'a str,
    x: (&'a str, Range<f64>, Format),
    y: (&'a str, Range<f64>, Format),
}

fn panel(area: &Area, Axes { title, x, y }: Axes, lines: Vec<Line>, level: Option<f64>) -> Result<(), Box<dyn Error>> {
    let mut chart = ChartBuilder::on(area)
        .caption(title, ("sans-serif", 19))
        .margin(14)
        .margin_right(26)
        .x_label_area_size(42)
        .y_label_area_size(70)
        .build_cartesian_2d(x.1.clone(), y.1.clone())?;
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(x.0).y_desc(y.0).x_label_formatter(&x.2).y_label_formatter(&y.2).x_labels(7).y_labels(7);
    mesh.max_light_lines(0).bold_line_style(BLACK.mix(0.08)).label_style(("sans-serif", 15)).draw()?;
    for (name, place, points) in lines {
        let colour = RGBColor(COLOURS[place].0, COLOURS[place].1, COLOURS[place].2);
        let points = points.into_iter().filter(|(_, ys)| ys.iter().any(|value| *value >= y.1.start)).collect_vec();
        let edge = |pick: fn(f64, f64) -> f64| {
            points.iter().map(move |(x, ys)| (*x, ys.iter().copied().reduce(pick).unwrap()))
        };
        chart
            .draw_series([Polygon::new(edge(f64::min).chain(edge(f64::max).rev()).collect_vec(), colour.mix(0.12))])?;
        let middle = points.iter().map(|(x, ys)| (*x, median(ys.clone()))).filter(|point| point.1 >= y.1.start);
        let series = chart.draw_series(LineSeries::new(middle, colour.stroke_width(2)))?;
        series.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2)));
    }
    if let Some(level) = level {
        let series = chart.draw_series(DashedLineSeries::new(
            [(x.1.start, level), (x.1.end, level)],
            6,
            4,
            BLACK.mix(0.6).into(),
        ))?;
        series.label("True network").legend(|(x, y)| PathElement::new([(x, y), (x + 20, y)], BLACK.mix(0.6)));
    }
    let mut legend = chart.configure_series_labels();
    Ok(legend
        .position(SeriesLabelPosition::LowerRight)
        .background_style(WHITE.mix(0.85))
        .label_font(("sans-serif", 15))
        .draw()?)
}

fn scores(results: &Results, places: &[usize], when: fn(&Moment) -> f64) -> Vec<Line> {
    let line = |&place: &usize| {
        let (contender, trials) = &results[place];
        let looks = (0..trials.iter().map(|trial| trial.moments.len()).min().unwrap())
            .filter(|look| *look < 40 || look % 5 == 4);
        let point = |look: usize| {
            let moments = || trials.iter().map(|trial| &trial.moments[look]);
            (median(moments().map(when).collect()), moments().map(|moment| moment.mean_score).collect())
        };
        (contender.name.into(), place, looks.map(point).collect())
    };
    places.iter().map(line).collect()
}

fn roc_curves(results: &Results, places: &[usize]) -> Vec<Line> {
    let line = |&place: &usize| {
        let curves = || results[place].1.iter().map(|trial| &trial.curves[0]);
        let recall_at = |rate: f64, curve: &hsmhs_gpu::internals::infer::Curve| {
            let points = curve.0.iter().map(|point| (curve.false_positive_rate(point), curve.recall(point)));
            let [a, b] = points.array_windows().find(|[_, b]| b.0 > rate).unwrap();
            a.1 + (b.1 - a.1) * (rate - a.0) / (b.0 - a.0)
        };
        let points = (0..=100)
            .map(|step| f64::from(step) / 500.0)
            .map(|rate| (rate, curves().map(|curve| recall_at(rate, curve)).collect()));
        (
            format!("{}: AUC {:.3}", results[place].0.name, median(curves().map(|curve| curve.roc_auc()).collect())),
            place,
            points.collect(),
        )
    };
    places.iter().map(line).collect()
}

pub fn draw(results: &Results, true_score: f64) -> Result<(), Box<dyn Error>> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/figures");
    let [by_iteration, roc, by_time] = ["score", "roc", "time"].map(|name| format!("{folder}/paper-{name}.svg"));
    let sheet = |path, width| {
        let area = SVGBackend::new(path, (width, 420)).into_drawing_area();
        area.fill(&WHITE).map(|()| area)
    };
    let (whole, fraction): (Format, Format) = (|value| format!("{value:.0}"), |value| format!("{value:.2}"));
    let score_axis = || ("Mean score of the members", true_score - 5000.0..true_score + 400.0, whole);
    let counts = [("An iteration moves one member", [0, 2, 4, 5]), ("An iteration moves every member", [1, 3, 4, 5])];
    let [left, right] = [sheet(&by_iteration, 1100)?, sheet(&roc, 1100)?].map(|area| area.split_evenly((1, 2)));
    for ((title, places), for_scores, for_roc) in itertools::izip!(counts, &left, &right) {
        let axes = Axes { title, x: ("Iteration", 0.0..results[0].0.iterations as f64, whole), y: score_axis() };
        panel(for_scores, axes, scores(results, &places, |moment| moment.iteration), Some(true_score))?;
        let axes = Axes {
            title,
            x: ("False positive rate of arcs", 0.0..0.2, fraction),
            y: ("True positive rate", 0.0..1.0, fraction),
        };
        panel(for_roc, axes, roc_curves(results, &places), None)?;
    }
    let axes = Axes {
        title: "On one thread",
        x: ("Seconds", -3.0..1.0, |power| format!("{}", 10f32.powf(*power as f32))),
        y: score_axis(),
    };
    let lines = scores(results, &[1, 3, 4, 5, 6], |moment| moment.seconds.log10());
    panel(&sheet(&by_time, 760)?, axes, lines, Some(true_score))
}
