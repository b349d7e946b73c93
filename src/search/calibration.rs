//! The verdict's promises, on seeded sweeps whose truth is known. `make bench` tries many more.

use itertools::Itertools;

use super::Replay;
use crate::{
    analysis::{
        Analysis, CandidateSet, Question, Selection,
        synthetic::{Dice, Landscape, Noise, Terrain, configuration, results},
    },
    model::Axis,
    store::Results,
};

const NEAR: f64 = 0.97;
const NOISY: Noise = Noise { spread: 0.07, outliers: 0.0 };

#[derive(Debug, Default)]
struct Tally {
    sweeps: f64,
    near: f64,
    largest_mean_near: f64,
    settled: f64,
    settled_near: f64,
    trials_each: f64,
}

fn question(results: &Results) -> Question {
    Question::of(results, &Default::default()).unwrap()
}

fn settle(results: &mut Results, seed: u64) {
    Replay { seed, budget: None, settles: true }.run(results, &question(results));
}

impl Tally {
    /// With three repeats, or else with `repeats: auto`.
    fn over(sweeps: u64, terrain: Terrain, noise: Noise, auto: bool) -> Self {
        let mut tally = Self::default();
        for seed in 0..sweeps {
            let mut dice = Dice::new(seed);
            let landscape = terrain.landscape(&mut dice);
            let mut results = landscape.measured(if auto { 12 } else { 3 }, noise, &mut dice);
            if auto {
                settle(&mut results, seed);
            }
            tally.add(&landscape, &results);
        }
        tally
    }

    fn add(&mut self, landscape: &Landscape, results: &Results) {
        let question = question(results);
        let set = &CandidateSet::all(results, &question)[0];
        let selection = Selection::of(set, &question);
        let is_near = |place: usize| landscape.truth(set.candidates[place].configuration) >= NEAR;
        let means = set.candidates.iter().map(|one| match one.attempts.len() {
            0 => f64::MIN,
            count => {
                one.attempts.iter().filter_map(|one| one.log_score).sum::<f64>() / count as f64
            }
        });
        let near = is_near(selection.choice.unwrap());
        self.sweeps += 1.0;
        self.near += f64::from(near);
        self.largest_mean_near +=
            f64::from(is_near(means.position_max_by(f64::total_cmp).unwrap()));
        self.settled += f64::from(selection.is_settled());
        self.settled_near += f64::from(selection.is_settled() && near);
        self.trials_each += results.trials.len() as f64 / landscape.points.len() as f64;
    }

    fn settles_rightly(&self) -> bool {
        self.settled_near >= 0.93 * self.settled
    }
}

const KINDS: [(Terrain, f64); 3] =
    [(Terrain::Structured, 0.0), (Terrain::Unstructured, 0.0), (Terrain::Structured, 0.05)];

#[test]
fn with_three_repeats_the_recommendation_does_as_well_as_the_largest_mean() {
    for ((terrain, outliers), spread) in KINDS.into_iter().cartesian_product([0.03, 0.07]) {
        let tally = Tally::over(300, terrain, Noise { spread, outliers }, false);
        let keeps_up = tally.near >= tally.largest_mean_near - 0.03 * tally.sweeps;
        assert!(keeps_up && tally.settles_rightly(), "{terrain:?} {spread} {outliers}: {tally:?}");
    }
}

#[test]
fn auto_finds_the_best_in_few_trials_and_mostly_settles() {
    for (terrain, outliers) in KINDS {
        let tally = Tally::over(400, terrain, Noise { outliers, ..NOISY }, true);
        let passes = tally.near >= 0.93 * tally.sweeps
            && tally.trials_each <= 4.0 * tally.sweeps
            && tally.settled >= 0.5 * tally.sweeps;
        assert!(passes && tally.settles_rightly(), "{terrain:?} {outliers}: {tally:?}");
    }
}

#[test]
fn at_the_usual_noise_auto_takes_well_under_two_trials_each() {
    let tally = Tally::over(150, Terrain::Structured, Noise::USUAL, true);
    let passes = tally.near >= 0.97 * tally.sweeps && tally.trials_each <= 1.7 * tally.sweeps;
    assert!(passes && tally.settles_rightly(), "{tally:?}");
}

#[test]
fn among_near_equals_a_settled_verdict_is_right() {
    for terrain in [Terrain::NearlyEqual, Terrain::Needle] {
        let tally = Tally::over(60, terrain, Noise::USUAL, true);
        assert!(tally.settled >= 30.0 && tally.settles_rightly(), "{terrain:?}: {tally:?}");
    }
}

