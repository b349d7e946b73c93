//! fio. Each of its three kinds of output is read into the same `Run`.

mod json;
mod printed;
mod run;
mod runs;
mod terse;
mod text;

use printed::Printed;
use run::{DiskRequests, Flow, Job, Latency, Run, TOTAL, sane};
use runs::Runs;

use super::{Found, Pasted};

pub fn read(Pasted { unquoted, plain }: &Pasted, found: &mut Found) {
    type Read = fn(&str, &mut Runs);
    let kinds: [(Read, _); 3] = [(json::read, unquoted), (text::read, plain), (terse::read, plain)];
    let mut first = None;
    for (read, text) in kinds {
        let (before, mut runs) = (found.series.len(), Runs::new(found));
        read(text, &mut runs);
        // `--output-format=normal,json` prints each run twice. The JSON has more digits.
        let identity = runs.finish();
        if identity == first {
            found.series.truncate(before);
        }
        first = first.or(identity);
    }
}
