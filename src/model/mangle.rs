//! Seeded damage to texts, for the tests that no input causes a panic.

use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

/// So many of the samples, each with a few places overwritten by a scrap or by another part of it.
pub fn mangled(samples: &[&str], scraps: &[&str], count: usize, most_edits: u32) -> Vec<String> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mangle = |_| {
        let mut letters: Vec<_> = samples.choose(&mut random).unwrap().chars().collect();
        for _ in 0..random.random_range(1..=most_edits) {
            let [place, source] = [(); 2].map(|()| {
                let start = random.random_range(0..=letters.len());
                start..letters.len().min(start + random.random_range(0..9))
            });
            let patch = match random.random_bool(0.2) {
                true => letters[source].to_vec(),
                false => scraps.choose(&mut random).unwrap().chars().collect(),
            };
            letters.splice(place, patch);
        }
        String::from_iter(letters)
    };
    (0..count).map(mangle).collect()
}
