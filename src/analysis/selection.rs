//! Which candidate to bet on, how likely another is to beat it, and what to measure next.

use std::cmp::Reverse;

use itertools::Itertools;
use rand::{Rng, RngExt};
use rand_distr::ChiSquared;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Basis, Candidate, CandidateSet, Question, evidence, posterior::Posterior};
use crate::model::Axis;

/// A verdict is settled once the chance of a better answer is this small. The promise is 5%, and
/// the other half is kept for where the truth is unlike the model.
pub(super) const RISK: f64 = 0.025;
/// The configurations' own effects are taken to be at least this many tolerances.
const LEAST_OWN: f64 = 0.8;
/// Beside the leader, so many rivals take turns, if each is this much of the likeliest's threat.
pub(super) const MOST_RIVALS: usize = 3;
pub(super) const LESSER_THREAT: f64 = 1.0 / 3.0;
/// Where the verdict can no longer be settled, a smaller threat is not worth a trial.
const WORTH_A_TRIAL: f64 = 0.01;
/// So many safer candidates are tried in the place of the leader.
pub(super) const MOST_SAFER: usize = 6;
const MOST_PROJECTED: usize = 10_000;

/// Candidates go by their places in the set.
pub struct Selection<'a> {
    pub set: &'a CandidateSet<'a>,
    /// The logarithm of each one's expected score.
    pub(super) expected: Vec<Option<f64>>,
    /// The candidates that have an outlier among their repeats.
    pub(super) with_outliers: Vec<usize>,
    pub choice: Option<usize>,
    /// The choice is the safest that is as good as the best, and would otherwise have been another.
    pub(super) is_for_safety: bool,
    /// `None` without repeats.
    model: Option<Model>,
    /// Of the choice, the likeliest first.
    rivals: Vec<Rival>,
    margin: f64,
}

struct Model {
    posterior: Posterior,
    /// Of one trial.
    variance: f64,
    tails: StudentsT,
}

#[derive(Clone, Copy)]
struct Rival {
    place: usize,
    /// Its expected score less the choice's, and the variance of that.
    lead: f64,
    variance: f64,
    /// The chance that it beats the choice by more than the tolerance.
    threat: f64,
}

