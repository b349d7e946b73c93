//! Seeded tables of made-up measurements whose truth is known, to try the statistics on.

use std::{f64::consts::TAU, fmt::Write};

use itertools::Itertools;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Noise {
    /// The standard deviation between repeats, on the log scale.
    pub spread: f64,
    /// The share of trials that are off by 20% to 50%, three in four of them too slow.
    pub outliers: f64,
}

impl Noise {
    pub const USUAL: Self = Self { spread: 0.03, outliers: 0.0 };

    pub fn draw(self, dice: &mut Dice) -> f64 {
        let usual = self.spread * dice.normal();
        if self.outliers == 0.0 || !dice.0.random_bool(self.outliers) {
            return usual;
        }
        let sign = if dice.0.random_bool(0.75) { -1.0 } else { 1.0 };
        usual + f64::ln_1p(sign * dice.0.random_range(0.2..0.5))
    }
}

/// How the configurations of a sweep differ.
#[derive(Debug, Clone, Copy)]
pub enum Terrain {
    /// Values have effects of 5% to 15%, and pairs of them a third of that.
    Structured,
    /// Each configuration has an effect of 5% to 15%, whatever its neighbours have.
    Unstructured,
    /// The same with 1% to 3%.
    NearlyEqual,
    /// All are equal, but for one that is 4% to 10% ahead.
    Needle,
}

impl Terrain {
    /// Of 12 to 48 configurations.
    pub fn landscape(self, dice: &mut Dice) -> Landscape {
        let shapes: [&[usize]; 7] =
            [&[4, 3], &[3, 2, 2], &[6, 4], &[4, 3, 2], &[4, 3, 3], &[4, 4, 3], &[4, 3, 2, 2]];
        let (shape, effect) =
            (*shapes.choose(&mut dice.0).unwrap(), dice.0.random_range(0.05..0.15));
        let mut landscape = Landscape::new(shape, |_| 0.0);
        let points = &mut landscape.points;
        match self {
            Self::Structured => return Landscape::random(shape, effect, effect / 3.0, dice),
            Self::Unstructured => points.iter_mut().for_each(|one| one.1 = effect * dice.normal()),
            Self::NearlyEqual => {
                points.iter_mut().for_each(|one| one.1 = effect / 5.0 * dice.normal())
            }
            Self::Needle => {
                let place = dice.0.random_range(0..points.len());
                points[place].1 = dice.0.random_range(0.04..0.1);
            }
        }
        landscape
    }
}

pub struct Dice(pub Xoshiro256PlusPlus);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn normal(&mut self) -> f64 {
        let (radius, angle): (f64, f64) = (self.0.random(), self.0.random());
        (-2.0 * (1.0 - radius).ln()).sqrt() * (TAU * angle).cos()
    }
}

/// A grid of configurations, on axes `param_a` and on, with the logarithm of each one's true rate.
pub struct Landscape {
    pub points: Vec<(Vec<usize>, f64)>,
}

impl Landscape {
    pub fn new(shape: &[usize], truth: impl Fn(&[usize]) -> f64) -> Self {
        let grid = shape.iter().map(|values| 0..*values).multi_cartesian_product();
        Self { points: grid.map(|point| (point.clone(), truth(&point))).collect() }
    }

    /// Each value of each axis has an effect of about `main`, and each pair of values one of
    /// about `pair`. Neighbouring values have nothing in common.
    pub fn random(shape: &[usize], main: f64, pair: f64, dice: &mut Dice) -> Self {
        let mut tables = Vec::new();
        for (one, other) in
            (0..shape.len()).flat_map(|one| (one..shape.len()).map(move |other| (one, other)))
        {
            let spread = if one == other { main } else { pair };
            let cells = (0..shape[one] * shape[other]).map(|_| spread * dice.normal());
            tables.push((one, other, cells.collect_vec()));
        }
        let effect = |point: &[usize], (one, other, cells): &(usize, usize, Vec<f64>)| {
            cells[point[*one] * shape[*other] + point[*other]]
        };
        Self::new(shape, |point| tables.iter().map(|table| effect(point, table)).sum())
    }

    /// As `import` reads it. `host` gives each trial's host and that host's speed.
    pub fn csv_on(
        &self,
        repeats: usize,
        noise: Noise,
        dice: &mut Dice,
        host: impl Fn(usize, usize) -> (&'static str, f64),
    ) -> String {
        let axes =
            ('a'..).take(self.points[0].0.len()).map(|axis| format!("param_{axis}")).join(",");
        let mut csv = format!("trial,host,{axes},workload,ops_per_s\n");
        for (trial, (repeat, (index, (point, truth)))) in
            (0..repeats).cartesian_product(self.points.iter().enumerate()).enumerate()
        {
            let (host, speed) = host(index, repeat);
            let rate = 1000.0 * speed * (truth + noise.draw(dice)).exp();
            writeln!(
                csv,
                "{trial},{host},{},work,{rate:.3}",
                point.iter().map(|value| format!("v{value}")).join(",")
            )
            .unwrap();
        }
        csv
    }

    pub fn csv(&self, repeats: usize, dice: &mut Dice) -> String {
        self.csv_on(repeats, Noise::USUAL, dice, |_, _| ("lab", 1.0))
    }

    /// The truth of the best-looking of some configurations, each measured once, over the true best.
    pub fn best_at_random(&self, trials: usize, noise: Noise, dice: &mut Dice) -> f64 {
        let drawn = self.points.sample(&mut dice.0, trials).map(|point| point.1).collect_vec();
        let looks = drawn.into_iter().map(|truth| (truth + noise.draw(dice), truth));
        let (_, chosen) = looks.max_by(|one, other| one.0.total_cmp(&other.0)).unwrap();
        (chosen - self.best()).exp()
    }

    /// The same grid under other conditions, where every value and pair has a further effect.
    pub fn under_other_conditions(&self, dice: &mut Dice) -> Self {
        let shape = self.points[self.points.len() - 1].0.iter().map(|last| last + 1).collect_vec();
        let mut other = Self::random(&shape, 0.1, 0.03, dice);
        other.points.iter_mut().zip(&self.points).for_each(|(there, here)| there.1 += here.1);
        other
    }

    /// A configuration's share of the best in its worst case, over the highest such share of any.
    pub fn worst_case_share(all: &[Self], configuration: &Value) -> f64 {
        let worst = |share: &dyn Fn(&Self) -> f64| all.iter().map(share).fold(f64::MAX, f64::min);
        let each = (0..all[0].points.len())
            .map(|place| worst(&|one| (one.points[place].1 - one.best()).exp()));
        worst(&|one| one.share_of_best(configuration)) / each.fold(0.0, f64::max)
    }

    fn best(&self) -> f64 {
        self.points.iter().map(|point| point.1).fold(f64::MIN, f64::max)
    }

    /// The true rate of a configuration in a report, over the true best.
    pub fn share_of_best(&self, configuration: &Value) -> f64 {
        let values = configuration.as_object().unwrap().values();
        let wanted = values
            .map(|value| value.as_str().unwrap()[1..].parse::<usize>().unwrap())
            .collect_vec();
        let (_, truth) = self.points.iter().find(|(point, _)| *point == wanted).unwrap();
        (truth - self.best()).exp()
    }
}
