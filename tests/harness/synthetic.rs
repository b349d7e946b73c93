//! Seeded tables of made-up measurements whose truth is known, to try the statistics on.

use std::{f64::consts::TAU, fmt::Write};

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;

/// The standard deviation between repeats, on the log scale.
pub const NOISE: f64 = 0.03;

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
            let rate = 1000.0 * speed * (truth + NOISE * dice.normal()).exp();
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
        self.csv_on(repeats, dice, |_, _| ("lab", 1.0))
    }

    /// The true rate of a configuration in a report, over the true best.
    pub fn share_of_best(&self, configuration: &Value) -> f64 {
        let values = configuration.as_object().unwrap().values();
        let wanted = values
            .map(|value| value.as_str().unwrap()[1..].parse::<usize>().unwrap())
            .collect_vec();
        let (_, truth) = self.points.iter().find(|(point, _)| *point == wanted).unwrap();
        (truth - self.points.iter().map(|point| point.1).fold(f64::MIN, f64::max)).exp()
    }
}
