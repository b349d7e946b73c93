//! How long the rest of a run will take, at any moment of the trial in hand.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// A trial that has not ended is taken to last this many times as long as it has so far, at least.
const UNFINISHED: f64 = 1.25;

/// Its figures are seconds.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Forecast {
    #[serde(with = "humantime_serde")]
    pub made_at: SystemTime,
    /// Of the trial that begins then.
    pub trial: f64,
    /// Of all after it.
    pub rest: f64,
    /// Of the finished trials that those two go by.
    pub timed: f64,
}

impl Forecast {
    pub fn seconds_left(self) -> f64 {
        self.after(self.made_at.elapsed().unwrap_or_default().as_secs_f64())
    }

    /// A trial that runs over shows that the others will too, unless many have been timed.
    fn after(self, elapsed: f64) -> f64 {
        let trial = self.trial.max(UNFINISHED * elapsed);
        let slowdown = (self.timed + trial) / (self.timed + self.trial).max(1e-3);
        trial - elapsed + self.rest * slowdown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_trial_that_runs_over_lengthens_the_rest_and_a_late_one_hardly_does() {
        let first = Forecast { made_at: SystemTime::now(), trial: 15.0, rest: 75.0, timed: 0.0 };
        assert_eq!([first.after(0.0), first.after(10.0)], [90.0, 80.0]);
        // If all six take 100 s, 510 s are left.
        assert!((400.0..600.0).contains(&first.after(90.0)));
        assert!(Forecast { timed: 1500.0, ..first }.after(90.0) < 110.0);
    }
}
