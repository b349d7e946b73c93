//! Results made up in memory, for the tests of the statistics.

#[allow(dead_code, reason = "shared with the tests of the binary")]
#[path = "../../tests/harness/synthetic.rs"]
mod landscapes;

use itertools::Itertools;
pub use landscapes::{Dice, Landscape, Noise, Terrain};

use crate::{
    model::{Axis, Configuration, Measurement, Trial},
    store::{Folder, Manifest, Results},
};

/// Far from 1, so that a logarithm that has lost its level shows.
const USUAL_RATE: f64 = 1000.0;

pub fn configuration(point: &[usize]) -> Configuration {
    let value = |(axis, value): (char, _)| (Axis::param(&axis.to_string()), format!("v{value}"));
    ('a'..).zip(point).map(value).collect()
}

pub fn trial(configuration: Configuration, repeat: usize, rate: f64) -> Trial {
    let work = Measurement { workload: "work".into(), ops_per_s: Some(rate), ..Default::default() };
    Trial { configuration, repeat: repeat as u32 + 1, measurements: vec![work], ..Trial::default() }
}

pub fn results(trials: Vec<Trial>) -> Results {
    let folder = Folder { manifest: Manifest::new("synthetic"), trials, warnings: Vec::new() };
    Results::join(vec![folder]).unwrap()
}

impl Landscape {
    pub fn measured(&self, repeats: usize, noise: Noise, dice: &mut Dice) -> Results {
        let slots = (0..repeats).cartesian_product(&self.points);
        let trials = slots.map(|(repeat, (point, truth))| {
            trial(configuration(point), repeat, USUAL_RATE * (truth + noise.draw(dice)).exp())
        });
        results(trials.collect())
    }

    /// A configuration's true rate over the true best.
    pub fn truth(&self, chosen: &Configuration) -> f64 {
        self.share_of_best(&serde_json::to_value(chosen).unwrap())
    }
}
