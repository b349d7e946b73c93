//! Tests on real md, LVM and filesystems. They erase /dev/vda and on, so they refuse to run
//! anywhere but in a guest that raidsweep has booted. `make test-guest` runs them, one at a time.
#![cfg(test)]

mod axes;
mod claims;
mod failures;
mod flags;
mod hardware;
#[path = "../harness/mod.rs"]
mod harness;
mod lab;
mod loads;
mod recovery;
mod udev;
