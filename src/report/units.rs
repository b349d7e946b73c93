//! The one unit in which a report shows each workload's rate.

use std::collections::HashMap;

use crate::{
    analysis::{Entry, Estimate, Figures},
    model::{BuiltIn, Load, Metric, Size, Unit},
    page::Scale,
    store::Results,
};

/// Random requests up to this size are counted, and not weighed.
const SMALL: Size = Size::kib(64);
/// The same where the pattern is not known, as in an import. Nobody streams in less.
const SURELY_SMALL: Size = Size::kib(16);

pub struct Units<'a> {
    scales: HashMap<&'a str, Scale>,
    /// For all that is shown in bytes.
    pub bytes: Scale,
}

#[derive(Default)]
struct Seen {
    fastest_bytes: Option<f64>,
    /// Infinite once bytes come without a count of requests.
    largest_request: f64,
}

impl<'a> Units<'a> {
    pub fn of(folders: &[&'a Results]) -> Self {
        let mut seen = HashMap::<&str, Seen>::new();
        for one in folders.iter().flat_map(|results| results.measurements()) {
            let seen = seen.entry(&one.workload).or_default();
            if let Some(bytes) = one.bytes_per_s.filter(|bytes| *bytes > 0.0) {
                let request = one.request_bytes().unwrap_or(f64::INFINITY);
                seen.fastest_bytes = Some(bytes.max(seen.fastest_bytes.unwrap_or(0.0)));
                seen.largest_request = seen.largest_request.max(request);
            }
        }
        let fastest = seen.values().filter_map(|one| one.fastest_bytes).fold(0.0, f64::max);
        let bytes = Scale::of(Unit::BytesPerS, fastest);
        let scale = |(workload, seen): (&'a str, Seen)| {
            // Other tools round both of their rates.
            let is_within = |limit: Size| seen.largest_request < 1.05 * limit.0 as f64;
            let is_random = kind(folders, workload).map(BuiltIn::is_random);
            let scale = match (is_random, seen.fastest_bytes) {
                (Some(true), _) if is_within(SMALL) => Scale::IOPS,
                (None, Some(_)) if is_within(SURELY_SMALL) => Scale::IOPS,
                (_, Some(_)) => bytes,
                (_, None) => Scale::of(Unit::OpsPerS, 0.0),
            };
            (workload, scale)
        };
        Self { scales: seen.into_iter().map(scale).collect(), bytes }
    }

    /// Of a column that holds this figure of all these entries.
    pub fn of_column<'b>(
        &self,
        (workload, figure): (&str, Metric),
        entries: impl Iterator<Item = &'b Entry<'b>>,
    ) -> Scale {
        match figure {
            Metric::Rate => self.scale(workload),
            _ if figure.unit() != Unit::Microseconds => Scale::of(figure.unit(), 1.0),
            _ => Scale::of_times(entries.filter_map(|entry| {
                Some(entry.workloads.get(workload)?.estimate(figure)?.estimate)
            })),
        }
    }

    pub fn scale(&self, workload: &str) -> Scale {
        self.scales.get(workload).copied().unwrap_or(self.bytes)
    }
}

fn kind(folders: &[&Results], workload: &str) -> Option<BuiltIn> {
    let mut planned = folders.iter().flat_map(|results| results.declared());
    match planned.find(|one| one.name == workload).map(|one| &one.load) {
        Some(Load::Synthetic(synthetic)) => Some(synthetic.kind),
        _ => workload.parse().ok(),
    }
}

/// What turns a rate into the scale's unit. `None` if it was not measured in a way that allows it.
pub fn factor(scale: Scale, unit: Unit, request_bytes: Option<f64>) -> Option<f64> {
    let counts = scale == Scale::IOPS || scale == Scale::of(Unit::OpsPerS, 0.0);
    match unit {
        Unit::BytesPerS if counts => Some(request_bytes?.recip()),
        Unit::OpsPerS if !counts => None,
        _ => Some(scale.factor),
    }
}

/// A rate or a latency, in the scale's unit.
pub fn figure_in(scale: Scale, figures: &Figures, figure: Metric) -> Option<Estimate> {
    match figure {
        Metric::Rate => rate_in(scale, figures),
        _ => Some(figures.estimate(figure)?.scaled(scale.factor)),
    }
}

/// In the scale's unit.
pub fn rate_in(scale: Scale, figures: &Figures) -> Option<Estimate> {
    Some(figures.rate.scaled(factor(scale, figures.unit, figures.request_bytes)?))
}
