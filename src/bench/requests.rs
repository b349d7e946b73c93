//! The stream of requests that one lane makes.

use std::{ops::Range, sync::Arc};

use rand::{RngExt, distr::Bernoulli};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{HotData, Untouched};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Read,
    Write,
    /// A read, and then a write to the same place.
    Rewrite,
    /// An fdatasync, of no length.
    Flush,
}

impl Operation {
    #[inline]
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Rewrite)
    }

    #[inline]
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Rewrite)
    }
}

#[derive(Clone, Copy)]
pub struct Request {
    pub operation: Operation,
    pub offset: u64,
    pub length: u64,
}

/// `usual`, except for a share of `other`.
#[derive(Clone, Copy)]
pub struct Mix {
    pub usual: Operation,
    pub other: Option<(Operation, Bernoulli)>,
}

pub struct Requests {
    /// In blocks.
    pub region: Range<u64>,
    /// Blocks from one request to the next; `None` picks them at random, without end.
    pub step: Option<u64>,
    /// Where a stream starts again once it has reached the end, if it does.
    pub again_from: Option<u64>,
    pub block: u64,
    /// The byte at which block 0 lies.
    pub origin: u64,
    pub mix: Mix,
    pub untouched: Option<Arc<Untouched>>,
    pub hot: Option<Arc<HotData>>,
    pub random: Xoshiro256PlusPlus,
}

impl Iterator for Requests {
    type Item = Request;

    #[inline]
    fn next(&mut self) -> Option<Request> {
        if self.region.is_empty() {
            self.region.start = self.again_from.filter(|start| *start < self.region.end)?;
        }
        let index = match self.step {
            Some(step) => {
                self.region.start += step;
                self.region.start - step
            }
            None => self.random.random_range(self.region.clone()),
        };
        let operation = match self.mix.other {
            Some((other, share)) if self.random.sample(share) => other,
            _ => self.mix.usual,
        };
        let mut offset = self.origin + index * self.block;
        if let Some(hot) = &self.hot {
            offset = self.origin + hot.draw(self.block, self.block, &mut self.random)?;
        } else if let Some(untouched) = &self.untouched {
            offset = untouched.redirect(offset, self.block)?;
        }
        Some(Request { operation, offset, length: self.block })
    }
}
