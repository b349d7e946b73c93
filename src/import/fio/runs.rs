//! Takes the runs of one kind of fio's output as they are read.

use super::Run;
use crate::import::{Found, fingerprint};

pub struct Runs<'a> {
    pub found: &'a mut Found,
    /// Later text may still supersede it.
    pub last: Option<Run>,
    previous: Option<Run>,
    identity: Option<u64>,
}

impl<'a> Runs<'a> {
    pub fn new(found: &'a mut Found) -> Self {
        Self { found, last: None, previous: None, identity: None }
    }

    pub fn push(&mut self, run: Run) {
        self.hand_over();
        self.last = Some(run);
    }

    fn hand_over(&mut self) {
        if let Some(run) = self.last.take() {
            let repeats = self.previous.as_ref().is_some_and(|previous| run.repeats(previous));
            let (trial, shapes) = run.trial();
            self.found.push_run(trial, repeats, shapes);
            self.identity = Some(fingerprint((self.identity, run.identity())));
            self.previous = Some(run);
        }
    }

    /// Returns what tells these runs from others, if there were any.
    pub fn finish(mut self) -> Option<u64> {
        self.hand_over();
        self.identity
    }
}
