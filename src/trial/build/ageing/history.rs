//! Which file is created, grows or is deleted next. It is the same in every trial.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::model::Size;

/// The logarithm of a file's size is normal. These are the figures that Agrawal and others fitted
/// to 60,000 filesystems (FAST 2009): a median of 13K, and most bytes in files of megabytes.
const LOG_MEAN: f64 = 9.48;
const LOG_DEVIATION: f64 = 2.46;
/// No file takes more than one part in so many of the filesystem.
const FEWEST_FILES: u64 = 512;
/// A larger file grows by this much at a time, in turn with others.
const APPEND: Size = Size::kib(256);
const WRITERS: usize = 16;
/// On average. Some directories get far more.
const FILES_PER_DIRECTORY: u32 = 64;
const SEED: u64 = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OldFile {
    pub number: u32,
    pub directory: u32,
    pub size: u64,
}

/// `file` is as it was before.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Growth {
    pub file: OldFile,
    pub length: u64,
}

pub struct History {
    largest: u64,
    /// The most that a file grows by at a time.
    append: u64,
    /// Each with the size that it will have.
    growing: Vec<(OldFile, u64)>,
    grown: Vec<OldFile>,
    created: u32,
    /// Apart, so that the same files come whenever the deletions fall.
    births: Xoshiro256PlusPlus,
    deaths: Xoshiro256PlusPlus,
}

impl History {
    pub fn new(capacity: u64, whole: bool) -> Self {
        let [births, deaths] = [SEED, !SEED].map(Xoshiro256PlusPlus::seed_from_u64);
        let largest = (capacity / FEWEST_FILES).max(APPEND.0);
        let append = if whole { largest } else { APPEND.0 };
        Self { largest, append, growing: Vec::new(), grown: Vec::new(), created: 0, births, deaths }
    }

    fn conceive(&mut self) -> (OldFile, u64) {
        let [radius, angle, place] = self.births.random::<[f64; 3]>();
        let normal = (-2.0 * (1.0 - radius).ln()).sqrt() * (std::f64::consts::TAU * angle).cos();
        let size = ((LOG_MEAN + LOG_DEVIATION * normal).exp() as u64).clamp(1, self.largest);
        let directories = self.created / FILES_PER_DIRECTORY + WRITERS as u32;
        self.created += 1;
        let directory = (place * place * f64::from(directories)) as u32;
        (OldFile { number: self.created, directory, size: 0 }, size)
    }

    pub fn grow(&mut self) -> Growth {
        while self.growing.len() < WRITERS {
            let file = self.conceive();
            self.growing.push(file);
        }
        let writer = self.births.random_range(0..WRITERS);
        let (file, size) = &mut self.growing[writer];
        let growth = Growth { file: *file, length: (*size - file.size).min(self.append) };
        file.size += growth.length;
        if file.size == *size {
            self.grown.push(self.growing.swap_remove(writer).0);
        }
        growth
    }

    pub fn delete(&mut self) -> Option<OldFile> {
        let count = Some(self.grown.len()).filter(|count| *count > 0)?;
        Some(self.grown.swap_remove(self.deaths.random_range(0..count)))
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn most_files_are_small_most_bytes_are_in_large_ones_and_deletions_change_neither() {
        let (mut history, mut other) = (History::new(1 << 40, false), History::new(1 << 40, false));
        for step in 0..50_000 {
            assert_eq!(history.grow(), other.grow());
            (step % 7 == 0).then(|| other.delete());
        }
        let sizes = history.grown.iter().map(|file| file.size).sorted().collect_vec();
        assert!((11_000..15_000).contains(&sizes[sizes.len() / 2]));
        let large: u64 = sizes.iter().filter(|size| **size > 1 << 20).sum();
        assert!(large * 3 > 2 * sizes.iter().sum::<u64>());
    }
}
