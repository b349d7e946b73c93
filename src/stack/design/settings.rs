//! Reads the axes that belong together into the settings of one part of a stack.

use super::Usage;
use crate::{
    model::{
        ArrayState, Axis, Bitmap, Defaults, Disk, Filesystem, InitialSync, Level, Lvm, RaidBy,
        Role, Tier,
    },
    stack::{
        Conditions, Draid, Raid, Tiering,
        axes::Axes,
        filesystems::{self, Options},
        nodes::md::Md,
    },
};

/// A pool resilvers only what it holds, so under `rebuilding` it is filled to this much at least.
const RESILVERED_PERCENT: u64 = 40;

pub fn tiering(
    axes: &mut Axes,
    kind: Filesystem,
    inventory: &[Disk],
) -> Result<Option<Tiering>, String> {
    let tier: Tier = axes.get(Axis::Tier)?;
    // A stack without a tier is under the same conditions as those that it is compared with.
    let percent = axes.optional(Axis::TierShare)?.unwrap_or(Defaults::TIER_SHARE_PERCENT);
    if tier.is_none() {
        return Ok(None);
    }
    Ok(Some(Tiering {
        mode: axes.when(tier.has_mode(), Axis::TierMode)?,
        share: percent / 100.0,
        is_on_zfs: kind.is_zfs(),
        places: Role::Fast.take(axes.optional(Axis::FastMembers)?.unwrap_or(1), inventory),
        tier,
    }))
}

pub fn raid(axes: &mut Axes, filesystem: Filesystem) -> Result<(Raid, Lvm), String> {
    let level: Level = axes.get(Axis::Level)?;
    let is_own = axes.get::<RaidBy>(Axis::RaidBy)? == RaidBy::Filesystem && level != Level::None;
    let lvm = axes.when(!is_own, Axis::Lvm)?.unwrap_or(Lvm::None);
    let groups = axes.when(level.forms_groups(), Axis::Groups)?.unwrap_or(1);
    let takes_several = level != Level::None || lvm == Lvm::Striped;
    let members = if takes_several { axes.get(Axis::Members)? } else { 1 };
    let md_stripes = !is_own && level != Level::None && (level != Level::Raid1 || groups > 1);
    let chunk = axes.when(md_stripes || lvm == Lvm::Striped, Axis::Chunk)?;
    let by = is_own.then_some(if filesystem.is_zfs() { Filesystem::Zfs } else { filesystem });
    let (spares, data_disks) =
        (axes.when(level.is_draid(), Axis::Spares)?, axes.when(level.is_draid(), Axis::DataDisks)?);
    let draid = spares.map(|spares| Draid::new(level, members / groups, spares, data_disks));
    Ok((Raid { level, members, groups, by, chunk, draid }, lvm))
}

pub fn conditions(axes: &mut Axes, raid: Raid) -> Result<Conditions, String> {
    let state = axes.get(Axis::State)?;
    let resilvers = raid.by.is_some() && state == ArrayState::Rebuilding;
    let least_fullness = if resilvers { RESILVERED_PERCENT } else { 0 };
    Ok(Conditions {
        state,
        // Reconstruction from unsynced parity returns garbage.
        sync: if state == ArrayState::Healthy { axes.get(Axis::Sync)? } else { InitialSync::Wait },
        member_size: axes.optional(Axis::MemberSize)?,
        precondition: axes.get(Axis::Precondition)?,
        zone: axes.get(Axis::Zone)?,
        fullness: axes.get::<u64>(Axis::Fullness)?.max(least_fullness),
        age: axes.get(Axis::Age)?,
    })
}

pub fn md(
    axes: &mut Axes,
    raid: Raid,
    conditions: Conditions,
    usage: Usage,
    has_journal: bool,
) -> Result<Md, String> {
    let (level, usual_layout) = (raid.level, raid.level.default_layout());
    let bitmap = axes.when(level.is_redundant() && !has_journal, Axis::Bitmap)?;
    let may_rebuild = conditions.state == ArrayState::Rebuilding || usage == Usage::Production;
    Ok(Md {
        raid,
        layout: axes.when(usual_layout.is_some(), Axis::Layout)?.or(usual_layout),
        bitmap,
        bitmap_chunk: axes.when(bitmap == Some(Bitmap::Internal), Axis::BitmapChunk)?,
        stripe_cache_size: axes.when(level.has_parity(), Axis::StripeCacheSize)?,
        group_thread_cnt: axes.when(level.has_parity(), Axis::GroupThreadCnt)?,
        sync_speed_min: axes.when(may_rebuild, Axis::SyncSpeedMin)?,
        state: conditions.state,
        sync: conditions.sync,
    })
}

pub fn filesystem(axes: &mut Axes, kind: Filesystem) -> Result<Options, String> {
    let driver = filesystems::driver(kind);
    let mut text = |applies, axis| if applies { axes.text(axis).into() } else { String::new() };
    let mkfs = text(driver.is_some(), Axis::MkfsOptions);
    let mount = text(!kind.is_raw(), Axis::MountOptions);
    let compresses = kind.is_zfs() || kind == Filesystem::Btrfs;
    let compression = axes.when(compresses, Axis::Compression)?;
    let read_ahead = axes.when(!kind.is_zfs(), Axis::ReadAhead)?;
    Ok(Options { kind, driver, mkfs, mount, compression, read_ahead, stride: None })
}
