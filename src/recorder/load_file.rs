//! Writes a recording for people to read and edit. `sweep::recording` reads it back.

use std::time::Duration;

use humantime::{format_duration, format_rfc3339_seconds};
use itertools::Itertools;

use super::Observation;
use crate::model::{Recording, RequestClass, Size, Throughput, roughly};

impl Observation {
    /// The counters alone do not tell where requests go.
    fn knows_places(&self) -> bool {
        self.recording.footprint.is_some()
    }

    pub fn load_file(&self) -> String {
        let Recording {
            requests,
            streams,
            depth,
            flushes_per_write,
            footprint,
            hot,
            mean,
            peak,
            ..
        } = &self.recording;
        let noted = |line: String, note: &str| format!("{line:<27} # {note}");
        let mut lines = vec![
            format!(
                "# The load on {} from {}, as `raidsweep record` saw it.",
                self.device,
                format_rfc3339_seconds(self.began)
            ),
            "# Edit it freely. A sweep plays it with the workload {recorded: FILE}.\n".into(),
            "requests:".into(),
        ];
        lines.extend(requests.iter().map(|class| self.class(class)));
        if self.knows_places() {
            lines.push(noted(format!("streams: {streams}"), "sequential runs side by side"));
        }
        lines.push(noted(format!("depth: {depth}"), "requests in flight, while any is"));
        lines.push(format!("flushes_per_write: {}", digits(*flushes_per_write)));
        lines.extend(footprint.map(|footprint| {
            noted(format!("footprint: {}", footprint.rounded()), "how much of it was touched")
        }));
        if !hot.is_even() {
            lines
                .push(noted("hot:".into(), "the busiest parts of that, and their random requests"));
        }
        lines.extend(hot.sets().iter().map(|set| {
            format!("  - {{data: {}%, requests: {}%}}", set.data_percent, set.requests_percent)
        }));
        lines.extend(self.recording.hot_grain.map(|grain| {
            noted(format!("hot_grain: {grain}"), "the hot data lies in pieces as small as this")
        }));
        for (key, throughput) in [("mean", mean), ("peak", peak)] {
            lines.extend(throughput.map(|it| {
                let (requests, bytes) = rates(it);
                format!("{key}: {{requests: {requests}/s, bytes: {bytes}/s}}")
            }));
        }
        let comment = textwrap::Options::new(96).initial_indent("# ").subsequent_indent("# ");
        let summary = self.summary();
        let paragraphs = std::iter::once(&summary).chain(&self.caveats);
        let ending = paragraphs.map(|paragraph| textwrap::fill(paragraph, &comment)).join("\n#\n");
        format!("{}\n\n{ending}\n", lines.join("\n"))
    }

    fn class(&self, class: &RequestClass) -> String {
        let RequestClass { direction, size, percent, sequential_percent, aligned } = class;
        let mut fields = vec![format!("{direction}: {size}, share: {}%", digits(*percent))];
        if self.knows_places() {
            fields.push(format!("sequential: {}%", (sequential_percent * 10.0).round() / 10.0));
        }
        if *aligned != RequestClass::natural_alignment(*size) {
            fields.push(format!("aligned: {aligned}"));
        }
        format!("  - {{{}}}", fields.join(", "))
    }

    pub fn summary(&self) -> String {
        let recording = &self.recording;
        let sequential = match self.knows_places() {
            true => format!(", {:.0}% sequential", recording.sequential_percent()),
            false => String::new(),
        };
        let mut sentences = vec![format!(
            "In {}, {} got {} requests: {:.0}% reads{sequential}, {} on average, and {} at a time.",
            roughly(self.elapsed.as_secs_f64()),
            self.device,
            self.requests,
            recording.read_percent(),
            recording.mean_request().rounded(),
            recording.depth
        )];
        sentences.push(match recording.flushes_per_write {
            0.0 => "No write was flushed.".into(),
            share @ ..0.67 => format!("There was a flush for every {:.0} writes.", 1.0 / share),
            share => format!("There were {share:.1} flushes for each write."),
        });
        sentences.extend(recording.footprint.map(|it| format!("It touched {}.", it.rounded())));
        sentences.extend(recording.hit_rates_in_words());
        if let Some((mean, peak)) = recording.mean.map(rates).zip(recording.peak.map(rates)) {
            sentences.push(format!(
                "It averaged {} requests and {} a second. The busiest {} had {} requests a second, \
                 {} into the recording, and the most data was {} a second.",
                mean.0,
                mean.1,
                roughly(self.peak.period.min(self.elapsed).as_secs_f64()),
                peak.0,
                format_duration(Duration::from_secs(self.peak.after.as_secs())),
                peak.1
            ));
        }
        sentences.join(" ")
    }
}

fn rates(Throughput { requests_per_s, bytes_per_s }: Throughput) -> (String, String) {
    (digits(requests_per_s), Size(bytes_per_s.ceil() as u64).rounded())
}

/// Three that count, however small the figure.
fn digits(figure: f64) -> String {
    let decimals = if figure > 0.0 { 2.0 - figure.log10().floor() } else { 0.0 };
    format!("{figure:.*}", decimals.max(0.0) as usize)
}
