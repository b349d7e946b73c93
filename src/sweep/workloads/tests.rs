use std::path::Path;

use serde_json::Value;

use crate::{model::Benchmark, sweep::Sweep};

#[test]
fn a_format_1_benchmark_equals_its_sweep_as_parsed_today() {
    let manifest = include_str!("../../../fixtures/format-1/manifest.json");
    let stored = &serde_json::from_str::<Value>(manifest).unwrap()["sweep"];
    let then: Benchmark = serde_json::from_value(stored["benchmark"].clone()).unwrap();
    let sweep = Sweep::parse(Path::new("sweep.yaml"), stored["text"].as_str().unwrap()).unwrap();
    assert_eq!(sweep.settings.with_size(then.size).unwrap().workloads, then.workloads);
    assert_eq!(then.workloads.len(), 2);
}
