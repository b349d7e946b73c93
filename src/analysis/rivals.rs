//! How likely each candidate is to beat a given one, and how many trials would rule that out.

use std::{cmp::Reverse, f64::consts::SQRT_2};

use itertools::{Itertools, izip};
use rand::{Rng, RngExt};
use rand_distr::{ChiSquared, StandardNormal};
use statrs::{
    distribution::{ContinuousCDF, StudentsT},
    function::erf::erfc,
};

use super::{
    CandidateSet, evidence,
    lone_score::{self, Gaussian, Hidden},
    posterior::Posterior,
};

/// A verdict is settled once the chance of a better answer is this small. The promise is 5%, and
/// the other half is kept for where the truth is unlike the model.
pub const RISK: f64 = 0.025;
/// Beside the leader, so many rivals take turns, if each is this much of the likeliest's threat.
pub const MOST_RIVALS: usize = 3;
pub const LESSER_THREAT: f64 = 1.0 / 3.0;
/// The configurations' own effects are taken to be at least this many tolerances.
const LEAST_OWN: f64 = 0.8;
/// Beyond this, Student's tails no longer change.
const MOST_FREEDOM: f64 = 1e3;
const MOST_PROJECTED: usize = 10_000;

/// What the true scores may be. Candidates go by their places in the set.
pub struct Model {
    pub posterior: Posterior,
    /// The candidates that have an outlier among their repeats.
    pub with_outliers: Vec<usize>,
    /// For each candidate. It is empty unless that has just one score.
    hidden: Vec<Vec<Hidden>>,
    /// Of one trial.
    variance: f64,
    tails: StudentsT,
    /// The tolerance on the log scale.
    margin: f64,
}

#[derive(Clone, Copy)]
pub struct Rival {
    pub place: usize,
    /// Its expected score less the choice's, and the variance of that.
    pub lead: f64,
    variance: f64,
    /// The chance that it beats the choice by more than the tolerance.
    pub threat: f64,
}

impl Model {
    /// `None` without repeats.
    pub fn of(set: &CandidateSet, margin: f64) -> Option<Self> {
        let scores = set.candidates.iter().map(|one| one.scores().collect_vec()).collect_vec();
        let (evidence, noise) = evidence::weigh(&scores, set.noise()?);
        let configurations = set.candidates.iter().map(|one| one.configuration).collect_vec();
        let posterior = Posterior::of(&configurations, &evidence, LEAST_OWN * margin)?;
        let hidden = |(place, scores): (usize, &Vec<f64>)| {
            let [mean] = scores[..] else { return Vec::new() };
            let measured = Gaussian { mean, variance: noise.variance };
            lone_score::hidden_by(measured, posterior.predicted(place, measured))
        };
        let has_outlier = evidence.iter().map(|one| one.is_some_and(|one| one.has_outlier));
        Some(Self {
            with_outliers: has_outlier.positions(|has| has).collect(),
            hidden: scores.iter().enumerate().map(hidden).collect(),
            variance: noise.variance,
            tails: StudentsT::new(0.0, 1.0, noise.freedom.min(MOST_FREEDOM)).ok()?,
            posterior,
            margin,
        })
    }

    /// The likeliest first.
    pub fn rivals(&self, choice: usize, others: impl Iterator<Item = usize>) -> Vec<Rival> {
        let rival = |place: usize| {
            let lead = self.posterior.expected[place] - self.posterior.expected[choice];
            let variance = self.posterior.variance(&[(place, 1.0), (choice, -1.0)]);
            let rival = Rival { place, lead, variance, threat: 0.0 };
            Rival { threat: self.threat(&rival, choice, self.margin), ..rival }
        };
        likeliest_first(others.map(rival))
    }

    /// The chance that a candidate's only trial was an outlier, and hides a lead of over `margin`.
    fn hidden_threat(&self, place: usize, choice: usize, margin: f64) -> f64 {
        let bar = self.posterior.expected[choice] + margin;
        let threat = |Hidden { chance, score }: &Hidden| {
            chance * erfc((bar - score.mean) / score.variance.sqrt() / SQRT_2) / 2.0
        };
        self.hidden[place].iter().map(threat).sum()
    }

