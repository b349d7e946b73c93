//! Each traced event costs the load processor time, so a flood is traced in short turns. The disk
//! counters say how much went by between them.

use std::time::Instant;

use super::{Mix, Place, Totals};
use crate::{host::Traffic, model::Direction};

/// An event costs about a microsecond, so this is 1% of a core. One second's worth can be saved up.
const EVENTS_PER_S: f64 = 10_000.0;

/// A flush alone has no length.
#[derive(Clone, Copy)]
pub struct Request {
    pub direction: Direction,
    pub length: u64,
    pub place: Place,
    pub flushes: bool,
}

pub struct Sampler {
    /// How many more events may be traced.
    credit: f64,
    credited: Instant,
    /// The latest requests each way.
    sample: [Vec<Request>; 2],
    /// Where in them the next stand-in is taken.
    next: [usize; 2],
    /// What the stand-ins have yet to make up for, in bytes.
    owed: [i64; 2],
    pub stand_ins: u64,
}

impl Sampler {
    pub fn new(now: Instant) -> Self {
        Self {
            credit: EVENTS_PER_S,
            credited: now,
            sample: Default::default(),
            next: [0; 2],
            owed: [0; 2],
            stand_ins: 0,
        }
    }

    /// Pays for some events, and says whether tracing may go on.
    pub fn pay(&mut self, events: u64, now: Instant) -> bool {
        let earned = (now - std::mem::replace(&mut self.credited, now)).as_secs_f64();
        self.credit = (self.credit + earned * EVENTS_PER_S).min(EVENTS_PER_S) - events as f64;
        self.credit > 0.0
    }

    /// A few stragglers must not take the place of a whole turn's sample.
    pub fn remember(&mut self, requests: &[Request]) {
        for request in requests {
            self.sample[request.direction as usize].push(*request);
        }
        for sample in &mut self.sample {
            sample.drain(..sample.len().saturating_sub(EVENTS_PER_S as usize / 2));
        }
    }

    /// Adds requests like the sample for what was `counted` and not `seen`. Returns their flushes.
    pub fn make_up(&mut self, counted: Traffic, seen: &[Request], mix: &mut Mix) -> u64 {
        let mut flushes = 0;
        for (direction, bytes) in
            [(Direction::Read, counted.read), (Direction::Write, counted.written)]
        {
            let side = direction as usize;
            let seen = seen.iter().filter(|one| one.direction == direction).map(|one| one.length);
            self.owed[side] += bytes.cast_signed() - seen.sum::<u64>().cast_signed();
            let sample = &self.sample[side];
            // Until a turn has seen some, they stay owed.
            while self.owed[side] > 0 && sample.iter().any(|request| request.length > 0) {
                self.next[side] = (self.next[side] + 1) % sample.len();
                let request = sample[self.next[side]];
                mix.add(direction, Totals { requests: 1, bytes: request.length }, request.place);
                self.owed[side] -= request.length.cast_signed();
                self.stand_ins += 1;
                flushes += u64::from(request.flushes);
            }
        }
        flushes
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_flood_is_traced_for_a_small_share_of_the_time_and_a_disks_load_always() {
        let traced_turns = |events| {
            let start = Instant::now();
            let (mut sampler, mut on) = (Sampler::new(start), true);
            let turn = |turn: &u32| {
                let now = start + Duration::from_millis(50) * *turn;
                on = sampler.pay(if on { events } else { 0 }, now);
                on
            };
            (1..=1000).filter(turn).count()
        };
        assert_eq!([traced_turns(400), traced_turns(12_500)], [1000, 40]);
    }

    #[test]
    fn stand_ins_have_the_counted_bytes_and_the_samples_sizes_and_flushes() {
        let request = |direction, length| Request {
            direction,
            length,
            place: Place::Sequential,
            flushes: length == 0,
        };
        let writes = [4096, 65536, 4096, 0].map(|length| request(Direction::Write, length));
        let (mut sampler, mut mix) = (Sampler::new(Instant::now()), Mix::default());
        sampler.remember(&writes);
        let counted = Traffic { read: 8192, written: 101 * 73728 };
        assert_eq!(sampler.make_up(counted, &writes, &mut mix), 100);
        assert_eq!((mix.writes(), mix.totals().bytes), (300, 100 * 73728));
        sampler.remember(&[request(Direction::Read, 4096)]);
        sampler.make_up(Traffic::default(), &[], &mut mix);
        assert_eq!(mix.totals().requests, 302);
    }
}
