//! Where devices come from, and whether they may be written.
//!
//! Permission to write is a type: destructive steps take a [`Scratch`], and only this folder can
//! make one.

mod claim;
mod contents;
mod device;
mod identity;
pub mod inventory;
pub mod loops;
mod mark;
mod record;
mod renewal;
pub mod state;
mod usage;
mod virtual_disks;

pub use claim::{Candidate, release};
pub use contents::{md_uuid, signatures, start_of};
pub use device::{Member, Scratch};
pub use identity::describe;
pub use renewal::{Explanation, renew};
pub use usage::Usage;
pub use virtual_disks::virtual_disks;
