//! Making md arrays, syncing them and tuning them.

use super::{Arrays, Md, shape::FAST_MIRROR};
use crate::{
    model::{Bitmap, InitialSync, Level, Size, TierMode},
    stack::{Action, Arg, Job, Name, Port, Removal, Step, tune},
};

pub const STRIPE_CACHE: &str = "md/stripe_cache_size";

/// mdadm is given a name, so that it picks a number that no other array has.
pub fn name(group: Option<u16>, job: Job) -> Name {
    let suffix = suffix(group);
    let production = format!("/dev/md/{}{suffix}", job.site.name);
    Name { test: job.token.array_link() + &suffix, production }
}

pub fn suffix(group: Option<u16>) -> String {
    match group {
        Some(FAST_MIRROR) => "-fast".into(),
        Some(group) => format!("-{}", group + 1),
        None => String::new(),
    }
}

pub fn steps(arrays: &Arrays, job: Job) -> Vec<Step> {
    let md = arrays.md;
    let unit = Size(md.chunk().map_or(1, |chunk| chunk.0 * md.copies()));
    let limit = arrays.on.limit.map(|size| size.round_down(unit));
    let create = |(array, members): (Port, Vec<Port>)| {
        let members = members.into_iter().map(Arg::Device);
        let mut args = arguments(md, arrays.number(array), limit, job);
        if let Some((journal, _)) = &arrays.journal {
            args.extend([
                "--bitmap=none".into(),
                Arg::Each("--write-journal=".into(), journal.port),
            ]);
        }
        let mut create = Step::run("mdadm", args.into_iter().chain(members));
        if arrays.journal.is_some() {
            create = create.expect(array, "md/consistency_policy", "journal");
        }
        checked(create.undo(Removal::StopArray), md, array, limit)
    };
    let mut steps: Vec<_> = arrays.each().into_iter().flat_map(create).collect();
    steps.extend(prepare(md, arrays.port()));
    // md goes back to write-through at each assembly.
    if let Some((_, TierMode::Writeback)) = arrays.journal {
        steps.extend(tune(arrays.port(), [("md/journal_mode", Some("write-back".into()))]));
    }
    steps
}

/// They suit mdadm 4.1 to 4.6, and never make it ask.
fn arguments(md: Md, group: Option<u16>, limit: Option<Size>, job: Job) -> Vec<Arg> {
    let (level, uuid) = (md.raid.level, group.map_or(job.token.0, |one| job.token.of_group(one)));
    let mut args = vec![
        "--create".into(),
        Arg::NewArray(name(group, job)),
        "--run".into(),
        Arg::test_only(format!("--uuid={uuid}")),
        "--metadata=1.2".into(),
        format!("--level={level}").into(),
        format!("--raid-devices={}", md.raid.width()).into(),
    ];
    args.extend(md.layout.map(|layout| format!("--layout={layout}").into()));
    args.extend(md.chunk().map(|chunk| format!("--chunk={}", chunk.in_kib()).into()));
    match md.bitmap {
        Some(Bitmap::Ppl) => {
            args.extend(["--bitmap=none", "--consistency-policy=ppl"].map(Arg::from))
        }
        Some(bitmap) => args.push(format!("--bitmap={bitmap}").into()),
        None => {}
    }
    args.extend(md.bitmap_chunk.map(|size| format!("--bitmap-chunk={}", size.in_kib()).into()));
    if level.is_redundant() {
        args.extend(limit.map(|size| Arg::test_only(format!("--size={}", size.in_kib()))));
        if md.sync == InitialSync::AssumeClean {
            args.push(Arg::test_only("--assume-clean"));
        }
    }
    // Otherwise mdadm starts these levels with a member missing and rebuilds it, and neither
    // mdmonitor nor `verify` could tell the first sync from the loss of a disk.
    if matches!(level, Level::Raid4 | Level::Raid5) {
        args.push(Arg::Either { test: None, production: Some("--force".into()) });
    }
    args
}

/// The step that creates an array with its read-backs, and any step that cuts it to size.
fn checked(create: Step, md: Md, array: Port, limit: Option<Size>) -> Vec<Step> {
    let (level, members) = (md.raid.level, md.raid.width());
    let mut create =
        create.expect(array, "md/level", level).expect(array, "md/raid_disks", members);
    let policy = |bitmap| match bitmap {
        Bitmap::None => "resync".to_owned(),
        Bitmap::Internal => "bitmap".into(),
        Bitmap::Ppl => "ppl".into(),
    };
    for (attribute, value) in [
        ("md/chunk_size", md.chunk().map(|chunk| chunk.0.to_string())),
        ("md/layout", md.layout.map(|layout| layout.kernel_number().to_string())),
        ("md/consistency_policy", md.bitmap.map(policy)),
        ("md/bitmap/chunksize", md.bitmap_chunk.map(|chunk| chunk.0.to_string())),
    ] {
        if let Some(value) = value {
            create = create.expect(array, attribute, value);
        }
    }
    if md.bitmap == Some(Bitmap::Internal) && md.bitmap_chunk.is_none() {
        create = create.record(array, "md/bitmap/chunksize");
    }
    let mut cut = None;
    match limit {
        // RAID0 ignores --size, so the whole array is cut short instead.
        Some(size) if level == Level::Raid0 => {
            let whole = Size(size.0 * members);
            let set = Step::set(array, "md/array_size", whole.in_kib());
            cut = Some(set.expect(array, "size", whole.0 / Size::SECTOR).test_only());
        }
        Some(size) => create = create.expect(array, "md/component_size", size.in_kib()),
        None => {}
    }
    std::iter::once(create.record(array, "queue/optimal_io_size")).chain(cut).collect()
}

/// What follows the making of these arrays.
fn prepare(md: Md, arrays: Port) -> Vec<Step> {
    let (level, mut steps) = (md.raid.level, Vec::new());
    if md.sync == InitialSync::Wait && level.is_redundant() {
        let speed = |limit| Step::set(arrays, "md/sync_speed_max", limit);
        let wait = Step::new(Action::AwaitSync).expect(arrays, "md/degraded", 0);
        // The default ceiling of 200 MB/s would keep SSDs waiting.
        steps.extend([speed("100000000"), wait, speed("system")].map(Step::test_only));
    }
    // A signature from the disks' earlier life can show through at the data offset.
    steps.push(Step::new(Action::Wipe(arrays)));
    let settings = [
        (STRIPE_CACHE, md.stripe_cache_size, level.has_parity()),
        ("md/group_thread_cnt", md.group_thread_cnt, level.has_parity()),
        ("md/sync_speed_min", md.sync_speed_min, level.is_redundant()),
    ];
    let settings = settings.into_iter().filter(|(.., applies)| *applies);
    let text = |(name, value, _): (_, Option<u64>, _)| (name, value.map(|one| one.to_string()));
    steps.extend(tune(arrays, settings.map(text)));
    steps
}