    fn threat(&self, rival: &Rival, choice: usize, margin: f64) -> f64 {
        beyond(self.tails, margin, rival.lead, rival.variance)
            + self.hidden_threat(rival.place, choice, margin)
    }

    /// The share by which the choice trails the best at most, with 95% confidence.
    pub fn could_lose(&self, choice: usize, rivals: &[Rival]) -> f64 {
        let (mut low, mut high) = (0.0, 10.0);
        while high - low > 1e-4 {
            let margin = f64::midpoint(low, high);
            let threats = rivals.iter().map(|one| self.threat(one, choice, margin));
            *(if threats.sum::<f64>() > RISK { &mut low } else { &mut high }) = margin;
        }
        1.0 - (-low).exp()
    }

    /// One draw of all true scores, with Student's tails for the uncertain noise.
    pub fn draw(&self, random: &mut impl Rng) -> Option<Vec<f64>> {
        let freedom = self.tails.freedom();
        let stretch = (freedom / random.sample(ChiSquared::new(freedom).ok()?)).sqrt();
        let mut scores = self.posterior.draw(stretch, random);
        for (drawn, kinds) in izip!(&mut scores, &self.hidden) {
            if let Some(Hidden { score, .. }) =
                kinds.iter().find(|kind| random.random::<f64>() < kind.chance)
            {
                let normal: f64 = random.sample(StandardNormal);
                *drawn = score.mean + score.variance.sqrt() * normal;
            }
        }
        Some(scores)
    }

    /// What settling takes if the expected scores hold: candidates, each with its further trials.
    pub fn projection(&self, choice: usize, rivals: &[Rival]) -> Vec<(usize, usize)> {
        let mut added = vec![0; self.hidden.len()];
        let now = rivals.iter().filter(|one| one.threat > RISK / 1e4).collect_vec();
        let alone = |place: usize| self.posterior.variance(&[(place, 1.0)]);
        let (own, theirs) = (alone(choice), now.iter().map(|one| alone(one.place)).collect_vec());
        let after = |variance: f64, trials: usize| {
            (variance.recip() + trials as f64 / self.variance).recip()
        };
        while added.iter().sum::<usize>() < MOST_PROJECTED {
            // The further trials also make the noise better known.
            let freedom = self.tails.freedom() + added.iter().sum::<usize>() as f64;
            let tails = StudentsT::new(0.0, 1.0, freedom.min(MOST_FREEDOM)).unwrap_or(self.tails);
            let project = |(rival, theirs): (&&Rival, &f64)| {
                let left = after(own, added[choice]) + after(*theirs, added[rival.place]);
                let variance = rival.variance * left / (own + theirs);
                let hidden = match added[rival.place] {
                    0 => self.hidden_threat(rival.place, choice, self.margin),
                    _ => 0.0,
                };
                let threat = beyond(tails, self.margin, rival.lead.min(0.0), variance) + hidden;
                Rival { threat, ..**rival }
            };
            let rivals = likeliest_first(now.iter().zip(&theirs).map(project));
            if risk(&rivals) <= RISK {
                break;
            }
            let step = 1 + added[choice] / 20;
            let turns = likeliest(&rivals).map(|one| one.place).chain([choice]);
            turns.for_each(|place| added[place] += step);
        }
        added[choice] = added[choice].max(1);
        let trials = added.into_iter().enumerate().filter(|(_, trials)| *trials > 0);
        trials.sorted_by_key(|(_, trials)| Reverse(*trials)).collect()
    }
}

fn beyond(tails: StudentsT, margin: f64, lead: f64, variance: f64) -> f64 {
    tails.sf((margin - lead) / variance.max(1e-18).sqrt())
}

fn likeliest_first(rivals: impl Iterator<Item = Rival>) -> Vec<Rival> {
    rivals.sorted_by(|one, other| other.threat.total_cmp(&one.threat)).collect()
}

/// The sum of the threats bounds the chance that any comes true.
pub fn risk(rivals: &[Rival]) -> f64 {
    rivals.iter().map(|rival| rival.threat).sum()
}

pub fn likeliest(rivals: &[Rival]) -> impl Iterator<Item = &Rival> {
    rivals.iter().take(MOST_RIVALS).filter(|one| one.threat >= LESSER_THREAT * rivals[0].threat)
}
