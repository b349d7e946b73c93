//! fio. Each of its three kinds of output is read into the same `Run`.

mod json;
mod printed;
mod run;
mod terse;
mod text;

use printed::Printed;
use run::{DiskRequests, Flow, Job, Latency, Run, TOTAL, sane};

use super::{Import, Pasted};

pub fn read(pasted: &Pasted, import: &mut Import) {
    let kinds = [
        json::read(&pasted.unquoted, &mut import.problems),
        text::read(&pasted.plain, &mut import.problems),
        terse::read(&pasted.plain, &mut import.problems),
    ];
    // `--output-format=normal,json` prints each run twice. The JSON has more digits.
    let mut taken: &[Run] = &[];
    for runs in &kinds {
        if runs.len() == taken.len() && runs.iter().zip(taken).all(|(one, other)| one.is(other)) {
            continue;
        }
        for (index, run) in runs.iter().enumerate() {
            let repeats = index > 0 && run.repeats(&runs[index - 1]);
            let (trial, shapes) = run.trial();
            import.push_run(trial, repeats, shapes);
        }
        if taken.is_empty() {
            taken = runs;
        }
    }
}
