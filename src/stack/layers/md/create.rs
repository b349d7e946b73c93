//! Making an md array, syncing it and tuning it.

use uuid::Uuid;

use super::Tier;
use crate::{
    model::{Action, Arg, Bitmap, InitialSync, Level, Phase, Size, Step, Target, Undo},
    stack::{Spec, setting::tune},
};

pub(super) const STRIPE_CACHE: &str = "md/stripe_cache_size";

impl Tier {
    pub fn create(&self, uuid: Uuid) -> Vec<Step> {
        let (spec, array) = (&self.spec, self.array);
        let unit = Size(self.chunk().map_or(1, |chunk| chunk.0 * self.copies()));
        let limit = self.below.limit.map(|size| size.round_down(unit));
        let mut create = Step::run(Phase::Array, "mdadm", self.arguments(uuid, limit))
            .undo(Undo::StopArray)
            .expect(array, "md/level", spec.level)
            .expect(array, "md/raid_disks", spec.members);
        let policy = |bitmap| match bitmap {
            Bitmap::None => "resync".to_owned(),
            Bitmap::Internal => "bitmap".into(),
            Bitmap::Ppl => "ppl".into(),
        };
        for (attribute, value) in [
            ("md/chunk_size", self.chunk().map(|chunk| chunk.0.to_string())),
            ("md/layout", spec.layout.map(|layout| layout.kernel_number().to_string())),
            ("md/consistency_policy", spec.bitmap.map(policy)),
            ("md/bitmap/chunksize", spec.bitmap_chunk.map(|chunk| chunk.0.to_string())),
        ] {
            if let Some(value) = value {
                create = create.expect(array, attribute, value);
            }
        }
        if spec.bitmap == Some(Bitmap::Internal) && spec.bitmap_chunk.is_none() {
            create = create.record(array, "md/bitmap/chunksize");
        }
        let mut cut = None;
        match limit {
            // RAID0 ignores --size, so the whole array is cut short instead.
            Some(size) if spec.level == Level::Raid0 => {
                let whole = Size(size.0 * spec.members);
                let set = Step::set(Phase::Array, array, "md/array_size", whole.in_kib());
                cut = Some(set.expect(array, "size", whole.0 / Size::SECTOR).test_only());
            }
            Some(size) => create = create.expect(array, "md/component_size", size.in_kib()),
            None => {}
        }
        std::iter::once(create.record(array, "queue/optimal_io_size")).chain(cut).collect()
    }

    /// In a form that suits mdadm 4.1 to 4.6, and that never makes it ask.
    fn arguments(&self, uuid: Uuid, limit: Option<Size>) -> Vec<Arg> {
        let spec = &self.spec;
        let mut args = vec![
            "--create".into(),
            self.name.clone(),
            "--run".into(),
            Arg::test_only(format!("--uuid={uuid}")),
            "--metadata=1.2".into(),
            format!("--level={}", spec.level).into(),
            format!("--raid-devices={}", spec.members).into(),
        ];
        args.extend(spec.layout.map(|layout| format!("--layout={layout}").into()));
        args.extend(self.chunk().map(|chunk| format!("--chunk={}", chunk.in_kib()).into()));
        match spec.bitmap {
            Some(Bitmap::Ppl) => {
                args.extend(["--bitmap=none", "--consistency-policy=ppl"].map(Arg::from))
            }
            Some(bitmap) => args.push(format!("--bitmap={bitmap}").into()),
            None => {}
        }
        args.extend(
            spec.bitmap_chunk.map(|size| format!("--bitmap-chunk={}", size.in_kib()).into()),
        );
        if spec.level.is_redundant() {
            args.extend(limit.map(|size| Arg::test_only(format!("--size={}", size.in_kib()))));
            if spec.sync == InitialSync::AssumeClean {
                args.push(Arg::test_only("--assume-clean"));
            }
        }
        // Otherwise mdadm starts these levels with a member missing and rebuilds it, and neither
        // mdmonitor nor `verify` could tell the first sync from the loss of a disk.
        if !spec.is_trial && matches!(spec.level, Level::Raid4 | Level::Raid5) {
            args.push("--force".into());
        }
        args.extend(self.devices.iter().copied().map(Arg::Device));
        args
    }
}

/// What follows the making of these arrays.
pub(in crate::stack) fn prepare(spec: &Spec, arrays: Target) -> Vec<Step> {
    let mut steps = Vec::new();
    if spec.sync == InitialSync::Wait && spec.level.is_redundant() {
        let speed = |limit| Step::set(Phase::Array, arrays, "md/sync_speed_max", limit);
        let wait = Step::new(Phase::Array, Action::AwaitSync).expect(arrays, "md/degraded", 0);
        // The default ceiling of 200 MB/s would keep SSDs waiting.
        steps.extend([speed("100000000"), wait, speed("system")].map(Step::test_only));
    }
    // A signature from the disks' earlier life can show through at the data offset.
    steps.push(Step::new(Phase::Array, Action::Wipe(arrays)));
    let settings = [
        (STRIPE_CACHE, spec.stripe_cache_size, spec.level.has_parity()),
        ("md/group_thread_cnt", spec.group_thread_cnt, spec.level.has_parity()),
        ("md/sync_speed_min", spec.sync_speed_min, spec.level.is_redundant()),
    ];
    let settings = settings.into_iter().filter(|(.., applies)| *applies);
    let text = |(name, value, _): (_, Option<u64>, _)| (name, value.map(|one| one.to_string()));
    steps.extend(tune(arrays, settings.map(text)));
    steps
}
