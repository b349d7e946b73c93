//! The contenders' rate and tail latency from the start of a workload to its end.

use itertools::Itertools;

use super::{Charts, MOST_CONTENDERS};
use crate::{
    analysis::Entry,
    model::{Flag, Measurement, Metric, Moment, Unit},
    page::{Curve, Curves, Key, Plot, Scale, Shape, Stop, exact, figure, measure},
    report::{Finding, factor, flags},
};

impl<'a> Charts<'a> {
    /// The latest, unless some other was unsteady.
    fn repeat_to_show(&self, entry: &Entry<'a>, workload: &str) -> Option<&'a Measurement> {
        let is_unsteady = entry.workloads.get(workload)?.flags.contains(&Flag::Unsteady);
        let trials = self.report.results.trials.iter().rev().take_while(|_| is_unsteady);
        let own = trials.filter(|trial| trial.configuration == *entry.configuration);
        let mut repeats = own.filter_map(|trial| trial.measurement(workload));
        repeats
            .find(|one| one.flags.contains(&Flag::Unsteady))
            .or(entry.trial.measurement(workload))
    }

    pub(super) fn over_time(
        &self,
        finding: &'a Finding,
        workload: &str,
        which: Metric,
    ) -> Option<Plot> {
        let leaders = || Self::leaders(finding, MOST_CONTENDERS);
        let timed =
            leaders().zip(self.colours(leaders(), finding)).filter_map(|(entry, colour)| {
                let repeat = self.repeat_to_show(entry, workload)?;
                Some((entry, colour, repeat, repeat.timeline.as_ref()?))
            });
        let timed = timed.collect_vec();
        let moments = timed.iter().flat_map(|(.., timeline)| timeline.moments());
        let scale = match which {
            Metric::Rate => self.report.units.scale(workload),
            _ => Scale::of_times(moments.filter_map(|moment| moment.latency_p99_us)),
        };
        let (mut legend, mut curves) = (Vec::new(), Vec::new());
        for (entry, colour, repeat, timeline) in timed {
            let stop = |Moment { seconds, bytes_per_s, latency_p99_us }| {
                let value = match which {
                    Metric::Rate => {
                        bytes_per_s * factor(scale, Unit::BytesPerS, repeat.request_bytes())?
                    }
                    _ => latency_p99_us? * scale.factor,
                };
                let tip = format!(
                    "{}\nAt {} s: {} {}{}",
                    entry.name,
                    figure(seconds),
                    exact(value),
                    scale.name,
                    flags::hint(&repeat.flags)
                );
                Some(Stop { at: (seconds, value), hollow: false, note: String::new(), tip })
            };
            curves.push(Curve { colour, stops: timeline.moments().filter_map(stop).collect() });
            legend.push(Key { name: entry.name.clone(), colour });
        }
        curves.iter().find(|curve| curve.stops.len() > 1)?;
        let (across, up) = ("seconds".into(), scale.name.into());
        let shape =
            Shape::Curves(Curves { across, up, may_be_logarithmic: which != Metric::Rate, curves });
        Some(Plot::new(
            finding.heading(&format!("{} over time", measure(workload, which))),
            legend,
            shape,
        ))
    }
}
