//! Each job's rate over time, from the logs that fio is asked to keep.

use std::{fs, path::Path, time::Duration};

use itertools::Itertools;

use crate::bench::RateSeries;

const PERIOD: Duration = Duration::from_millis(20);

/// The options that make the job at this place keep a log. No `filename` starts with a dot.
pub fn options(place: usize) -> [String; 3] {
    [
        format!("write_bw_log=.{place}"),
        format!("log_avg_msec={}", PERIOD.as_millis()),
        "per_job_logs=0".into(),
    ]
}

/// That job's reads or writes, which came to so many bytes.
pub fn series(folder: &Path, place: usize, is_write: bool, bytes: f64) -> RateSeries {
    let log = fs::read_to_string(folder.join(format!(".{place}_bw.log"))).unwrap_or_default();
    let entry = |line: &str| {
        let numbers = line.split(',').map_while(|field| field.trim().parse::<u64>().ok());
        let (milliseconds, kib_per_s, direction) = numbers.take(3).collect_tuple()?;
        (direction == u64::from(is_write) && kib_per_s > 0).then_some((milliseconds, kib_per_s))
    };
    let mut series = RateSeries::starting_at(Duration::ZERO);
    for (milliseconds, kib_per_s) in log.lines().filter_map(entry).sorted() {
        series.record(milliseconds.saturating_mul(1_000_000), kib_per_s);
    }
    series.scale_to(bytes);
    series
}

/// fio appends to a log that is there.
pub fn remove(folder: &Path, place: usize) {
    fs::remove_file(folder.join(format!(".{place}_bw.log"))).ok();
}
