//! What the readers have found so far. Only what is needed to arrange it stays in memory.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    path::PathBuf,
    rc::Rc,
};

use super::{Problems, Shapes, Shelf, Slip};
use crate::model::{Configuration, Measurement, Skip, Trial};

/// One of the imported files.
#[derive(Default)]
pub struct Source {
    /// As the user named it.
    pub shown: String,
    pub path: PathBuf,
    /// Its folder, unless a pattern gives the configuration.
    pub folder: Option<PathBuf>,
    pub configuration: Rc<Configuration>,
}

/// A run without axes of its own, with its repeats.
pub struct Series {
    pub source: Rc<Source>,
    pub configuration: Rc<Configuration>,
    pub shapes: Shapes,
    /// The old and the new name of each workload that gets another.
    pub renamed: Vec<(String, String)>,
    pub runs: Vec<Slip>,
}

pub struct Found {
    pub shelf: Shelf,
    /// The file that is being read.
    pub source: Rc<Source>,
    pub series: Vec<Series>,
    /// The trials of tables that name their axes.
    pub configured: Vec<(Rc<Source>, Slip)>,
    pub skipped: Vec<Skip>,
    pub problems: Problems,
    last_run: Vec<Measurement>,
}

impl Found {
    pub fn new(shelf: Shelf) -> Self {
        Self {
            shelf,
            source: Rc::default(),
            series: Vec::new(),
            configured: Vec::new(),
            skipped: Vec::new(),
            problems: Problems::default(),
            last_run: Vec::new(),
        }
    }

    /// Adds a run of another tool, as a repeat of the last one or as the first of a new series.
    pub fn push_run(&mut self, trial: Trial, repeats_last: bool, shapes: Shapes) {
        let slip = self.shelf.put(&trial);
        match self.series.last_mut() {
            // A pasted copy is no second measurement.
            Some(series) if repeats_last && self.last_run != trial.measurements => {
                series.runs.push(slip);
                if series.shapes.is_empty() {
                    series.shapes = shapes;
                }
            }
            _ => self.push_series(vec![slip], shapes),
        }
        self.last_run = trial.measurements;
    }

    pub fn push_series(&mut self, runs: Vec<Slip>, mut shapes: Shapes) {
        shapes.shrink_to_fit();
        let (source, configuration) = (self.source.clone(), self.source.configuration.clone());
        self.series.push(Series { source, configuration, shapes, renamed: Vec::new(), runs });
    }
}

/// Stands for a value where millions are compared.
pub fn fingerprint(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
