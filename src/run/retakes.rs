//! Trials that lost their score to something that may pass, and are measured again.

use std::collections::{HashMap, VecDeque};

use crate::{model::Stage, plan::Slot};

/// Of one trial, in one run.
const MOST_ATTEMPTS: usize = 3;
/// After so many disturbed retakes in a row, the rest wait for the next run.
const MOST_IN_VAIN: usize = 4;

#[derive(Default)]
pub struct Retakes {
    queue: VecDeque<(Slot, Option<Stage>)>,
    attempts: HashMap<Slot, usize>,
    in_vain: usize,
}

impl Retakes {
    /// One that an earlier run left disturbed.
    pub fn inherit(&mut self, slot: Slot, stage: Option<Stage>) {
        self.queue.push_back((slot, stage));
    }

    /// Returns whether the trial is to be measured again.
    pub fn record(&mut self, slot: Slot, stage: Option<Stage>, disturbed: bool) -> bool {
        self.queue.retain(|(waiting, _)| *waiting != slot);
        let attempts = self.attempts.entry(slot).or_default();
        *attempts += 1;
        self.in_vain = if disturbed { self.in_vain + usize::from(*attempts > 1) } else { 0 };
        let again = disturbed && *attempts < MOST_ATTEMPTS && self.in_vain < MOST_IN_VAIN;
        self.queue.extend(again.then_some((slot, stage)));
        if self.in_vain >= MOST_IN_VAIN {
            self.queue.retain(|(waiting, _)| !self.attempts.contains_key(waiting));
        }
        again
    }

    pub fn next(&self) -> Option<(Slot, Option<Stage>)> {
        self.queue.front().copied()
    }

    pub fn len(&self) -> usize {
        self.queue.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The retakes after `count` disturbed trials, if the machine is quiet from retake `quiet` on.
    fn retakes(count: usize, quiet: usize) -> usize {
        let (mut retakes, mut taken) = (Retakes::default(), 0);
        for configuration in 0..count {
            assert!(retakes.record(Slot { configuration, repeat: 1 }, None, true));
        }
        while let Some((slot, stage)) = retakes.next() {
            retakes.record(slot, stage, taken < quiet);
            taken += 1;
        }
        taken
    }

    #[test]
    fn each_is_measured_again_but_a_machine_that_stays_busy_costs_little() {
        assert_eq!([retakes(20, 0), retakes(20, 2)], [20, 22]);
        assert_eq!([retakes(1, 99), retakes(20, 99)], [2, 4]);
    }
}
