//! How full a filesystem gets on its way to the fullness that is asked for.

use itertools::Itertools;

/// At its fullest, so much of the space that ends up free has been in use.
const PEAK: f64 = 0.85;
/// The share of the filesystem that each round deletes and fills again.
const TURNOVER: f64 = 0.25;
const ROUNDS: usize = 4;

/// Shares of the filesystem, in the order in which they are reached.
pub struct AgeingSchedule(Vec<f64>);

impl AgeingSchedule {
    pub fn of(percent: u64, aged: bool) -> Self {
        let end = percent as f64 / 100.0;
        let peak = end + PEAK * (1.0 - end);
        let rounds = std::iter::repeat_n([peak - TURNOVER, peak], ROUNDS).flatten();
        let churn = std::iter::once(peak).chain(rounds).filter(|_| aged);
        Self(churn.chain([end]).collect())
    }

    pub fn stops(&self) -> &[f64] {
        &self.0
    }

    /// All that is added on the way, in filesystems.
    pub fn added(&self) -> f64 {
        let legs = std::iter::once(&0.0).chain(&self.0).tuple_windows();
        legs.map(|(from, to)| (to - from).max(0.0)).sum()
    }
}
