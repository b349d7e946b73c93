//! The layers. Each is one file, and one word in `ALL`.

mod ageing;
mod btrfs_raid;
mod bypass;
mod disks;
mod filesystem;
mod groups;
mod luks;
mod lvm;
mod md;
mod pool;
mod precondition;
mod shield;
pub(super) mod zone;

use super::layer::Layer;

/// From the bottom up.
pub(super) const ALL: [&dyn Layer; 13] = [
    &disks::Disks,
    &zone::Zoning,
    &bypass::Bypass,
    &precondition::Preconditioning,
    &groups::Groups,
    &md::Array,
    &luks::Luks,
    &lvm::Volume,
    &shield::Shield,
    &pool::Pool,
    &filesystem::Top,
    &btrfs_raid::BtrfsRaid,
    &ageing::Ageing,
];
