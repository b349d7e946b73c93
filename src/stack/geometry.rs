//! The shape of the devices that a layer gives.

use crate::model::{Redundancy, Size};

#[derive(Clone)]
pub(super) struct Geometry {
    /// Of each device. Empty where the disks are not known.
    pub sizes: Vec<Size>,
    pub stripe: Option<Stripe>,
    pub redundancy: Redundancy,
}

#[derive(Clone, Copy)]
pub(super) struct Stripe {
    pub chunk: Size,
    /// In chunks, as the kernel counts them. For RAID10 that is not the capacity.
    pub width: u64,
    pub has_parity: bool,
}

impl Geometry {
    pub fn of_disks(sizes: &[Size]) -> Self {
        let redundancy = Redundancy { data_members: 1.0, failures_survived: 0 };
        Self { sizes: sizes.to_vec(), stripe: None, redundancy }
    }
}
