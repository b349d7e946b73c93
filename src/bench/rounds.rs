//! Whether a rate has levelled, by the rule of SNIA's solid-state test specification.

use std::{collections::VecDeque, time::Duration};

use anyhow::Result;
use itertools::Itertools;

use super::Tally;

/// The last so many rounds must lie within this share of their mean of each other, and a line
/// through them may rise or fall by that share.
const WINDOW: usize = 5;
const RANGE: f64 = 0.2;
const SLOPE: f64 = 0.1;
/// The specification's own, where the limit leaves room for two windows of them.
const LONGEST_ROUND: Duration = Duration::from_secs(60);

pub struct Rounds {
    length: Duration,
    /// The last may not have ended.
    recent: VecDeque<(Tally, Duration)>,
}

/// The least-squares slope of values at equal steps.
fn slope(values: &[f64]) -> f64 {
    let middle = (values.len() as f64 - 1.0) / 2.0;
    let offsets = (0..values.len()).map(|index| index as f64 - middle);
    let moment: f64 = offsets.clone().zip(values).map(|(offset, value)| offset * value).sum();
    moment / offsets.map(|offset| offset * offset).sum::<f64>()
}

fn is_level(rates: &[f64]) -> bool {
    let mean = rates.iter().sum::<f64>() / WINDOW as f64;
    let range = rates.iter().minmax().into_option().map_or(0.0, |(least, most)| most - least);
    rates.len() == WINDOW
        && range <= RANGE * mean
        && slope(rates).abs() * (WINDOW - 1) as f64 <= SLOPE * mean
}

impl Rounds {
    pub fn within(limit: Duration) -> Self {
        Self { length: LONGEST_ROUND.min(limit / (2 * WINDOW as u32)), recent: VecDeque::new() }
    }

    /// What the next pass may take.
    pub fn left(&self) -> Duration {
        let taken = self.recent.back().map(|(_, taken)| *taken);
        self.length - taken.filter(|taken| *taken < self.length).unwrap_or_default()
    }

    pub fn add(&mut self, pass: &[Tally], taken: Duration) -> Result<()> {
        let is_open = |round: &mut (Tally, Duration)| round.1 < self.length;
        let (mut tally, before) = match self.recent.pop_back_if(is_open) {
            Some(round) => round,
            None => (Tally::new(Duration::ZERO)?, Duration::ZERO),
        };
        pass.iter().try_for_each(|lane| tally.add(lane))?;
        self.recent.push_back((tally, before + taken));
        self.recent.drain(..self.recent.len().saturating_sub(WINDOW));
        Ok(())
    }

    pub fn have_levelled(&self) -> bool {
        let ended = self.recent.iter().filter(|(_, taken)| *taken >= self.length);
        is_level(
            &ended.map(|(tally, taken)| tally.moved as f64 / taken.as_secs_f64()).collect_vec(),
        )
    }

    /// The last rounds together.
    pub fn window(&self) -> Result<(Tally, Duration)> {
        let mut sum = Tally::new(Duration::ZERO)?;
        self.recent.iter().try_for_each(|(tally, _)| sum.add(tally))?;
        Ok((sum, self.recent.iter().map(|(_, taken)| *taken).sum()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn level_is_a_narrow_range_without_a_trend() {
        assert!(is_level(&[100.0, 109.0, 92.0, 108.0, 99.0]));
        assert!(!is_level(&[100.0, 100.0, 125.0, 100.0, 100.0]));
        assert!(!is_level(&[106.0, 103.0, 100.0, 97.0, 94.0]));
        assert!(!is_level(&[100.0; 4]));
    }
}
