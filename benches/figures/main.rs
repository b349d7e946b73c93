//! Measures the figures of docs/performance.md, and prints its tables. `make bench` runs it.
#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "it is no part of the program")]

mod cpu;
mod disks;
mod fairness;
#[path = "../../tests/harness/fio_jobs.rs"]
mod fio_jobs;
mod footprint;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/harness/mod.rs"]
mod harness;
mod pools;
mod rebuild;
mod recording;
mod search;
mod second_year;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/harness/synthetic.rs"]
mod synthetic;
mod table;
mod tiers;
mod verdict;
mod zones;

const PARTS: [(&str, fn()); 22] = [
    ("cpu", cpu::against_fio),
    ("fio", disks::against_fio),
    ("fairness", fairness::against_fio),
    ("flushes", fairness::flushes),
    ("bonnie", disks::against_bonnie),
    ("zones", zones::against_fio),
    ("rebuild", rebuild::against_a_whole_one),
    ("tiers", tiers::on_modelled_disks),
    ("space", pools::space),
    ("draid", pools::draid),
    ("ageing", second_year::ageing),
    ("steadiness", second_year::steadiness),
    ("recorded", recording::picks_the_chunk),
    ("recorder", recording::cost),
    ("memory", footprint::memory),
    ("runner", footprint::runner),
    ("import", footprint::import),
    ("report", footprint::report),
    ("verdict", verdict::on_landscapes),
    ("across", verdict::across_conditions),
    ("search", search::on_landscapes),
    ("replay", search::on_a_real_sweep),
];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for name in &wanted {
        assert!(
            PARTS.iter().any(|part| part.0 == name),
            "the parts are {:?}",
            PARTS.map(|part| part.0)
        );
    }
    for (name, measure) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|one| one == name) {
            measure();
        }
    }
}
