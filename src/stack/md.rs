//! The md array: making it, syncing it, and breaking it on purpose.

use super::Spec;
use crate::model::{
    Action, Arg, ArrayState, Bitmap, InitialSync, Level, Phase, Size, Step, Target, Token, Undo,
};

/// The largest data offset that mdadm picks.
pub(super) const MOST_METADATA: Size = Size::mib(130);

/// mdadm shrinks its headroom to about a thousandth of a small disk.
pub(super) fn metadata(disk: Size) -> Size {
    Size(disk.0 / 256 + Size::mib(2).0).min(MOST_METADATA)
}

pub(super) fn create(spec: &Spec, token: Token) -> Vec<Step> {
    if spec.level == Level::None {
        return Vec::new();
    }
    let unit = Size(spec.chunk.map_or(1, |chunk| chunk.0 * spec.copies()));
    let member_size = spec.member_size.map(|size| size.round_down(unit));
    let mut create = Step::run(Phase::Array, "mdadm", arguments(spec, token, member_size))
        .undo(Undo::StopArray)
        .expect(Target::Array, "md/level", spec.level)
        .expect(Target::Array, "md/raid_disks", spec.members);
    if let Some(chunk) = spec.chunk {
        create = create.expect(Target::Array, "md/chunk_size", chunk.0);
    }
    if let Some(layout) = spec.layout {
        create = create.expect(Target::Array, "md/layout", layout.kernel_number());
    }
    if let Some(bitmap) = spec.bitmap {
        let policy = match bitmap {
            Bitmap::None => "resync",
            Bitmap::Internal => "bitmap",
            Bitmap::Ppl => "ppl",
        };
        create = create.expect(Target::Array, "md/consistency_policy", policy);
    }
    let mut rest = Vec::new();
    match member_size {
        // RAID0 ignores --size, so the whole array is cut short instead.
        Some(size) if spec.level == Level::Raid0 => {
            let whole = Size(size.0 * spec.members);
            let cut = Step::set(Phase::Array, Target::Array, "md/array_size", whole.in_kib());
            rest.push(cut.expect(Target::Array, "size", whole.0 / Size::SECTOR).test_only());
        }
        Some(size) => create = create.expect(Target::Array, "md/component_size", size.in_kib()),
        None => {}
    }
    if spec.sync == InitialSync::Wait && spec.level.is_redundant() {
        let speed = |limit| Step::set(Phase::Array, Target::Array, "md/sync_speed_max", limit);
        let wait =
            Step::new(Phase::Array, Action::AwaitSync).expect(Target::Array, "md/degraded", 0);
        // The default ceiling of 200 MB/s would keep SSDs waiting.
        rest.extend([speed("100000000"), wait, speed("system")].map(Step::test_only));
    }
    std::iter::once(create.record(Target::Array, "queue/optimal_io_size")).chain(rest).collect()
}

/// In a form that suits mdadm 4.1 to 4.6, and that never makes it ask.
fn arguments(spec: &Spec, token: Token, member_size: Option<Size>) -> Vec<Arg> {
    let mut args = vec![
        "--create".into(),
        Arg::NewArray,
        Arg::test_only("--run"),
        Arg::test_only(format!("--uuid={}", token.0)),
        "--metadata=1.2".into(),
        format!("--level={}", spec.level).into(),
        format!("--raid-devices={}", spec.members).into(),
    ];
    args.extend(spec.layout.map(|layout| format!("--layout={layout}").into()));
    args.extend(spec.chunk.map(|chunk| format!("--chunk={}", chunk.in_kib()).into()));
    match spec.bitmap {
        Some(Bitmap::Ppl) => {
            args.extend(["--bitmap=none", "--consistency-policy=ppl"].map(Arg::from))
        }
        Some(bitmap) => args.push(format!("--bitmap={bitmap}").into()),
        None => {}
    }
    if spec.level.is_redundant() {
        args.extend(member_size.map(|size| Arg::test_only(format!("--size={}", size.in_kib()))));
        if spec.sync == InitialSync::AssumeClean {
            args.push(Arg::test_only("--assume-clean"));
        }
    }
    args.push(Arg::Device(Target::Members));
    args
}

pub(super) fn degrade(spec: &Spec) -> Vec<Step> {
    let phase = match spec.state {
        ArrayState::Healthy => return Vec::new(),
        ArrayState::Degraded => Phase::Degrade,
        ArrayState::Rebuilding => Phase::Rebuild,
    };
    let manage = |verb: &str| {
        let args = [Arg::Device(Target::Array), verb.into(), Arg::Device(Target::LastMember)];
        Step::run(phase, "mdadm", args)
    };
    let mut steps =
        vec![manage("--fail"), manage("--remove").expect(Target::Array, "md/degraded", 1)];
    if spec.state == ArrayState::Rebuilding {
        // With its superblock intact, a bitmap would cut the rebuild short.
        steps.extend([Step::new(phase, Action::WipeLastMember), manage("--add")]);
    }
    steps.into_iter().map(Step::test_only).collect()
}
