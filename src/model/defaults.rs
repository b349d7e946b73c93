//! What a sweep gets for leaving things out, where that depends on the disks or has changed between
//! releases. A result folder keeps those that it was begun with, so that it repeats no trial.

use serde::{Deserialize, Serialize};

use super::{Axis, Bitmap, Configuration, Disk, Size};

/// Above this size of a member, mdadm itself adds a bitmap.
const LARGE_DISK: Size = Size::mib(100 << 10);

/// The `Default` is what a folder without such a record was begun with.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Defaults {
    /// The values that take the place of the axes' own defaults.
    axes: Configuration,
    /// Whether `TB` and `GB` are decimal in the sweep's rules.
    pub decimal_sizes: bool,
    /// Whether a stack is ruled out by its settings alone for dropping flushes.
    pub requires_flushes: bool,
}

impl Defaults {
    /// Nearly every drive has sectors of 4K, whatever it shows, and a pool cannot be changed later.
    pub const LEAST_ASHIFT: u32 = 12;

    /// Disks of which nothing is known get what is safe on any.
    pub fn for_disks(disks: &[Disk]) -> Self {
        let is_small = |disk: &Disk| disk.size > Size(0) && disk.size <= LARGE_DISK;
        let all_small = !disks.is_empty() && disks.iter().all(is_small);
        let bitmap = if all_small { Bitmap::None } else { Bitmap::Internal };
        let sector = disks.iter().map(|disk| disk.physical_sector.max(disk.sector).0).max();
        let ashift = sector.unwrap_or(0).max(1).ilog2().clamp(Self::LEAST_ASHIFT, 16);
        let axes = [(Axis::Bitmap, bitmap.to_string()), (Axis::Ashift, ashift.to_string())];
        Self { axes: axes.into_iter().collect(), decimal_sizes: true, requires_flushes: true }
    }

    pub fn of(&self, axis: &Axis) -> &str {
        match self.axes.get(axis) {
            "" => axis.default(),
            own => own,
        }
    }

    /// As `of`, where the default also depends on the other values of a configuration.
    pub fn beside(&self, configuration: &Configuration, axis: &Axis) -> &str {
        match self.axes.get(axis) {
            "" => configuration.default_of(axis),
            own => own,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_disks_get_a_bitmap_and_large_sectors_a_larger_ashift() {
        let defaults = |gib: u64, sector: u64| {
            let disk =
                Disk { size: Size(gib << 30), physical_sector: Size(sector), ..Disk::default() };
            let defaults = Defaults::for_disks(&[disk]);
            format!("{} {}", defaults.of(&Axis::Bitmap), defaults.of(&Axis::Ashift))
        };
        assert_eq!(defaults(100, 512), "none 12");
        assert_eq!(defaults(101, 16384), "internal 14");
        assert_eq!(defaults(0, 0), "internal 12");
    }
}
