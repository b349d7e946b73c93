//! The conditions of a trial, which build.sh leaves out.

use crate::model::{Age, ArrayState, InitialSync, Precondition, Size, Zone};

#[derive(Debug, Clone, Copy)]
pub struct Conditions {
    pub state: ArrayState,
    pub sync: InitialSync,
    /// `None` stands for all of each member.
    pub member_size: Option<Size>,
    pub precondition: Precondition,
    pub zone: Zone,
    /// How full the workloads find the filesystem, in percent.
    pub fullness: u64,
    pub age: Age,
}
