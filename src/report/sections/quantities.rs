//! All that a rule can name, for each row of a ranking, so that its filter takes what `--require` does.

use crate::{
    analysis::{Entry, Verdict},
    model::{Metric, Unit},
    page::Quantity,
    report::Report,
};

/// Each with its workload, unless it belongs to the configuration.
pub struct Quantities<'a>(Vec<(Option<&'a str>, Metric)>);

impl<'a> Quantities<'a> {
    /// Those that some entry has.
    pub fn of(report: &Report<'a>, verdict: &Verdict) -> Self {
        use Metric::{BytesPerS, Max, OpsPerS, P50, P99, P999};
        let measured = report.measures(&[BytesPerS, OpsPerS, P50, P99, P999, Max]).into_iter();
        let measured = measured.map(|(workload, metric)| (Some(workload), metric));
        let own = Metric::directed().filter(|one| one.is_of_configuration()).map(|one| (None, one));
        let is_known =
            |one: &(_, _)| verdict.ranking.iter().any(|entry| value(entry, *one).is_some());
        Self(measured.chain(own).filter(is_known).collect())
    }

    pub fn key(workload: &str, metric: Metric) -> String {
        match metric {
            Metric::Rate | Metric::BytesPerS | Metric::OpsPerS => workload.into(),
            _ => format!("{workload}.{metric}"),
        }
    }

    pub fn names(&self) -> Vec<Quantity> {
        let name = |(workload, metric): &(Option<&str>, Metric)| Quantity {
            key: workload.map_or(metric.to_string(), |workload| Self::key(workload, *metric)),
            unit: metric.unit(),
        };
        self.0.iter().map(name).collect()
    }

    pub fn values(&self, entry: &Entry) -> Vec<Option<f64>> {
        self.0.iter().map(|one| value(entry, *one)).collect()
    }
}

/// A figure that cannot be trusted meets no rule.
fn value(entry: &Entry, (workload, metric): (Option<&str>, Metric)) -> Option<f64> {
    let Some(workload) = workload else {
        return Some(entry.outlook.get(metric)?.min(f32::MAX.into()));
    };
    let figures = entry.sound(workload)?;
    match (metric, figures.unit) {
        (Metric::BytesPerS, Unit::BytesPerS) | (Metric::OpsPerS, Unit::OpsPerS) => {
            Some(figures.rate.estimate)
        }
        (Metric::OpsPerS, _) => Some(figures.rate.estimate / figures.request_bytes?),
        (Metric::BytesPerS | Metric::Rate, _) => None,
        _ => figures.average(metric),
    }
}
