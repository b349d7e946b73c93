//! What a sweep gets for leaving things out, where that depends on the disks or has changed between
//! releases. A result folder keeps those that it was begun with, so that it repeats no trial.

use serde::{Deserialize, Serialize};

use super::{Axis, Bitmap, Configuration, Disk, Role, Size, Zone};

/// Above this size of a member, mdadm itself adds a bitmap.
const LARGE_DISK: Size = Size::mib(100 << 10);
/// Ageing writes twice this, which takes a hard disk some ten minutes.
const FILLED_MEMBER: Size = Size::mib(50 << 10);

/// How trials are measured. Figures of two methods cannot stand in one ranking.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Method {
    /// Of the folders that record none: ZFS runs direct I/O without its ARC, old files are only
    /// allocated where they can be, and a job file runs in one piece, as it is.
    #[default]
    Earlier,
    Current,
}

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
    /// Whether the chance of losing data rules a stack out, and decides between equally fast ones.
    pub weighs_risk: bool,
    pub method: Method,
    /// The `member_size` of a sweep that fills its filesystems.
    pub filled_member: Option<Size>,
}

impl Defaults {
    /// Nearly every drive has sectors of 4K, whatever it shows, and a pool cannot be changed later.
    pub const LEAST_ASHIFT: u32 = 12;

    /// Of a cache, where no recording says how much data there is.
    pub const TIER_SHARE_PERCENT: f64 = 25.0;

    /// Disks of which nothing is known get what is safe on any.
    pub fn for_disks(inventory: &[Disk]) -> Self {
        let disks: Vec<_> = Role::Member.among(inventory).collect();
        let is_small = |disk: &Disk| disk.size > Size(0) && disk.size <= LARGE_DISK;
        let all_small = !disks.is_empty() && disks.iter().copied().all(is_small);
        let bitmap = if all_small { Bitmap::None } else { Bitmap::Internal };
        let sector = inventory.iter().map(|disk| disk.physical_sector.max(disk.sector).0).max();
        let ashift = sector.unwrap_or(0).max(1).ilog2().clamp(Self::LEAST_ASHIFT, 16);
        let all = |test: fn(&Disk) -> bool| !disks.is_empty() && disks.iter().copied().all(test);
        // The kernel takes a virtual disk for a rotating one unless told otherwise. It has no model.
        let zone = all(|disk| disk.rotates && disk.model.is_some()).then_some(Zone::All);
        let mut axes = vec![(Axis::Bitmap, bitmap.to_string()), (Axis::Ashift, ashift.to_string())];
        axes.extend(zone.map(|zone| (Axis::Zone, zone.to_string())));
        if let fast @ 1.. = Role::Fast.among(inventory).count() {
            axes.push((Axis::FastMembers, fast.to_string()));
            axes.push((Axis::TierShare, format!("{}%", Self::TIER_SHARE_PERCENT)));
        }
        Self {
            axes: axes.into_iter().collect(),
            decimal_sizes: true,
            requires_flushes: true,
            weighs_risk: true,
            method: Method::Current,
            filled_member: all(|disk| disk.size > LARGE_DISK).then_some(FILLED_MEMBER),
        }
    }

    /// Where a recorded load has touched so much data, a cache is tested at its real share of that.
    pub fn with_footprint(mut self, footprint: Option<Size>, inventory: &[Disk]) -> Self {
        let fast: Vec<_> = Role::Fast.among(inventory).collect();
        if let Some((cache, data)) = Disk::smallest(&fast).zip(footprint) {
            // md and the cache itself take some of the device.
            let cache = Size(cache.0.saturating_sub(Size::mib(32).0));
            // A cache of twice the data holds it all, with room for its own bookkeeping.
            let percent = (1000.0 * cache.0 as f64 / data.0 as f64).floor() / 10.0;
            self.axes.set(Axis::TierShare, format!("{}%", percent.clamp(0.1, 200.0)));
        }
        self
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

    #[test]
    fn only_real_hard_disks_get_a_zone_and_only_large_ones_a_member_size() {
        let defaults = |rotates, model: Option<&str>, gib: u64| {
            let disk = Disk {
                rotates,
                model: model.map(Into::into),
                size: Size(gib << 30),
                ..Disk::default()
            };
            let defaults = Defaults::for_disks(&[disk]);
            (defaults.of(&Axis::Zone).to_owned(), defaults.filled_member)
        };
        assert_eq!(defaults(true, Some("HDD"), 14902), ("all".into(), Some(FILLED_MEMBER)));
        assert_eq!(defaults(false, Some("SSD"), 60), ("any".into(), None));
        assert_eq!(defaults(true, None, 60), ("any".into(), None));
    }
}
