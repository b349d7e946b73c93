//! Trials as the 50-field CSV lines of bonnie++ 2.00.

use anyhow::Result;
use itertools::Itertools;

use crate::model::{BuiltIn, Measurement, Size, Trial, bad_input};

pub fn lines(trials: &[Trial]) -> Result<String> {
    let lines = trials.iter().filter_map(line).join("");
    if lines.is_empty() {
        return Err(bad_input!(
            "bonnie's CSV holds only the twelve `bonnie` workloads, and none was measured; use csv \
             or json"
        ));
    }
    Ok(lines)
}

fn line(trial: &Trial) -> Option<String> {
    let measured = BuiltIn::BONNIE.map(|kind| trial.measurement(&kind.to_string()));
    measured.iter().flatten().next()?;
    // Nothing is quoted in this format, and bon_csv2html copies the name into its page.
    let name = trial.label.as_ref().or(trial.host.as_ref()).map_or("raidsweep", |name| name);
    let name =
        name.replace(|letter: char| !letter.is_alphanumeric() && !"-_.:/=".contains(letter), "_");
    let name = name.trim_start_matches(['-', '=']);
    // The readers skip a half whose size or count is empty or zero.
    let size = measured[..6].iter().flatten().next().map(|_| {
        let size = measured[..6].iter().flatten().find_map(|one| one.size).unwrap_or_default().0;
        Size::mib((size >> 20).max(1)).to_string()
    });
    let files = measured[6..]
        .iter()
        .flatten()
        .next()
        .map(|one| (one.files.unwrap_or(0) / 1024).max(1).to_string());
    let pairs = |range: std::ops::Range<usize>| {
        range.map(|index| pair(BuiltIn::BONNIE[index], measured[index])).join(",")
    };
    let latencies = measured
        .iter()
        .map(|one| one.and_then(|one| one.latency_max_us).map(latency).unwrap_or_default())
        .join(",");
    Some(format!(
        "1.98,2.00,{name},1,0,{},,8192,5,{},{},,,,,{},{latencies}\n",
        size.unwrap_or_default(),
        pairs(0..6),
        files.unwrap_or_default(),
        pairs(6..12)
    ))
}

fn pair(kind: BuiltIn, measurement: Option<&Measurement>) -> String {
    let Some(measurement) = measurement else { return ",".into() };
    let rate = if kind.counts_operations() {
        measurement.ops_per_s
    } else {
        measurement.bytes_per_s.map(|bytes| bytes / 1024.0)
    };
    let decimals = usize::from(kind == BuiltIn::Seeks);
    match rate {
        Some(rate) => {
            let cpu = measurement.cpu_percent.map(|cpu| format!("{cpu:.0}")).unwrap_or_default();
            format!("{rate:.decimals$},{cpu}")
        }
        None => "+++++,+++".into(),
    }
}

fn latency(microseconds: f64) -> String {
    match microseconds {
        ..1e5 => format!("{microseconds:.0}us"),
        ..1e8 => format!("{:.0}ms", microseconds / 1e3),
        _ => format!("{:.0}s", microseconds / 1e6),
    }
}
