//! Boots a guest that runs this same binary on throw-away disks, and relays its events.

pub mod agent;
mod guest;
mod hdd;
mod initramfs;
mod kernel;
mod qemu;

pub use guest::{Guest, describe_disks};
pub use kernel::Kernel;
pub use qemu::{Disks, Qemu};
