//! The busiest period of a recording.

use std::{collections::VecDeque, time::Duration};

use super::Totals;
use crate::model::Throughput;

pub struct Peak {
    pub period: Duration,
    /// When the period with the most requests began.
    pub after: Duration,
    most: Throughput,
    /// The running totals, back to the latest that are a whole period old.
    marks: VecDeque<(Duration, Totals)>,
}

impl Peak {
    /// A minute, or a tenth of a short recording.
    pub fn within(duration: Duration) -> Self {
        Self {
            period: Duration::from_secs((duration.as_secs() / 10).clamp(1, 60)),
            after: Duration::ZERO,
            most: Throughput::default(),
            marks: [Default::default()].into(),
        }
    }

    pub fn note(&mut self, now: Duration, totals: Totals) {
        self.marks.push_back((now, totals));
        while self.marks.get(1).is_some_and(|(then, _)| now - *then >= self.period) {
            self.marks.pop_front();
        }
        let (then, before) = self.marks[0];
        if now - then < self.period {
            return;
        }
        let lately = (totals - before).over(now - then);
        if lately.requests_per_s > self.most.requests_per_s {
            self.after = then;
        }
        self.most = self.at_least(lately);
    }

    pub fn at_least(&self, floor: Throughput) -> Throughput {
        Throughput {
            requests_per_s: self.most.requests_per_s.max(floor.requests_per_s),
            bytes_per_s: self.most.bytes_per_s.max(floor.bytes_per_s),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_requests_and_the_most_bytes_are_found_in_their_own_minutes() {
        let (mut peak, mut totals) = (Peak::within(Duration::from_secs(3600)), Totals::default());
        for second in 0..3600 {
            let (requests, bytes) = match second {
                630..690 => (500, 1000),
                2000..2030 => (10, 9000),
                _ => (10, 1000),
            };
            totals = Totals { requests: totals.requests + requests, bytes: totals.bytes + bytes };
            peak.note(Duration::from_secs(second + 1), totals);
            assert!(peak.marks.len() <= 61);
        }
        assert_eq!(peak.most, Throughput { requests_per_s: 500.0, bytes_per_s: 5000.0 });
        assert_eq!(peak.after, Duration::from_secs(630));
    }
}
