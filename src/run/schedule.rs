//! Which trial comes next: the plan's own order, a search's choice under a budget, a trial that was
//! disturbed, or one that helps to settle a verdict.

use std::{
    collections::{HashMap, HashSet},
    time::SystemTime,
};

use anyhow::Result;

use super::{Pace, retakes::Retakes};
use crate::{
    analysis::{Names, Question},
    model::{Budget, Choice, Configuration, Forecast, Shard, Stage, Status, Trial},
    plan::{Plan, Slot},
    search::{self, Search},
    store::Results,
};

/// How far a run goes.
pub struct Extent {
    pub shard: Option<Shard>,
    pub budget: Option<Budget>,
    /// Whether it runs the plan's own trials, as far as the budget goes.
    pub follows_plan: bool,
    /// Whether it goes on until the verdicts are settled.
    pub settles: bool,
    /// Whether a disturbed trial is measured again.
    pub retakes: bool,
}

/// How far a run has come, in trials.
#[derive(Clone, Copy)]
pub struct Tally {
    pub done: usize,
    pub total: usize,
    pub forecast: Forecast,
}

pub struct Schedule<'a> {
    pub plan: &'a Plan,
    pub names: Names,
    extent: Extent,
    places: HashMap<&'a Configuration, usize>,
    /// What the report will see, without earlier runs' failures, which are tried again.
    results: Results,
    question: Question,
    search: Search,
    /// Not yet run, the next one last.
    waiting: Vec<Slot>,
    taken: HashSet<Slot>,
    retakes: Retakes,
    pace: Pace,
    done: usize,
    /// The trials that were disturbed and then measured again, which cost a budget nothing.
    in_vain: usize,
    /// How many more trials settling is expected to take.
    to_settle: usize,
    /// In this run. An earlier failure has been tried again, or is no longer asked for.
    pub failures: usize,
}

impl<'a> Schedule<'a> {
    /// `results` holds the trials so far, those of other shards included.
    pub fn new(plan: &'a Plan, mut results: Results, extent: Extent, pace: Pace) -> Result<Self> {
        results.trials.retain(|trial| trial.status == Status::Ok);
        let places: HashMap<_, _> = plan.configurations.iter().zip(0..).collect();
        let taken: HashSet<_> =
            results.trials.iter().filter_map(|one| slot_of(one, &places)).collect();
        let slots =
            plan.slots(extent.shard).filter(|slot| extent.follows_plan && !taken.contains(slot));
        let mut waiting: Vec<_> = slots.collect();
        waiting.reverse();
        let settles = extent.settles && plan.benchmark.repeats < results.settling().max_repeats;
        let usual =
            results.settling().usual_trials(plan.configurations.len(), plan.baselines.len().max(1));
        Ok(Self {
            plan,
            names: Names::of(&[&results]),
            extent,
            places,
            question: Question::of(&results, &Choice::default())?,
            search: Search::new(results.sweep.as_ref().map_or(0, |sweep| sweep.seed)),
            results,
            waiting,
            taken,
            retakes: Retakes::default(),
            pace,
            done: 0,
            in_vain: 0,
            to_settle: if settles { usual } else { 0 },
            failures: 0,
        })
    }

    /// Counts the folder's own finished trials. Those that were disturbed are measured again.
    pub fn resume_after(&mut self, earlier: &[Trial]) {
        let finished = earlier.iter().filter(|trial| trial.status == Status::Ok);
        let finished = finished.filter_map(|trial| Some((slot_of(trial, &self.places)?, trial)));
        let (disturbed, sound): (Vec<_>, Vec<_>) =
            finished.partition(|(_, trial)| self.question.goal.was_disturbed(trial));
        sound.iter().for_each(|(slot, trial)| self.pace.record(slot.configuration, trial));
        self.done += sound.len();
        // A requeued shard may have made up for one on another host.
        let mut covered: HashSet<_> = sound.into_iter().map(|(slot, _)| slot).collect();
        for (slot, trial) in disturbed.into_iter().filter(|(slot, _)| covered.insert(*slot)) {
            self.retakes.inherit(slot, trial.stage);
        }
    }

