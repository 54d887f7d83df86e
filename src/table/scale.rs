//! Converts between a continuous column's own unit and the model's.

/// A normal-score scale keeps about this many points of its curve.
const KNOTS: usize = 40;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub enum Scale {
    Linear {
        mean: f64,
        sd: f64,
    },
    /// Straight between these points, and level beyond them.
    NormalScores {
        values: Vec<f64>,
        scores: Vec<f64>,
    },
}

fn interpolate(from: &[f64], to: &[f64], value: f64) -> f64 {
    match from.partition_point(|&knot| knot < value) {
        _ if value.is_nan() => value,
        0 => to[0],
        above if above == from.len() => to[above - 1],
        above => {
            to[above - 1] + (to[above] - to[above - 1]) * (value - from[above - 1]) / (from[above] - from[above - 1])
        }
    }
}

impl Scale {
    /// From `count` ascending points, each a value and its score.
    pub(super) fn through(points: impl Iterator<Item = (f64, f64)>, count: usize) -> Self {
        let mut last = f64::MIN;
        let is_knot = |&(position, (_, score)): &(usize, (f64, f64))| {
            let is_knot = count <= KNOTS || position + 1 == count || score >= last + 6.0 / KNOTS as f64;
            last = if is_knot { score } else { last };
            is_knot
        };
        let (values, scores) = points.enumerate().filter(is_knot).map(|(_, point)| point).unzip();
        Self::NormalScores { values, scores }
    }

    pub fn is_sound(&self) -> bool {
        match self {
            Self::Linear { sd, .. } => *sd > 0.0,
            Self::NormalScores { values, scores } => !values.is_empty() && values.len() == scores.len(),
        }
    }

    pub fn to_model(&self, value: f64) -> f64 {
        match self {
            Self::Linear { mean, sd } => (value - mean) / sd,
            Self::NormalScores { values, scores } => interpolate(values, scores, value),
        }
    }

    pub fn to_user(&self, score: f64) -> f64 {
        match self {
            Self::Linear { mean, sd } => mean + sd * score,
            Self::NormalScores { values, scores } => interpolate(scores, values, score),
        }
    }

    /// What one of the model's units is in the column's own. Normal scores have no such figure, and stay.
    pub fn unit(&self) -> f64 {
        match self {
            Self::Linear { sd, .. } => *sd,
            Self::NormalScores { .. } => 1.0,
        }
    }
}
