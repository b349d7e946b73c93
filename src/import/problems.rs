//! What looked like a result and could not be read.

const MOST_SHOWN: usize = 50;

#[derive(Default)]
pub struct Problems {
    by_line: Vec<(usize, String)>,
    more: usize,
}

impl Problems {
    pub fn on_line(&mut self, line: usize, what: String) {
        if self.by_line.len() < MOST_SHOWN {
            self.by_line.push((line, what));
        } else {
            self.more += 1;
        }
    }

    /// At this many bytes into a text that has the file's lines.
    pub fn at(&mut self, text: &str, offset: usize, what: impl FnOnce() -> String) {
        if self.by_line.len() < MOST_SHOWN {
            self.on_line(text[..offset].matches('\n').count() + 1, what());
        } else {
            self.more += 1;
        }
    }

    pub fn messages(mut self, source: &str) -> Vec<String> {
        self.by_line.sort();
        let shown = self.by_line.iter().map(|(line, what)| format!("{source}:{line}: {what}"));
        let more =
            (self.more > 0).then(|| format!("{source}: {} more places are like these", self.more));
        shown.chain(more).collect()
    }
}
