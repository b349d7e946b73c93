//! A device-mapper device on each device below. These serve only the trial, never build.sh.

use anyhow::Result;
use itertools::Itertools;

use crate::{
    host::BlockDevice,
    model::{Size, Token, Tracks, Zone},
    stack::{Action, Job, Name, Needs, Node, NodeId, Output, Port, Removal, Step, Teardown, Tool},
};

/// Rotating disks get a zone without being asked, so any sweep may need this.
pub const DMSETUP: Tool = Tool { program: "dmsetup", package: "dmsetup", used_by: &[] };
/// With fewer, the mean seek is no longer that of the whole disk.
const FEWEST_BANDS: u64 = 8;
const MOST_BANDS: u64 = 64;
/// Streams for long enough that the seek to the next piece costs a few percent at most.
const LONG_PIECE: Size = Size::mib(64);
/// Room for 16 times the data and more, in a table that loads at once.
const PIECES: u64 = 1024;
/// The member's mark and its far end stay outside the mapping.
const MARGIN: Size = Size::mib(1);

pub struct Mapping {
    pub id: NodeId,
    pub on: Output,
    pub reason: Reason,
    /// Whether a ZFS pool will stand above it.
    pub holds_pool: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    /// It puts the trial on chosen tracks of each member.
    Zone(Zone),
    /// It takes flushes past the many pieces of `zone: all`. Before Linux 6.11, device-mapper sends
    /// a flush to the disk once for each piece of a mapping.
    FlushBypass,
    /// It keeps the members' marks out of a filesystem's reach. zpool would partition a disk or an
    /// array and wait for udev, and btrfs leaves no signature on a disk whose rebuild was stopped.
    KeepMarks,
}

/// `share` is each member's share of the data, and `limit` the `member_size`.
fn tracks(zone: Zone, limit: Option<Size>, Size(share): Size) -> Tracks {
    match zone {
        Zone::Inner => Tracks::Inner(limit),
        Zone::Outer | Zone::Any => Tracks::Outer(limit),
        Zone::All => {
            let bands = (share / LONG_PIECE.0).clamp(FEWEST_BANDS, MOST_BANDS);
            let piece = Size(share / bands).max(Size::mib(1));
            let size = limit.unwrap_or(Size(piece.0.saturating_mul(PIECES)));
            // A large `member_size` with little data would take millions of pieces.
            Tracks::Spread { size, piece: piece.max(Size(size.0 / (16 * PIECES))), bands }
        }
    }
}

/// The space that a zone takes of a disk where no `member_size` is given.
pub fn zone_size(zone: Zone, share: Size, disk: Size) -> Option<Size> {
    match tracks(zone, None, share) {
        _ if zone == Zone::Any => None,
        Tracks::Spread { size, .. } | Tracks::Part { size, .. } => Some(size.min(disk)),
        Tracks::Outer(_) | Tracks::Inner(_) => Some(Size(disk.0 / 10)),
    }
}

pub fn lap(zone: Zone, limit: Option<Size>, share: Size) -> Option<Size> {
    let Tracks::Spread { piece, bands, .. } = tracks(zone, limit, share) else { return None };
    Some(Size(piece.0 * bands))
}

impl Mapping {
    fn size_on(&self, device: Size) -> Size {
        let end = device.round_down(MARGIN).0.saturating_sub(MARGIN.0);
        let room = end.saturating_sub(MARGIN.0);
        let (most, usual) = match self.reason {
            Reason::FlushBypass => return device,
            Reason::KeepMarks => return self.on.limit.unwrap_or(Size(room)),
            // Spread pieces are aligned, which costs up to a sixteenth of the smallest.
            Reason::Zone(Zone::All) => (room / 16 * 15, room),
            Reason::Zone(_) => (room, end / 10),
        };
        self.on.limit.unwrap_or(Size(usual)).min(Size(most)).round_down(MARGIN)
    }
}

impl Node for Mapping {
    fn output(&self) -> Output {
        let sizes = self.on.sizes.iter().map(|size| self.size_on(*size));
        Output { limit: None, ..self.on.mapped(self.id, sizes) }
    }

    fn needs(&self) -> Needs {
        let driver = if self.reason == Reason::FlushBypass { "dm-delay" } else { "dm-mod" };
        Needs::of(driver, &[DMSETUP])
    }

    fn build(&self, job: Job) -> Result<Vec<Step>, String> {
        let (on, node, removal) = (self.on.port, self.id, Removal::RemoveMappings(self.id));
        let tracks = match self.reason {
            Reason::Zone(zone) => tracks(zone, self.on.limit, job.share),
            Reason::KeepMarks => {
                self.on.limit.map_or(Tracks::WHOLE, |size| Tracks::Outer(Some(size)))
            }
            Reason::FlushBypass => {
                return Ok(vec![Step::new(Action::Bypass { on, node }).undo(removal).test_only()]);
            }
        };
        let mut map = Step::new(Action::Map { on, node, tracks });
        // After a power cut there is no mapping through which to wipe a pool's labels.
        if self.holds_pool && on == Port::MEMBERS {
            map = map.undo(Removal::EraseEnds(tracks));
        }
        let wipe = Step::new(Action::Wipe(self.output().port));
        Ok([map.undo(removal), wipe].map(Step::test_only).into())
    }

    fn path(&self, part: u16, job: Job) -> Option<Name> {
        let test = format!("/dev/mapper/{}", job.token.mapping_name(self.id, part.into()));
        Some(Name { test, production: String::new() })
    }

    fn recognise(&self, device: &BlockDevice, token: Option<Token>) -> Option<u16> {
        token.and(part_of(self.id, device))
    }
}

/// The node that made a trial's mapping, and its place among that node's.
pub fn origin(device: &BlockDevice) -> Option<(NodeId, u16)> {
    let name = device.text("dm/name")?;
    let (_, node, part) = name.split('-').collect_tuple()?;
    Some((node.parse().ok()?, part.parse().ok()?))
}

pub fn part_of(node: NodeId, device: &BlockDevice) -> Option<u16> {
    origin(device).filter(|(maker, _)| *maker == node).map(|(_, part)| part)
}

pub fn remove(node: NodeId, teardown: &Teardown) -> Result<()> {
    let is_its = |device: &BlockDevice| part_of(node, device).is_some();
    teardown.check_and_wipe(&teardown.made(is_its))?;
    teardown.remove_mapped(is_its)
}

/// A member that cannot be shown to be ours is skipped here, and reported when its mark is renewed.
pub fn erase_ends(tracks: Tracks, teardown: &Teardown) -> Result<()> {
    let things = teardown.members.iter().map(|member| member.thing()).collect_vec();
    for (member, owned) in teardown.members.iter().zip(teardown.ownership.prove_all(&things)) {
        // A disk that has failed takes no more writes, and is reported then too.
        owned.ok().inspect(|owned| drop(member.erase_ends(owned, tracks)));
    }
    Ok(())
}