#[test]
fn stopping_on_the_data_leaves_the_gains_interval_true() {
    let covered = (0..100).filter(|seed| {
        let mut dice = Dice::new(*seed);
        let landscape = Terrain::Structured.landscape(&mut dice);
        let mut results = landscape.measured(12, NOISY, &mut dice);
        settle(&mut results, *seed);
        let verdict = &Analysis::as_decided(&results).unwrap().verdicts[0];
        let [chosen, baseline] = [&verdict.recommended, &verdict.baseline]
            .map(|one| landscape.truth(one.as_ref().unwrap()));
        let gain = verdict.gain.unwrap();
        (gain.low.unwrap()..=gain.high.unwrap()).contains(&(chosen / baseline))
    });
    let covered = covered.count();
    assert!(covered >= 93, "{covered}");
}

/// How many choices across two conditions were right, were settled, and were both.
fn across(sweeps: u64, noise: Noise, auto: bool) -> [f64; 3] {
    let mut counts = [0.0; 3];
    for seed in 0..sweeps {
        let mut dice = Dice::new(seed);
        let healthy = Landscape::random(&[4, 3], 0.1, 0.03, &mut dice);
        let both = [healthy.under_other_conditions(&mut dice), healthy];
        let mut trials = Vec::new();
        for (landscape, state) in both.iter().zip(["degraded", "healthy"]) {
            let mut own = landscape.measured(if auto { 12 } else { 3 }, noise, &mut dice).trials;
            own.iter_mut().for_each(|trial| trial.configuration.set(Axis::State, state));
            trials.extend(own);
        }
        let mut results = results(trials);
        if auto {
            settle(&mut results, seed);
        }
        let decision = Analysis::as_decided(&results).unwrap().decision.unwrap();
        let near =
            Landscape::worst_case_share(&both, &serde_json::json!(decision.configuration)) >= NEAR;
        let outcome = [near, decision.settled, near && decision.settled];
        counts.iter_mut().zip(outcome).for_each(|(count, holds)| *count += f64::from(holds));
    }
    counts
}

#[test]
fn a_settled_choice_across_conditions_is_right_and_auto_mostly_settles_it() {
    let [_, settled, rightly] = across(150, Noise::USUAL, false);
    assert!(settled >= 30.0 && rightly >= 0.95 * settled, "{rightly} of {settled}");
    let [near, settled, rightly] = across(60, Noise::USUAL, true);
    assert!(
        near >= 57.0 && settled >= 48.0 && rightly >= 0.95 * settled,
        "{near}; {rightly} of {settled}"
    );
}

#[test]
fn contenders_take_turns_and_losers_seldom_get_one() {
    let landscape = Landscape::new(&[8], |point| if point[0] < 2 { 0.0 } else { -0.6 });
    let (mut turns, mut to_losers) = (0, 0);
    for seed in 0..10 {
        let mut results = landscape.measured(12, NOISY, &mut Dice::new(seed));
        settle(&mut results, seed);
        let further = results.trials[8..].iter().map(|trial| &trial.configuration).collect_vec();
        assert!(further.iter().tuple_windows().all(|(one, next)| one != next), "{seed}");
        let contenders = [configuration(&[0]), configuration(&[1])];
        to_losers += further.iter().filter(|one| !contenders.contains(one)).count();
        turns += further.len();
    }
    assert!(turns > 50 && to_losers * 10 < turns, "{to_losers} of {turns}");
}

fn searches(sweeps: u64, shape: &[usize], budget: usize, noise: Noise) -> (Tally, f64) {
    let (mut tally, mut at_random) = (Tally::default(), 0.0);
    for seed in 0..sweeps {
        let mut dice = Dice::new(seed);
        let landscape = Landscape::random(shape, 0.1, 0.04, &mut dice);
        let mut results = landscape.measured(3, noise, &mut dice);
        let question = question(&results);
        Replay { seed, budget: Some(budget), settles: false }.run(&mut results, &question);
        tally.add(&landscape, &results);
        at_random += f64::from(landscape.best_at_random(budget, noise, &mut dice) >= NEAR);
    }
    (tally, at_random)
}

#[test]
fn the_search_beats_random_search_under_noise() {
    let (tally, at_random) = searches(100, &[4, 4, 3], 36, NOISY);
    assert!(tally.near >= at_random + 15.0 && tally.settles_rightly(), "{tally:?} {at_random}");
}
