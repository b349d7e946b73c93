//! Ties, gains and comparisons, over many seeded tables whose truth is known.

use super::{
    synthetic::{Dice, Landscape, Noise, configuration},
    *,
};

const TABLES: u64 = 200;

/// For each test, the share of the tables whose verdict passes it.
fn shares<const N: usize>(
    landscape: &Landscape,
    tests: impl Fn(&Verdict) -> [bool; N],
) -> [f64; N] {
    let mut passed = [0; N];
    for seed in 0..TABLES {
        let results = landscape.measured(3, Noise::USUAL, &mut Dice::new(seed));
        let analysis = Analysis::as_decided(&results).unwrap();
        passed
            .iter_mut()
            .zip(tests(&analysis.verdicts[0]))
            .for_each(|(sum, one)| *sum += u32::from(one));
    }
    passed.map(|count| f64::from(count) / TABLES as f64)
}

#[test]
fn among_equals_there_is_rarely_a_sole_winner_or_a_clear_gain() {
    let [sole, gained] = shares(&Landscape::new(&[6, 4], |_| 0.0), |verdict| {
        [verdict.tied.len() == 1, verdict.gain.unwrap().low.unwrap() > 1.0]
    });
    assert!(sole <= 0.05 && gained <= 0.1, "{sole} {gained}");
}

#[test]
fn one_that_is_15_percent_ahead_wins_alone_with_a_true_gain() {
    let ahead = |point: &[usize]| if point == [3, 2] { 1.15_f64.ln() } else { 0.0 };
    let winner = configuration(&[3, 2]);
    let [alone, covered, settled] = shares(&Landscape::new(&[6, 4], ahead), |verdict| {
        let gain = verdict.gain.unwrap();
        [
            verdict.tied == std::slice::from_ref(&winner),
            (gain.low.unwrap()..gain.high.unwrap()).contains(&1.15),
            verdict.settled && verdict.recommended.as_ref() == Some(&winner),
        ]
    });
    assert!(alone >= 0.9 && covered >= 0.9 && settled >= 0.9, "{alone} {covered} {settled}");
}

#[test]
fn one_lucky_cell_among_poor_neighbours_is_not_the_best_bet() {
    let landscape = Landscape::new(&[6, 4], |point| 0.03 * (point[0] + point[1]) as f64);
    let mut results =
        landscape.measured(2, Noise { spread: 0.07, outliers: 0.0 }, &mut Dice::new(1));
    let analysis = Analysis::as_decided(&results).unwrap();
    let highest = analysis.verdicts[0].ranking[0].sample.mean.exp();
    let lucky = configuration(&[1, 1]);
    for trial in results.trials.iter_mut().filter(|trial| trial.configuration == lucky) {
        trial.measurements[0].ops_per_s = Some(1.005 * highest);
    }
    let verdict = &Analysis::as_decided(&results).unwrap().verdicts[0];
    assert_eq!(*verdict.ranking[0].configuration, lucky);
    assert!(landscape.truth(verdict.recommended.as_ref().unwrap()) > 0.93 && !verdict.settled);
}

#[test]
fn an_unchanged_machine_rarely_shows_a_clear_change() {
    let landscape = Landscape::new(&[8, 5], |_| 0.0);
    let alarms = (0..100).filter(|seed| {
        let mut dice = Dice::new(*seed);
        let [before, after] = [(); 2].map(|()| landscape.measured(3, Noise::USUAL, &mut dice));
        let changes = Comparison::of(&before, &after).changes;
        changes.iter().any(|change| change.verdict != Direction::NoClearChange)
    });
    let alarms = alarms.count();
    assert!(alarms <= 10, "{alarms}");
}
