//! Puts the test on chosen tracks of each member, through a linear mapping. It serves only the test.

use crate::{
    model::{Action, Axis, Filesystem, Phase, Size, Step, Target, Tracks, Undo, Zone},
    stack::{
        Needs, Spec,
        geometry::Geometry,
        layer::{Base, Job, Layer},
    },
};

/// With fewer, the mean seek is no longer that of the whole disk.
const FEWEST_BANDS: u64 = 8;
const MOST_BANDS: u64 = 64;
/// Streams for long enough that the seek to the next piece costs a few percent at most.
const LONG_PIECE: Size = Size::mib(64);
/// Room for 16 times the data and more, in a table that loads at once.
const PIECES: u64 = 1024;
/// The member's mark and its far end stay outside the mapping.
pub(super) const MARGIN: Size = Size::mib(1);

pub struct Zoning;

pub(in crate::stack) fn tracks(spec: &Spec, data: Size) -> Tracks {
    match spec.zone {
        Zone::Inner => Tracks::Inner(spec.member_size),
        Zone::Outer | Zone::Any => Tracks::Outer(spec.member_size),
        Zone::All => {
            let share = (data.0 as f64 / spec.redundancy().data_members) as u64;
            let bands = (share / LONG_PIECE.0).clamp(FEWEST_BANDS, MOST_BANDS);
            let piece = Size(share / bands).max(Size::mib(1));
            let size = spec.member_size.unwrap_or(Size(piece.0.saturating_mul(PIECES)));
            // A large `member_size` with little data would take millions of pieces.
            Tracks::Spread { size, piece: piece.max(Size(size.0 / (16 * PIECES))), bands }
        }
    }
}

impl Layer for Zoning {
    fn is_in(&self, spec: &Spec) -> bool {
        spec.zone != Zone::Any
    }

    fn needs(&self, _: &Spec) -> Needs {
        Needs::of("dm-mod", "dmsetup", "dmsetup")
    }

    /// Rotating disks get a zone without being asked.
    fn programs(&self, _: &dyn Fn(&Axis, &str) -> bool) -> Vec<&'static str> {
        vec!["dmsetup"]
    }

    fn gives(&self, base: &Base) -> Target {
        Target::Mappings(base.place)
    }

    fn geometry(&self, base: &Base) -> Geometry {
        let size = |disk: &Size| {
            let end = disk.round_down(MARGIN).0.saturating_sub(MARGIN.0);
            let room = end.saturating_sub(MARGIN.0);
            // Spread pieces are aligned, which costs up to a sixteenth of the smallest.
            let (most, usual) = match base.spec.zone {
                Zone::All => (room / 16 * 15, room),
                _ => (room, end / 10),
            };
            base.limit().unwrap_or(Size(usual)).min(Size(most)).round_down(MARGIN)
        };
        let sizes = base.geometry.sizes.iter().map(size).collect();
        Geometry { sizes, limit: None, ..base.geometry.clone() }
    }

    fn build(&self, base: &Base, job: Job) -> Result<Vec<Step>, String> {
        Ok(map(base, tracks(base.spec, job.data)))
    }
}

pub(super) fn map(base: &Base, tracks: Tracks) -> Vec<Step> {
    let mut map =
        Step::new(Phase::Zone, Action::Map { on: base.target, layer: base.place, tracks });
    // After a power cut there is no mapping through which to wipe a pool's labels.
    if base.spec.filesystem == Filesystem::Zfs && base.target == Target::Members {
        map = map.undo(Undo::EraseEnds(tracks));
    }
    let wipe = Step::new(Phase::Zone, Action::Wipe(Target::Mappings(base.place)));
    [map.undo(Undo::RemoveMappings(base.place)), wipe].map(Step::test_only).into()
}