impl Model {
    fn beyond(&self, margin: f64, lead: f64, variance: f64) -> f64 {
        self.tails.sf((margin - lead) / variance.max(1e-18).sqrt())
    }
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
            with_outliers: Vec::new(),
            choice: None,
            is_for_safety: false,
            model: None,
            rivals: Vec::new(),
            margin,
        };
        if matches!(set.basis, Basis::Flagged | Basis::Runs) {
            return selection;
        }
        selection.model = selection.weigh();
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
            selection.prefer_safety(baseline);
        }
        selection
    }

    /// Takes the safest candidate that is surely within the tolerance of the best.
    fn prefer_safety(&mut self, baseline: Option<usize>) {
        let Some(choice) = self.choice else { return };
        let outlook = |place: usize| &self.set.candidates[place].outlook;
        let is_close = |place: &usize| {
            self.expected[*place].map(|own| own + self.margin) >= self.expected[choice]
        };
        let safer = self
            .scored()
            .filter(|place| outlook(*place).is_safer_than(outlook(choice)) && is_close(place));
        let safest_first = safer.sorted_by_key(|place| {
            (outlook(*place).risk_class(), baseline != Some(*place), Reverse(self.merit(*place)))
        });
        for place in safest_first.take(MOST_SAFER) {
            let earlier = self.rivals_of(place);
            let earlier = std::mem::replace(&mut self.rivals, earlier);
            if self.is_sure_of(place) {
                (self.choice, self.is_for_safety) = (Some(place), true);
                return;
            }
            self.rivals = earlier;
        }
    }

    fn merit(&self, place: usize) -> Option<i64> {
        self.expected[place].map(|log| (log * 1e7).round() as i64)
    }

    fn weigh(&mut self) -> Option<Model> {
        let candidates = &self.set.candidates;
        let scores = candidates.iter().map(|one| one.scores().collect()).collect_vec();
        let (evidence, noise) = evidence::weigh(&scores, self.set.noise()?);
        let configurations = candidates.iter().map(|one| one.configuration).collect_vec();
        let posterior = Posterior::of(&configurations, &evidence, LEAST_OWN * self.margin)?;
        self.with_outliers =
            evidence.iter().positions(|one| one.is_some_and(|one| one.has_outlier)).collect();
        for (own, posterior_means) in self.expected.iter_mut().zip(&posterior.expected) {
            *own = own.and(Some(*posterior_means));
        }
        let tails = StudentsT::new(0.0, 1.0, noise.freedom.min(1e3)).ok()?;
        Some(Model { posterior, variance: noise.variance, tails })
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
        let Some(model) = &self.model else { return Vec::new() };
        let rival = |place: usize| {
            let lead = model.posterior.expected[place] - model.posterior.expected[choice];
            let variance = model.posterior.variance(&[(place, 1.0), (choice, -1.0)]);
            Rival { place, lead, variance, threat: model.beyond(self.margin, lead, variance) }
        };
        let rivals = self.contestants().filter(|place| *place != choice).map(rival);
        rivals.sorted_by(|one, other| other.threat.total_cmp(&one.threat)).collect()
    }

    /// The logarithm of each one's expected score, also where only its like have been measured.
    pub(super) fn posterior_means(&self) -> Option<&[f64]> {
        Some(&self.model.as_ref()?.posterior.expected)
    }

    /// What the true scores may be, with Student's tails for the uncertain noise.
    pub(super) fn draw(&self, random: &mut impl Rng) -> Option<Vec<f64>> {
        let model = self.model.as_ref()?;
        let freedom = model.tails.freedom();
        let stretch = (freedom / random.sample(ChiSquared::new(freedom).ok()?)).sqrt();
        Some(model.posterior.draw(stretch, random))
    }

    pub(super) fn repeats(&self, place: usize) -> usize {
        self.set.candidates[place].scores().count()
    }

    /// The sum of the threats bounds the chance that any comes true. One score may be an outlier.
    fn is_sure_of(&self, choice: usize) -> bool {
        let unopposed = self.contestants().all(|place| place == choice);
        let proven = self.model.is_some() && self.repeats(choice) > 1 && risk(&self.rivals) <= RISK;
        self.set.unlisted == 0 && (unopposed || proven)
    }

    pub fn is_settled(&self) -> bool {
        self.choice.is_some_and(|choice| self.is_sure_of(choice))
    }

    /// The share by which the choice trails the best at most, with 95% confidence.
    pub(super) fn could_lose(&self) -> Option<f64> {
        let model =
            self.model.as_ref().filter(|_| self.choice.is_some() && self.set.unlisted == 0)?;
        let (mut low, mut high) = (0.0, 10.0);
        while high - low > 1e-4 {
            let margin = f64::midpoint(low, high);
            let threats =
                self.rivals.iter().map(|one| model.beyond(margin, one.lead, one.variance));
            *(if threats.sum::<f64>() > RISK { &mut low } else { &mut high }) = margin;
        }
        Some(1.0 - (-low).exp())
    }

    /// The contender that has waited longest, so that they take turns and drift favours none.
    /// `None` once the verdict is settled, or no candidate that `is_open` could change it.
    pub fn next(&self, is_open: &dyn Fn(&Candidate) -> bool) -> Option<usize> {
        let candidates = &self.set.candidates;
        let is_open = |place: &usize| is_open(&candidates[*place]);
        let Some(choice) = self.choice else {
            return self
                .contestants()
                .filter(is_open)
                .find(|place| candidates[*place].attempts.is_empty());
        };
        if self.is_sure_of(choice) {
            return None;
        }
        if self.repeats(choice) < 2 && is_open(&choice) {
            return Some(choice);
        }
        if self.model.is_none() {
            return self
                .contestants()
                .filter(is_open)
                .min_by_key(|place| candidates[*place].latest());
        }
        let (open, closed): (Vec<Rival>, Vec<Rival>) =
            self.rivals.iter().partition(|one| is_open(&one.place));
        let hopeless = risk(&closed) > 0.8 * RISK || risk(&self.rivals) <= RISK;
        let rivals = likeliest(&open).filter(|one| !hopeless || one.threat > WORTH_A_TRIAL);
        let contenders = rivals.map(|one| one.place).chain(Some(choice).filter(is_open));
        contenders.min_by_key(|place| candidates[*place].latest())
    }

    /// What settling takes if the expected scores hold: candidates, each with its further trials.
    pub fn projection(&self) -> Vec<(usize, usize)> {
        let Some(choice) = self.choice.filter(|_| !self.is_settled()) else { return Vec::new() };
        let Some(model) = &self.model else {
            return self.contestants().map(|place| (place, 1)).collect();
        };
        let mut added = vec![0; self.expected.len()];
        added[choice] = usize::from(self.repeats(choice) < 2);
        let now = self.rivals.iter().filter(|one| one.threat > RISK / 1e4).collect_vec();
        let alone = |place: usize| model.posterior.variance(&[(place, 1.0)]);
        let (own, theirs) = (alone(choice), now.iter().map(|one| alone(one.place)).collect_vec());
        let after = |variance: f64, trials: usize| {
            (variance.recip() + trials as f64 / model.variance).recip()
        };
        while added.iter().sum::<usize>() < MOST_PROJECTED {
            let project = |(rival, theirs): (&&Rival, &f64)| {
                let left = after(own, added[choice]) + after(*theirs, added[rival.place]);
                let variance = rival.variance * left / (own + theirs);
                Rival {
                    threat: model.beyond(self.margin, rival.lead.min(0.0), variance),
                    ..**rival
                }
            };
            let rivals = now.iter().zip(&theirs).map(project);
            let rivals =
                rivals.sorted_by(|one, other| other.threat.total_cmp(&one.threat)).collect_vec();
            if risk(&rivals) <= RISK && added[choice] > 0 {
                break;
            }
            let step = 1 + added[choice] / 20;
            likeliest(&rivals)
                .map(|one| one.place)
                .chain([choice])
                .for_each(|place| added[place] += step);
        }
        let trials = added.into_iter().enumerate().filter(|(_, trials)| *trials > 0);
        trials.sorted_by_key(|(_, trials)| Reverse(*trials)).collect()
    }
}

fn risk(rivals: &[Rival]) -> f64 {
    rivals.iter().map(|rival| rival.threat).sum()
}

fn likeliest(rivals: &[Rival]) -> impl Iterator<Item = &Rival> {
    rivals.iter().take(MOST_RIVALS).filter(|one| one.threat >= LESSER_THREAT * rivals[0].threat)
}
