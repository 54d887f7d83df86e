//! Draws from, and scales, lists of weights.

/// An index drawn in proportion to `weights`, which add up to `total`.
#[inline]
pub fn draw_index(weights: &[f64], total: f64, rng: &mut impl rand::Rng) -> usize {
    let mut left = (f64::from(rng.next_u32()) + 0.5) / (1u64 << 32) as f64 * total;
    let passed = weights[..weights.len() - 1].iter().map(|weight| {
        left -= weight;
        usize::from(left >= 0.0)
    });
    passed.sum()
}

/// An index drawn by these log weights, which become weights relative to the largest. `None` if all are zero.
pub fn draw_by_logs(weights: &mut [f64], rng: &mut impl rand::Rng) -> Option<usize> {
    let top = Some(weights.iter().copied().fold(f64::NEG_INFINITY, f64::max)).filter(|top| top.is_finite())?;
    weights.iter_mut().for_each(|weight| *weight = (*weight - top).exp());
    Some(draw_index(weights, weights.iter().sum(), rng))
}

pub fn normalise(weights: &mut [f64]) {
    let scale = 1.0 / weights.iter().sum::<f64>();
    weights.iter_mut().for_each(|weight| *weight *= scale);
}

/// The position of the largest, and of several the first.
pub fn likeliest(weights: &[f64]) -> usize {
    (0..weights.len()).fold(0, |best, place| if weights[place] > weights[best] { place } else { best })
}
