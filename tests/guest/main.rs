//! Tests on real md, LVM and filesystems. They erase /dev/vda and on, so they refuse to run
//! anywhere but in a guest that raidsweep has booted. `make test-guest` runs them, one at a time.
#![cfg(test)]

mod ageing;
mod axes;
mod build_sh;
mod claims;
mod failures;
#[path = "../harness/fio_jobs.rs"]
mod fio_jobs;
mod flags;
mod hardware;
#[allow(dead_code, reason = "shared with the other tests")]
#[path = "../harness/mod.rs"]
mod harness;
mod init;
mod lab;
mod loads;
mod record;
mod recovery;
mod repair;
mod stacks;
mod tiers;
mod tripwire;
mod udev;
mod volumes;
mod zfs;
