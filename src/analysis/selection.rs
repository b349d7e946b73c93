//! Which candidate to bet on, how sure that is, and what to measure next.

use std::{cmp::Reverse, f64::consts::LN_2};

use itertools::Itertools;
use rand::Rng;

use super::{
    Basis, Candidate, CandidateSet, CloseCall, Question,
    close_call::takes_over_a_night,
    rivals::{LESSER_THREAT, Model, RISK, Rival, likeliest, risk},
};
use crate::{model::Axis, outlook::Outlook};

/// The noise is not known from fewer repeats than this, unless there are fewer contestants too.
const LEAST_REPEATS: usize = 3;
/// Where the verdict can no longer be settled, a smaller threat is not worth a trial.
const WORTH_A_TRIAL: f64 = 0.01;
/// So many safer candidates are tried in the place of the leader.
pub(super) const MOST_SAFER: usize = 6;

/// Candidates go by their places in the set.
pub struct Selection<'a> {
    pub set: &'a CandidateSet<'a>,
    /// The logarithm of each one's expected score.
    pub(super) expected: Vec<Option<f64>>,
    pub choice: Option<usize>,
    /// The choice is the safest that is as good as the best, and would otherwise have been another.
    pub(super) is_for_safety: bool,
    /// The safest that is expected to be as good as the best, whether or not that is sure.
    safest_hope: Option<usize>,
    /// Set once speed has been given up as what decides, with what settling would have taken.
    close_call: Option<(CloseCall, Vec<(usize, usize)>)>,
    /// `None` without repeats.
    model: Option<Model>,
    /// Of the choice, the likeliest first.
    rivals: Vec<Rival>,
    margin: f64,
}

impl<'a> Selection<'a> {
    pub fn of(set: &'a CandidateSet<'a>, question: &Question) -> Self {
        let (candidates, margin) = (&set.candidates, question.margin());
        let means = candidates
            .iter()
            .map(Candidate::sample)
            .map(|one| (one.count > 0.0).then_some(one.mean));
        let mut selection = Self {
            set,
            expected: means.collect(),
            choice: None,
            is_for_safety: false,
            safest_hope: None,
            close_call: None,
            model: None,
            rivals: Vec::new(),
            margin,
        };
        if matches!(set.basis, Basis::Flagged | Basis::Runs) {
            return selection;
        }
        selection.model = Model::of(set, margin);
        if let Some(Model { posterior, .. }) = &selection.model {
            let pairs = selection.expected.iter_mut().zip(&posterior.expected);
            pairs.for_each(|(own, borrowed)| *own = own.and(Some(*borrowed)));
        }
        let baseline = selection.baseline_worth_keeping(question);
        selection.choice = selection.leader(baseline);
        // A change must be able to matter to be worth making.
        for choice in baseline.into_iter().chain(selection.choice) {
            selection.rivals = selection.rivals_of(choice);
            if selection.is_sure_of(choice) {
                selection.choice = Some(choice);
                break;
            }
        }
        if question.defaults.weighs_risk {
            selection.spare_ssds(baseline);
            selection.prefer_safety(baseline);
        }
        selection
    }

