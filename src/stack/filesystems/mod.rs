//! The filesystems. Each is one file that declares what it supports, and one line in `known.rs`.

pub(super) mod btrfs;
mod driver;
mod ext;
mod f2fs;
mod getopt;
mod jfs;
mod known;
mod limits;
mod options;
mod reiserfs;
mod xfs;
pub(super) mod zfs;

pub(super) use driver::{Driver, ExternalJournal, Mkfs, Request, Stripe};
use getopt::{Grammar, MkfsOption};
pub use known::driver;
use limits::Limits;
pub use options::Options;
