//! The layers. Each is one file, and one word in `ALL`.

mod disks;
mod filesystem;
mod lvm;
mod md;
mod precondition;
mod zone;

use super::layer::Layer;

/// From the bottom up.
pub(super) const ALL: [&dyn Layer; 6] = [
    &disks::Disks,
    &zone::Zoning,
    &precondition::Preconditioning,
    &md::Array,
    &lvm::Volume,
    &filesystem::Top,
];