    /// Returns whether the trial was disturbed, and will be measured again.
    pub fn record(&mut self, slot: Slot, trial: &Trial) -> bool {
        if !self.taken.insert(slot) {
            let places = &self.places;
            self.results
                .trials
                .retain(|old| old.host != trial.host || slot_of(old, places) != Some(slot));
        }
        self.results.trials.push(Trial { steps: Vec::new(), ..trial.clone() });
        self.pace.record(slot.configuration, trial);
        self.failures += usize::from(trial.status == Status::Failed);
        let disturbed = self.extent.retakes && self.question.goal.was_disturbed(trial);
        let again = self.retakes.record(slot, trial.stage, disturbed);
        *(if again { &mut self.in_vain } else { &mut self.done }) += 1;
        again
    }

    fn open_slots(&self) -> impl Iterator<Item = &Slot> {
        self.waiting.iter().rev().filter(|slot| !self.taken.contains(slot))
    }

    /// How many more trials the budget pays for.
    fn affordable(&self) -> usize {
        match self.extent.budget {
            None => usize::MAX,
            Some(Budget::Trials(trials)) => trials.saturating_sub(self.done),
            Some(Budget::Time(time)) => self.pace.trials_within(time),
        }
    }

    /// `next` is the trial that is about to begin.
    pub fn tally(&self, next: Option<Slot>) -> Tally {
        let (open, further) = (self.open_slots().count(), self.retakes.len() + self.to_settle);
        let left = (open + further).min(self.affordable());
        let planned: f64 = self.open_slots().map(|slot| self.pace.of(slot.configuration)).sum();
        let seconds = match left.checked_sub(open) {
            Some(further) => planned + further as f64 * self.pace.average(),
            None => left as f64 * self.pace.average(),
        };
        let trial = next.map_or(seconds, |slot| self.pace.of(slot.configuration));
        let (rest, timed) = ((seconds - trial).max(0.0), self.pace.spent);
        let forecast = Forecast { made_at: SystemTime::now(), trial, rest, timed };
        let done = self.done + self.in_vain;
        Tally { done, total: done + left, forecast }
    }

    pub fn next(&mut self) -> Option<(Slot, Option<Stage>)> {
        let affordable = Some(self.affordable()).filter(|trials| *trials > 0)?;
        let (open, planned) = (self.open_slots().count(), self.plan.configurations.len());
        let is_single = self.extent.settles && self.plan.benchmark.repeats == 1;
        let searches = search::is_needed(affordable, open, if is_single { planned } else { 0 });
        // What disturbed a trial is likelier to be over later on, so the plan goes first.
        if let Some(slot) = self.open_slots().next().filter(|_| !searches) {
            return Some((*slot, None));
        }
        if let Some(retake) = self.retakes.next() {
            return Some(retake);
        }
        let (results, question, places) = (&self.results, &self.question, &self.places);
        let most = results.settling().max_repeats as usize;
        let allowance = |one: &Configuration| if places.contains_key(one) { most } else { 0 };
        let (next, stage) = if searches {
            self.search.next(results, question, &allowance, affordable)?
        } else if self.extent.settles {
            self.to_settle = search::trials_to_settle(results, question, &allowance).max(1);
            (search::settle(results, question, &allowance)?, Stage::Final)
        } else {
            return None;
        };
        let configuration = *places.get(&next)?;
        let mut slots = (1..).map(|repeat| Slot { configuration, repeat });
        Some((slots.find(|slot| !self.taken.contains(slot))?, Some(stage)))
    }
}

fn slot_of(trial: &Trial, places: &HashMap<&Configuration, usize>) -> Option<Slot> {
    Some(Slot { configuration: *places.get(&trial.configuration)?, repeat: trial.repeat })
}
