//! Means, most of them probabilities, with standard errors, from batch means and from the populations' agreement.

use super::history::{Event, History};
use hashbrown::HashMap;

/// Populations disagree about an event when their variance is this many times what the batches
/// explain. With four populations, chance alone does that for about one event in a hundred.
const DISAGREEMENT: f64 = 4.0;

/// An error this small comes from rounding, and says nothing of how the chains mix.
const ROUNDING: f64 = 1e-7;

#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Estimate {
    pub event: Event,
    pub mean: f64,
    /// Of one draw.
    pub variance: f64,
    /// A standard error.
    pub error: f64,
    /// The lowest and the highest of the populations' own estimates.
    pub range: [f64; 2],
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Estimates {
    /// Sorted by event. Events that never held are left out.
    events: Vec<Estimate>,
    /// Of all populations together.
    pub draws: u64,
    pub populations: usize,
}

/// Sums of count² / draws at two scales, from which the variances follow.
#[derive(Default)]
struct Moments {
    count: i64,
    over_batches: f64,
    over_populations: f64,
    in_this_population: i64,
    seen_by: usize,
    extremes: Option<(i64, i64)>,
}

impl Estimates {
    pub fn new(history: &History) -> Self {
        Self::in_parts(history, 1.0)
    }

    /// For counts in which an event that surely holds adds `parts`.
    pub fn in_parts(history: &History, parts: f64) -> Self {
        let population_draws: u64 = history.populations[0].iter().map(|batch| batch.draws).sum();
        let mut moments = HashMap::<Event, Moments>::new();
        for batches in &history.populations {
            for batch in batches {
                for &(event, count) in &batch.counts {
                    let sums = moments.entry(event).or_default();
                    sums.in_this_population += count;
                    sums.over_batches += (count as f64).powi(2) / batch.draws as f64;
                }
            }
            for sums in moments.values_mut().filter(|sums| sums.in_this_population != 0) {
                let count = std::mem::take(&mut sums.in_this_population);
                sums.count += count;
                sums.over_populations += (count as f64).powi(2) / population_draws as f64;
                sums.seen_by += 1;
                sums.extremes =
                    Some(sums.extremes.map_or((count, count), |(low, high)| (low.min(count), high.max(count))));
            }
        }
        let populations = history.populations.len();
        let draws = population_draws * populations as u64;
        let estimate = |(event, sums): (Event, Moments)| {
            let mean = sums.count as f64 / draws as f64;
            let within = (sums.over_batches - sums.over_populations).max(0.0)
                / (populations * (history.len() - 1)).max(1) as f64;
            let between = (sums.over_populations - sums.count as f64 * mean).max(0.0) / (populations - 1) as f64;
            // Chains stuck in different modes each look converged; only `between` sees them.
            let variance = if between > DISAGREEMENT * within { between } else { within };
            let (low, high) = sums.extremes.unwrap_or_default();
            let range = if sums.seen_by < populations { [low.min(0), high.max(0)] } else { [low, high] }
                .map(|count| count as f64 / population_draws as f64 / parts);
            let (mean, error) = (mean / parts, (variance / draws as f64).sqrt() / parts);
            Estimate { event, mean, variance: mean * (1.0 - mean), error, range }
        };
        let mut events: Vec<Estimate> = moments.into_iter().map(estimate).collect();
        events.sort_unstable_by_key(|estimate| estimate.event);
        Self { events, draws, populations }
    }

    /// `events` are sorted.
    #[must_use]
    pub fn with_events(&self, events: Vec<Estimate>) -> Self {
        Self { events, ..*self }
    }

    /// Whether stored estimates can be worked with.
    pub(super) fn is_sound(&self) -> bool {
        self.iter().all(|estimate| estimate.error == 0.0 || (estimate.error.is_normal() && estimate.error > 0.0))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Estimate> {
        self.events.iter()
    }

    pub fn get(&self, event: Event) -> Option<&Estimate> {
        self.events.binary_search_by_key(&event, |estimate| estimate.event).ok().map(|found| &self.events[found])
    }

    pub fn mean(&self, event: Event) -> f64 {
        self.get(event).map_or(0.0, |estimate| estimate.mean)
    }

    pub fn largest_error(&self) -> f64 {
        self.iter().map(|estimate| estimate.error).fold(0.0, f64::max)
    }

    pub fn largest_spread(&self) -> f64 {
        self.iter().map(|estimate| estimate.range[1] - estimate.range[0]).fold(0.0, f64::max)
    }

    /// How many independent draws one population is worth, for the event that mixes worst.
    pub fn least_effective_size(&self) -> f64 {
        let uncertain = self.iter().filter(|estimate| estimate.error > ROUNDING);
        let sizes = uncertain.map(|estimate| estimate.variance / estimate.error.powi(2));
        sizes.fold(self.draws as f64, f64::min) / self.populations as f64
    }
}