    fn outlook(&self, place: usize) -> &'a Outlook {
        &self.set.candidates[place].outlook
    }

    /// Those that are expected within the tolerance of the best, and that `beat` the choice otherwise.
    fn as_good(&self, beat: fn(&Outlook, &Outlook) -> bool) -> impl Iterator<Item = usize> {
        let best = self.leader(None).and_then(|place| self.expected[place]);
        self.scored().filter(move |place| {
            self.expected[*place].map(|own| own + self.margin) >= best
                && self.choice.is_some_and(|it| beat(self.outlook(*place), self.outlook(it)))
        })
    }

    /// It is for the SSDs to show their worth, so this asks for no confidence.
    fn spare_ssds(&mut self, baseline: Option<usize>) {
        let plainest = self.as_good(Outlook::spares_ssds_of).min_by_key(|place| {
            let ssds = self.outlook(*place).fast_devices;
            (ssds, baseline != Some(*place), Reverse(self.merit(*place)))
        });
        if let Some(place) = plainest {
            (self.choice, self.rivals) = (Some(place), self.rivals_of(place));
        }
    }

    fn safest_first(&self, baseline: Option<usize>) -> Vec<usize> {
        let safer = self.as_good(Outlook::is_safer_than).sorted_by_key(|place| {
            let (outlook, merit) = (self.outlook(*place), Reverse(self.merit(*place)));
            (outlook.risk_class(), outlook.fast_devices, baseline != Some(*place), merit)
        });
        safer.take(MOST_SAFER).collect()
    }

    /// Takes the safest candidate that is surely within the tolerance of the best.
    fn prefer_safety(&mut self, baseline: Option<usize>) {
        let safest_first = self.safest_first(baseline);
        self.safest_hope = safest_first.first().copied();
        for place in safest_first {
            let earlier = self.rivals_of(place);
            let earlier = std::mem::replace(&mut self.rivals, earlier);
            if self.is_sure_of(place) {
                (self.choice, self.is_for_safety) = (Some(place), true);
                return;
            }
            self.rivals = earlier;
        }
    }

    /// Where settling would take more than a night, chooses among the leaders by safety, space and
    /// price. This is for a verdict alone: further trials go by speed.
    pub(super) fn call_if_close(&mut self, question: &Question, seconds_each: Option<f64>) {
        let projection = self.projection();
        let trials = projection.iter().map(|(_, trials)| trials).sum();
        let is_close = self.knows_noise() && takes_over_a_night(trials, seconds_each);
        let Some(choice) = self.choice.filter(|_| is_close) else { return };
        let bar = self.rivals.first().map_or(RISK, |top| RISK.max(LESSER_THREAT * top.threat));
        let close = self.rivals.iter().filter(|one| one.lead >= -self.margin || one.threat >= bar);
        let close = close.map(|one| one.place).filter(|place| self.expected[*place].is_some());
        let leaders =
            [choice].into_iter().chain(close.sorted_by_key(|place| Reverse(self.merit(*place))));
        let leaders = leaders.map(|place| (place, &self.set.candidates[place].outlook)).collect();
        if let Some((place, call)) = CloseCall::among(leaders, question.defaults.weighs_risk) {
            (self.choice, self.rivals) = (Some(place), self.rivals_of(place));
            self.close_call = Some((call, projection));
        }
    }

    pub(super) fn close_call(&self) -> Option<CloseCall> {
        Some(self.close_call.as_ref()?.0)
    }

    fn merit(&self, place: usize) -> Option<i64> {
        self.expected[place].map(|log| (log * 1e7).round() as i64)
    }

    /// The candidates that have an outlier among their repeats.
    pub(super) fn with_outliers(&self) -> &[usize] {
        self.model.as_ref().map_or(&[], |model| &model.with_outliers)
    }

    /// Nobody chose a baseline's level or directory that is merely the first in its list.
    pub(super) fn baseline_worth_keeping(&self, question: &Question) -> Option<usize> {
        let CandidateSet { candidates, baseline, .. } = self.set;
        let is_arbitrary = |axis: &Axis| {
            question.criteria.baseline.get(axis).is_empty()
                && !candidates.iter().map(|one| one.configuration.get(axis)).all_equal()
        };
        let baseline =
            baseline.filter(|_| ![Axis::Level, Axis::Directory].iter().any(is_arbitrary))?;
        self.scored().find(|place| candidates[*place].configuration == baseline)
    }

    fn contestants(&self) -> impl Iterator<Item = usize> {
        self.set.candidates.iter().positions(Candidate::can_win)
    }

    fn scored(&self) -> impl Iterator<Item = usize> {
        self.contestants().filter(|place| self.expected[*place].is_some())
    }

    /// Among equals neither rounding nor the order of the sweep's lists may decide.
    fn leader(&self, baseline: Option<usize>) -> Option<usize> {
        self.scored().max_set_by_key(|place| self.merit(*place)).into_iter().max_by_key(|place| {
            let configuration = self.set.candidates[*place].configuration;
            (
                baseline == Some(*place),
                self.set.candidates[*place].outlook.survives,
                Reverse(configuration),
            )
        })
    }

    fn rivals_of(&self, choice: usize) -> Vec<Rival> {
        let others = self.contestants().filter(|place| *place != choice);
        self.model.as_ref().map(|model| model.rivals(choice, others)).unwrap_or_default()
    }

    /// The logarithm of each one's expected score, also where only its like have been measured.
    pub(super) fn posterior_means(&self) -> Option<&[f64]> {
        Some(&self.model.as_ref()?.posterior.expected)
    }

    /// What the true scores may be.
    pub(super) fn draw(&self, random: &mut impl Rng) -> Option<Vec<f64>> {
        self.model.as_ref()?.draw(random)
    }

    pub(super) fn repeats(&self, place: usize) -> usize {
        self.set.candidates[place].scores().count()
    }

    /// Two repeats may agree by chance, and would then make every difference look certain.
    pub fn knows_noise(&self) -> bool {
        let repeats = (0..self.expected.len()).map(|place| self.repeats(place).saturating_sub(1));
        self.model.is_some() && repeats.sum::<usize>() >= LEAST_REPEATS.min(self.scored().count())
    }

    /// One score may be an outlier.
    fn is_sure_of(&self, choice: usize) -> bool {
        let unopposed = self.contestants().all(|place| place == choice);
        let proven = self.knows_noise() && self.repeats(choice) > 1 && risk(&self.rivals) <= RISK;
        self.set.unlisted == 0 && (unopposed || proven)
    }

    pub fn is_settled(&self) -> bool {
        self.close_call.is_none() && self.choice.is_some_and(|choice| self.is_sure_of(choice))
    }

    /// The share by which the choice trails the best at most, with 95% confidence.
    pub(super) fn could_lose(&self) -> Option<f64> {
        let model = self.model.as_ref().filter(|_| self.set.unlisted == 0)?;
        Some(model.could_lose(self.choice?, &self.rivals))
    }

    /// Those with one score on which the answer rests, whether it is settled or not: the choice, a
    /// safer one that may be as good, the baseline of its gain, and any that might win had its one
    /// trial not broken a rule.
    fn unconfirmed(&self) -> impl Iterator<Item = usize> {
        let CandidateSet { candidates, baseline, .. } = self.set;
        let baseline =
            self.contestants().find(|place| Some(candidates[*place].configuration) == *baseline);
        let bar = self.choice.and_then(|choice| self.expected[choice]);
        let might_win = move |place: &usize| {
            let Candidate { objections, is_eligible, .. } = &candidates[*place];
            // A stall may have halved its score too.
            let hope = self.expected[*place].map(|own| own + LN_2);
            !is_eligible && objections.are_near_misses() && hope >= bar
        };
        let near_misses = (0..candidates.len()).filter(might_win);
        let all =
            self.choice.into_iter().chain(self.safest_hope).chain(near_misses).chain(baseline);
        all.filter(|place| self.repeats(*place) == 1)
    }

    /// The contender that has waited longest, so that they take turns and drift favours none.
    /// `None` once the verdict is settled, or no candidate that `is_open` could change it.
    pub fn next(&self, is_open: &dyn Fn(&Candidate) -> bool) -> Option<usize> {
        let candidates = &self.set.candidates;
        let is_open = |place: &usize| is_open(&candidates[*place]);
        let latest = |place: &usize| candidates[*place].latest();
        if let Some(place) = self.unconfirmed().find(is_open) {
            return Some(place);
        }
        let Some(choice) = self.choice else {
            return self.contestants().filter(is_open).find(|place| latest(place).is_none());
        };
        if self.is_sure_of(choice) {
            return None;
        }
        if self.model.is_none() {
            return self.contestants().filter(is_open).min_by_key(latest);
        }
        let (open, closed): (Vec<Rival>, Vec<Rival>) =
            self.rivals.iter().partition(|one| is_open(&one.place));
        let hopeless = risk(&closed) > 0.8 * RISK || risk(&self.rivals) <= RISK;
        let rivals = likeliest(&open).filter(|one| !hopeless || one.threat > WORTH_A_TRIAL);
        rivals.map(|one| one.place).chain(Some(choice).filter(is_open)).min_by_key(latest)
    }

    /// What settling takes if the expected scores hold: candidates, each with its further trials.
    /// Without repeats only the least is known, which is what it takes to learn the noise.
    pub fn projection(&self) -> Vec<(usize, usize)> {
        let Some(choice) = self.choice.filter(|_| !self.is_settled()) else { return Vec::new() };
        match (&self.close_call, &self.model) {
            (Some((_, projection)), _) => projection.clone(),
            (None, Some(model)) => model.projection(choice, &self.rivals),
            (None, None) => {
                let leaders = self.scored().sorted_by_key(|place| Reverse(self.merit(*place)));
                let unscored = self.contestants().filter(|place| self.expected[*place].is_none());
                leaders.take(LEAST_REPEATS).chain(unscored).map(|place| (place, 1)).collect()
            }
        }
    }
}
