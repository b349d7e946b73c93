//! Tests of the library's logic, which start no process.
#![cfg(test)]

mod geometry;
mod layout;
mod outlook;
mod stacks;

use raidsweep::{
    model::{Axis, Configuration, Disk, Size},
    stack::{Stack, Usage, normalise},
};

/// From words such as `level=raid6 chunk=64K`, on all of these disks. The raw device is on top
/// unless a filesystem is named.
fn configuration(values: &str, disks: usize) -> Configuration {
    let pairs = values.split(' ').map(|pair| pair.split_once('=').unwrap());
    let given = pairs.map(|(axis, value)| (Axis::from_column(axis).unwrap(), value));
    let configuration: Configuration =
        [(Axis::Filesystem, "none")].into_iter().chain(given).collect();
    normalise(configuration, disks).unwrap()
}

fn stack(values: &str, disks: &[Disk]) -> Stack {
    Stack::of(&configuration(values, disks.len()), disks, Usage::TRIAL).unwrap()
}

fn disks(count: usize) -> Vec<Disk> {
    Disk::alike(count, Size::mib(1 << 20))
}
