//! Where devices come from, and whether they may be written.
//!
//! Permission to write is a type: a write starts from an [`Owned`] device, and only
//! [`Ownership`] makes one.

mod claim;
mod contents;
mod device;
mod evidence;
mod fingerprint;
mod identity;
pub mod inventory;
pub mod loops;
mod mark;
mod member;
mod occupancy;
mod ownership;
mod record;
pub mod state;
mod virtual_disks;
mod whereabouts;

pub use claim::{Candidate, release};
pub use contents::{bcache_names, start_of};
pub use device::Scratch;
pub use evidence::array_uuid;
pub use identity::describe;
pub use member::Member;
pub use occupancy::Occupancy;
pub use ownership::{Doubt, Owned, Ownership, Proof, Thing};
pub use virtual_disks::virtual_disks;
pub use whereabouts::Whereabouts;
