//! The layers. Each is one file, and one word in `ALL`.

mod ageing;
mod btrfs_raid;
mod disks;
mod filesystem;
mod groups;
mod luks;
mod lvm;
mod md;
mod pool;
mod precondition;
mod shield;
mod zone;

use super::layer::Layer;

/// From the bottom up.
pub(super) const ALL: [&dyn Layer; 12] = [
    &disks::Disks,
    &zone::Zoning,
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
