//! The shape of the devices that a layer gives.

use super::Spec;
use crate::model::{Redundancy, Size};

#[derive(Clone)]
pub(super) struct Geometry {
    /// Of each device. Empty where the disks are not known.
    pub sizes: Vec<Size>,
    pub count: u16,
    /// `member_size`, until a layer has kept to it.
    pub limit: Option<Size>,
    pub stripe: Option<Stripe>,
    pub redundancy: Redundancy,
}

#[derive(Clone, Copy)]
pub(super) struct Stripe {
    pub chunk: Size,
    /// In chunks, as the kernel counts them. For RAID10 that is not the capacity.
    pub width: u64,
    /// What a write must cover whole to need no parity reads.
    pub parity_row: Option<Size>,
}

impl Geometry {
    pub fn of_disks(spec: &Spec, sizes: &[Size]) -> Self {
        let redundancy = Redundancy { data_members: 1.0, failures_survived: 0 };
        let (count, limit) = (spec.members.min(256) as u16, spec.member_size);
        Self { sizes: sizes.to_vec(), count, limit, stripe: None, redundancy }
    }

    pub fn of_one(size: Option<Size>, stripe: Option<Stripe>, redundancy: Redundancy) -> Self {
        Self { sizes: size.into_iter().collect(), count: 1, limit: None, stripe, redundancy }
    }

    /// Where data can start after a header, if it is to stay in step with the stripes.
    pub fn aligned(&self, header: Size) -> u64 {
        let row = self.stripe.map_or(0, |stripe| stripe.chunk.0 * stripe.width);
        header.0.next_multiple_of(row.max(1))
    }
}
