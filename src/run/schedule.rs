//! Which trial comes next: the plan's own order, or the search's choice under a budget.

use std::collections::{HashMap, HashSet};

use crate::{
    model::{Budget, Goal, Machine, Shard, Stage, Status, Trial},
    plan::{Plan, Slot, estimate},
    search::{Limits, Observation, Search},
};

pub struct Schedule<'a> {
    pub plan: &'a Plan,
    goal: Goal,
    budget: Option<(Budget, Search)>,
    /// Not yet run, the next one last.
    waiting: Vec<Slot>,
    taken: HashSet<Slot>,
    history: Vec<Observation>,
    /// For each configuration, in seconds.
    guesses: Vec<f64>,
    /// What the timed trials took, and what they were guessed to take.
    spent: f64,
    guessed: f64,
    /// Serves until a trial has been timed.
    first_correction: f64,
    /// In this run. An earlier failure has been tried again, or is no longer asked for.
    pub failures: usize,
}

impl<'a> Schedule<'a> {
    pub fn new(
        plan: &'a Plan,
        goal: Goal,
        shard: Option<Shard>,
        machine: &Machine,
        correction: Option<f64>,
    ) -> Self {
        let mut waiting: Vec<_> = plan.slots(shard).collect();
        waiting.reverse();
        Self {
            plan,
            goal,
            budget: None,
            waiting,
            taken: HashSet::new(),
            history: Vec::new(),
            guesses: plan
                .configurations
                .iter()
                .map(|one| estimate::guess(one, &plan.benchmark, machine))
                .collect(),
            spent: 0.0,
            guessed: 0.0,
            first_correction: correction.unwrap_or(1.0),
            failures: 0,
        }
    }

    pub fn limit_to(&mut self, budget: Budget, seed: u64) {
        let limits =
            Limits { seed, fresh: self.plan.benchmark.repeats.max(2) as usize, draws: usize::MAX };
        self.budget =
            Some((budget, Search::new(&self.plan.configurations, &self.plan.baselines, limits)));
    }

    /// Counts the finished trials of an earlier run. Failed ones are tried again.
    pub fn resume_after(&mut self, earlier: &[Trial]) {
        let places: HashMap<_, _> = self.plan.configurations.iter().zip(0..).collect();
        for trial in earlier.iter().filter(|trial| trial.status == Status::Ok) {
            if let Some(&configuration) = places.get(&trial.configuration) {
                self.record(Slot { configuration, repeat: trial.repeat }, trial);
            }
        }
        self.waiting.retain(|slot| !self.taken.contains(slot));
    }

    pub fn record(&mut self, slot: Slot, trial: &Trial) {
        self.taken.insert(slot);
        self.failures += usize::from(trial.status == Status::Failed);
        let log_score = self.goal.trusted_log_score(trial);
        self.history.push(Observation {
            configuration: slot.configuration,
            log_score,
            stage: trial.stage,
        });
        if let Some(seconds) = trial.seconds {
            self.spent += seconds;
            // A trial that fails early says nothing about how long the others take.
            let ran = trial.status == Status::Ok;
            self.guessed +=
                if ran { self.guesses[slot.configuration] } else { seconds / self.correction() };
        }
    }

    fn correction(&self) -> f64 {
        if self.guessed > 0.0 { self.spent / self.guessed } else { self.first_correction }
    }

    fn open_slots(&self) -> impl Iterator<Item = &Slot> {
        self.waiting.iter().rev().filter(|slot| !self.taken.contains(slot))
    }

    fn seconds_per_trial(&self) -> f64 {
        self.correction() * self.guesses.iter().sum::<f64>() / self.guesses.len().max(1) as f64
    }

    /// How many more trials the budget pays for.
    fn affordable(&self) -> usize {
        match self.budget {
            None => usize::MAX,
            Some((Budget::Trials(trials), _)) => trials.saturating_sub(self.history.len()),
            Some((Budget::Time(time), _)) => {
                let trials =
                    ((time.as_secs_f64() - self.spent) / self.seconds_per_trial()) as usize;
                // A guess alone must not end a sweep before it has begun.
                if self.history.is_empty() { trials.max(1) } else { trials }
            }
        }
    }

    /// Trials done, trials in all, and seconds left.
    pub fn progress(&self) -> (usize, usize, f64) {
        let (done, open, affordable) =
            (self.history.len(), self.open_slots().count(), self.affordable());
        if affordable < open {
            return (done, done + affordable, affordable as f64 * self.seconds_per_trial());
        }
        let guessed: f64 = self.open_slots().map(|slot| self.guesses[slot.configuration]).sum();
        (done, done + open, guessed * self.correction())
    }

    pub fn next(&mut self) -> Option<(Slot, Option<Stage>)> {
        let affordable = self.affordable();
        // A budget that covers all the rest needs no search.
        if self.open_slots().nth(affordable.min(self.waiting.len())).is_none() {
            return self.open_slots().next().map(|slot| (*slot, None));
        }
        let (_, search) = self.budget.as_mut()?;
        let (configuration, stage) = search.next(&self.history, affordable)?;
        let slot = (1..)
            .map(|repeat| Slot { configuration, repeat })
            .find(|slot| !self.taken.contains(slot))?;
        Some((slot, Some(stage)))
    }
}
