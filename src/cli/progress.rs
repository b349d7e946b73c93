//! Shows a run's events: as bars on a terminal, and as plain lines elsewhere.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::output;
use crate::{
    model::spelling::{printable, roughly},
    run::Event,
};

const TEMPLATE: &str = "{wide_bar:.cyan/blue} {prefix}\n{spinner:.cyan} {wide_msg}";

pub struct Progress {
    bar: ProgressBar,
    trial: String,
    activity: String,
    /// The last quarter of a long step that got a line of its own.
    quarter: u64,
}

impl Progress {
    pub fn new(activity: &str) -> Self {
        let style =
            ProgressStyle::with_template(TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(1).with_style(style).with_message(activity.to_owned());
        if bar.is_hidden() {
            output::note(activity);
        } else {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self { bar, trial: String::new(), activity: String::new(), quarter: 0 }
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::TrialStarted { label, repeat, done, total, seconds_left } => {
                self.trial = format!("{}, repeat {repeat}: ", printable(&label));
                let (place, left) = (format!("{}/{total}", done + 1), roughly(seconds_left));
                self.bar.set_length(total as u64);
                self.bar.set_position(done as u64);
                self.bar.set_prefix(format!("trial {place}, about {left} left"));
                self.line(&format!("[{place}] {}about {left} left", self.trial));
            }
            Event::Activity(activity) => {
                (self.activity, self.quarter) = (printable(&activity), 0);
                self.bar.set_message(format!("{}{}", self.trial, self.activity));
            }
            Event::Advance(percent) => {
                self.bar.set_message(format!("{}{} {percent}%", self.trial, self.activity));
                if std::mem::replace(&mut self.quarter, percent / 25) < percent / 25 {
                    self.line(&format!("  {} {percent}%", self.activity));
                }
            }
            Event::TrialEnded { failure: None } => self.bar.inc(1),
            Event::TrialEnded { failure: Some(reason) } => {
                self.bar.suspend(|| output::warn(&format!("{}{reason}", self.trial)))
            }
            Event::Warning(warning) => self.bar.suspend(|| output::warn(&warning)),
        }
    }

    /// For a single trial, whose steps are all the progress there is.
    pub fn count(&self, done: usize, total: usize) {
        self.bar.set_length(total as u64);
        self.bar.set_position(done as u64);
        self.line(&format!("[{}/{total}] {}", done + 1, self.activity));
    }

    fn line(&self, text: &str) {
        if self.bar.is_hidden() {
            output::note(text);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
