//! MC3: the chain on rung r targets prior · likelihood^β(r), and neighbours exchange rungs.

use super::{Rate, Stream, accept};

/// The usual lowest β, and the share of swaps that the spacing aims for above it.
const HOTTEST: f64 = 0.5;
const SWAP_RATE: f64 = 0.35;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Ladder {
    /// β for each rung, from 1 downwards.
    heats: Vec<f64>,
    /// The rungs at β = 1, which alone are counted.
    cold: usize,
    /// ln β falls by this much from one heated rung to the next.
    spacing: f64,
    /// The lowest β.
    hottest: f64,
}

impl Ladder {
    pub fn new(cold: usize, heated: usize) -> Self {
        Self::reaching(HOTTEST, cold, heated)
    }

    pub fn reaching(hottest: f64, cold: usize, heated: usize) -> Self {
        Self::spaced(hottest, cold, heated, f64::INFINITY)
    }

    fn spaced(hottest: f64, cold: usize, heated: usize, spacing: f64) -> Self {
        let spacing = spacing.min(-libm::log(hottest) / heated.max(1) as f64);
        let heats =
            (0..cold + heated).map(|rung| libm::exp(-spacing * (rung + 1).saturating_sub(cold) as f64)).collect();
        Self { heats, cold, spacing, hottest }
    }

    /// Whether a stored ladder is one of this many rungs.
    pub fn is_sound(&self, rungs: usize) -> bool {
        let are_heats = self.heats.iter().chain([&self.hottest]).all(|heat| (1e-6..=1.0).contains(heat));
        self.heats.len() == rungs && (1..=rungs).contains(&self.cold) && are_heats && self.spacing >= 0.0
    }

    pub fn heats(&self) -> &[f64] {
        &self.heats
    }

    pub fn cold(&self) -> usize {
        self.cold
    }

    /// Respaces the rungs so that swaps succeed often enough to carry states between them.
    #[must_use]
    pub fn adapted(&self, swaps: Rate) -> Self {
        let rejected = (1.0 - swaps.fraction()).max(0.01);
        let factor = ((1.0 - SWAP_RATE) / rejected).min(2.0);
        Self::spaced(self.hottest, self.cold, self.heats.len() - self.cold, self.spacing * factor * factor)
    }

    /// Offers a swap to every second pair of neighbours; `round` alternates even and odd pairs.
    ///
    /// `on_rung` names the chain on each rung. Only those names move, never the chains' states.
    pub fn swap(
        &self,
        round: u64,
        on_rung: &mut [usize],
        log_likelihood: impl Fn(usize) -> f64,
        rng: &mut Stream,
        rate: &mut Rate,
    ) {
        for rung in ((round % 2) as usize..self.heats.len() - 1).step_by(2) {
            let gap = self.heats[rung] - self.heats[rung + 1];
            let accepted = accept(gap * (log_likelihood(on_rung[rung + 1]) - log_likelihood(on_rung[rung])), rng);
            if accepted {
                on_rung.swap(rung, rung + 1);
            }
            if gap > 0.0 {
                rate.record(accepted);
            }
        }
    }
}
