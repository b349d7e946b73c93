//! Tells sequential requests from the rest, where several streams and random requests interleave.

use crate::model::Recording;

/// On a small device a random request can follow some recent one by chance, but hardly so often.
const CONVINCING_RUN: u32 = 4;

struct Tail {
    end: u64,
    /// How many requests in a row led here.
    run: u32,
}

/// Of one direction.
#[derive(Default)]
pub struct Streams {
    /// Where the latest requests ended, the newest last.
    tails: Vec<Tail>,
    pub sequential: u64,
    /// Summed over the sequential requests: how many streams had a turn since its own last did.
    pub turns: u64,
}

impl Streams {
    /// Whether this request goes on from an earlier one.
    pub fn follows(&mut self, offset: u64, length: u64) -> bool {
        let mut run = 1;
        let mut sequential = false;
        if let Some(index) = self.tails.iter().rposition(|tail| tail.end == offset) {
            let before = self.tails.remove(index).run;
            let since = &self.tails[index..];
            run = before.saturating_add(1);
            sequential = since.is_empty() || before >= CONVINCING_RUN;
            if sequential {
                let others = since.iter().filter(|tail| tail.run > CONVINCING_RUN).count();
                self.sequential += 1;
                self.turns += 1 + others as u64;
            }
        } else if self.tails.len() == Recording::MOST_STREAMS as usize {
            self.tails.remove(0);
        }
        self.tails.push(Tail { end: offset + length, run });
        sequential
    }
}
