//! What every long phase needs: the scorer, the clock, and somewhere to report progress.

use crate::clock::Clock;
use crate::error::Result;
use crate::mcmc::Progress;
use crate::score::{Fan, Score, Scorer, Statistic, set_count};

pub struct Work<'a> {
    pub scorer: &'a mut dyn Scorer,
    pub clock: &'a Clock,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl Work<'_> {
    pub(super) fn lend(&mut self) -> Work<'_> {
        Work { scorer: self.scorer, clock: self.clock, progress: self.progress }
    }

    /// For fans that every row of the grid wants. Each scores its share.
    pub(super) fn score(&mut self, statistic: Statistic, fans: &[Fan]) -> Result<Vec<Score>> {
        self.clock.agree()?;
        let team = &self.clock.grid().chains;
        if team.is_alone() {
            return self.scorer.score(statistic, fans);
        }
        let share = team.share(set_count(fans));
        let starts = fans.iter().scan(0, |sets, fan| Some(std::mem::replace(sets, *sets + fan.extras.len())));
        let own: Vec<Fan> =
            fans.iter().zip(starts).filter(|(_, start)| share.contains(start)).map(|(fan, _)| fan.clone()).collect();
        Ok(team.join(&self.scorer.score(statistic, &own)?).into())
    }

    /// Hands each batch, with its note and each fan's scores, to `consume` while the next batch
    /// is being scored, so that neither a GPU nor the host waits for the other.
    pub(super) fn score_in_turn<T: Sync>(
        &mut self,
        statistic: Statistic,
        mut batches: impl Iterator<Item = (T, Vec<Fan>)>,
        mut consume: impl FnMut(&T, &[Fan], &[&[Score]]) + Send,
    ) -> Result<()> {
        let (mut last, mut scores) = (None::<(T, Vec<Fan>)>, Vec::new());
        loop {
            let next = batches.next();
            let score_next = || next.as_ref().map(|(_, fans)| self.score(statistic, fans)).transpose();
            let consume_last = || {
                if let Some((note, fans)) = &last {
                    let mut rest = scores.as_slice();
                    let by_fan: Vec<&[Score]> =
                        fans.iter().filter_map(|fan| rest.split_off(..fan.extras.len())).collect();
                    consume(note, fans, &by_fan);
                }
            };
            let Some(next_scores) = rayon::join(score_next, consume_last).0? else { return Ok(()) };
            (last, scores) = (next, next_scores);
        }
    }
}
