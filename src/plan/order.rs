//! The order of the trials, and which shard runs which.

use rand::{SeedableRng, seq::SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Plan;
use crate::model::Shard;

/// A trial to be run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot {
    /// Its place among the plan's configurations.
    pub configuration: usize,
    pub repeat: u32,
}

impl Plan {
    /// Every configuration once, then every one again in a new order, so that drift over the
    /// night favours none of them.
    pub fn slots(&self, shard: Option<Shard>) -> impl Iterator<Item = Slot> {
        let shuffled = |count: usize, round: u32| {
            let mut order: Vec<usize> = (0..count).collect();
            let seed = self.seed.wrapping_add(round.into());
            order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
            order
        };
        // Repeats go to one shard after another, which lets the report tell hosts from settings.
        let first_shards = shuffled(self.configurations.len() + self.skipped.len(), 0);
        let is_ours = move |slot: &Slot| {
            let turn = first_shards[self.places[slot.configuration]] + slot.repeat as usize;
            shard.is_none_or(|shard| turn % shard.count + 1 == shard.number)
        };
        let round = move |repeat| {
            let order = shuffled(self.configurations.len(), repeat);
            order.into_iter().map(move |configuration| Slot { configuration, repeat })
        };
        (1..=self.benchmark.repeats).flat_map(round).filter(is_ours)
    }
}
