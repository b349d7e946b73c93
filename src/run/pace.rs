//! How long trials take: the plan's guesses, corrected by the trials that have been timed.

use std::time::Duration;

use crate::{
    model::{Machine, Status, Trial},
    plan::{Plan, estimate},
};

pub struct Pace {
    /// For each configuration, in seconds.
    guesses: Vec<f64>,
    /// What the timed trials took, and what they were guessed to take.
    pub(super) spent: f64,
    guessed: f64,
    /// Serves until a trial has been timed.
    first_correction: f64,
}

impl Pace {
    pub fn new(plan: &Plan, machine: &Machine, correction: Option<f64>) -> Self {
        let guess = |one| estimate::guess(one, &plan.benchmark, machine);
        Self {
            guesses: plan.configurations.iter().map(guess).collect(),
            spent: 0.0,
            guessed: 0.0,
            first_correction: correction.unwrap_or(1.0),
        }
    }

    pub(super) fn record(&mut self, configuration: usize, trial: &Trial) {
        let Some(seconds) = trial.seconds else { return };
        // A trial that fails early says nothing about how long the others take.
        let ran = trial.status == Status::Ok;
        self.guessed += if ran { self.guesses[configuration] } else { seconds / self.correction() };
        self.spent += seconds;
    }

    fn correction(&self) -> f64 {
        if self.guessed > 0.0 { self.spent / self.guessed } else { self.first_correction }
    }

    /// The seconds of one trial of a configuration.
    pub(super) fn of(&self, configuration: usize) -> f64 {
        self.correction() * self.guesses[configuration]
    }

    pub(super) fn average(&self) -> f64 {
        self.correction() * self.guesses.iter().sum::<f64>() / self.guesses.len().max(1) as f64
    }

    /// How many more trials fit, if all of them together may take this long.
    pub(super) fn trials_within(&self, time: Duration) -> usize {
        let trials = ((time.as_secs_f64() - self.spent) / self.average()) as usize;
        // A guess alone must not end a sweep before it has begun.
        if self.spent == 0.0 { trials.max(1) } else { trials }
    }
}
