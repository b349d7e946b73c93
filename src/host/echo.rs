//! Lets a run's log hear of each program that is started and each setting that is written.

use std::sync::OnceLock;

type Listener = Box<dyn Fn(&str) + Send + Sync>;

static LISTENER: OnceLock<Listener> = OnceLock::new();

/// A process has one listener, for the rest of its life.
pub fn listen(listener: impl Fn(&str) + Send + Sync + 'static) {
    LISTENER.set(Box::new(listener)).ok();
}

pub(super) fn tell(line: std::fmt::Arguments) {
    if let Some(listener) = LISTENER.get() {
        listener(&line.to_string());
    }
}
