//! Shows a run's events: as bars on a terminal, and as plain lines elsewhere.

use std::{
    fmt::Write,
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

use super::output;
use crate::{
    model::{Forecast, printable, roughly},
    trial::Event,
};

const TEMPLATE: &str = "{wide_bar:.cyan/blue} {prefix}{left}\n{spinner:.cyan} {wide_msg}";
/// A long phase gets a line at each quarter, and between them after this long.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

pub struct Progress {
    bar: ProgressBar,
    trial: String,
    activity: String,
    /// The last percentage of a long phase that got a line of its own, and when.
    told: (u64, Instant),
}

/// The time left is worked out at each tick, since one phase may take hours.
fn style(forecast: Option<Forecast>) -> ProgressStyle {
    let left = move |_: &ProgressState, text: &mut dyn Write| {
        if let Some(forecast) = forecast {
            write!(text, ", about {} left", roughly(forecast.seconds_left())).ok();
        }
    };
    let style = ProgressStyle::with_template(TEMPLATE);
    style.unwrap_or_else(|_| ProgressStyle::default_bar()).with_key("left", left)
}

impl Progress {
    pub fn new(activity: &str) -> Self {
        let bar = ProgressBar::new(1).with_style(style(None)).with_message(activity.to_owned());
        if bar.is_hidden() {
            output::note(activity);
        } else {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self { bar, trial: String::new(), activity: String::new(), told: (0, Instant::now()) }
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::TrialStarted { label, repeat, done, total, forecast } => {
                self.trial = format!("{}, repeat {repeat}: ", printable(&label));
                let (place, left) =
                    (format!("{}/{total}", done + 1), roughly(forecast.seconds_left()));
                self.bar.set_length(total as u64);
                self.bar.set_position(done as u64);
                self.bar.set_prefix(format!("trial {place}"));
                self.bar.set_style(style(Some(forecast)));
                self.line(&format!("[{place}] {}about {left} left", self.trial));
            }
            Event::Activity(activity) => self.begin(&activity),
            Event::Advance { phase, percent } => self.advance(&phase, percent),
            Event::TrialEnded { failure: None } => self.bar.inc(1),
            Event::TrialEnded { failure: Some(reason) } => {
                self.bar.suspend(|| output::warn(&format!("{}{reason}", self.trial)))
            }
            Event::Warning(warning) => self.bar.suspend(|| output::warn(&warning)),
            Event::Echo(_) | Event::Printed { .. } => {}
        }
    }

    fn begin(&mut self, activity: &str) {
        (self.activity, self.told) = (printable(activity), (0, Instant::now()));
        self.bar.set_message(format!("{}{}", self.trial, self.activity));
        if !self.trial.is_empty() {
            self.line(&format!("  {}", self.activity));
        }
    }

    fn advance(&mut self, phase: &str, percent: u64) {
        if printable(phase) != self.activity {
            self.begin(phase);
        }
        self.bar.set_message(format!("{}{} {percent}%", self.trial, self.activity));
        let (last, at) = self.told;
        if percent / 25 > last / 25 || percent > last && at.elapsed() > LONGEST_SILENCE {
            self.told = (percent, Instant::now());
            self.line(&format!("  {} {percent}%", self.activity));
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
