//! How a load's rate went over time, and whether it held.

use std::time::Duration;

use crate::{
    bench::RateSeries,
    measure::checks::{Inspector, steadiness},
    model::{Flag, Measurement},
};

/// What is known of the rate over time.
pub struct RateOverTime<'a> {
    /// As the load itself saw it.
    pub own: &'a RateSeries,
    pub elapsed: Duration,
    pub usual_latency: Duration,
}

impl RateOverTime<'_> {
    /// Gives the row its timeline, and says in words if the rate did not hold. Where the disks were
    /// followed, their rate is the one that counts.
    pub fn trace(&self, row: &mut Measurement, inspector: &Inspector) -> Option<String> {
        let is_sampled = inspector.disk_series.is_some();
        // Another load's writes are in the disks' counters too.
        let mut disks = inspector
            .disk_series
            .clone()
            .filter(|series| series.bytes() > 0.0 && !inspector.accompanied);
        if self.own.bytes() > 0.0 {
            disks.iter_mut().for_each(|series| series.scale_to(self.own.bytes()));
        }
        let judged = if is_sampled { disks.as_ref() } else { Some(self.own) };
        if disks.is_some() || self.own.entries > 0 {
            row.timeline = Some(self.own.timeline(disks.as_ref(), self.elapsed).into());
        }
        let tells_of_disks =
            ![Flag::Cached, Flag::CpuBound].iter().any(|flag| row.flags.contains(flag));
        steadiness::find(
            judged.filter(|_| tells_of_disks)?,
            is_sampled,
            self.elapsed,
            self.usual_latency,
        )
    }

    /// The same, and flags the row if the rate did not hold.
    pub fn judge(&self, row: &mut Measurement, inspector: &Inspector) {
        let finding = self.trace(row, inspector);
        row.flags.extend(finding.as_ref().map(|_| Flag::Unsteady));
        row.notes.extend(finding);
    }
}
