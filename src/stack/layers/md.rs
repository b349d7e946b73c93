//! The md array: making it, syncing it, and breaking it on purpose.

use itertools::Itertools;

use crate::{
    host::{BlockDevice, md},
    model::{
        Action, Arg, ArrayState, Axis, Bitmap, InitialSync, Layout, Level, Phase, Redundancy, Size,
        Step, Target, Token, Undo,
    },
    stack::{
        Ailment, Needs, Roles, Spec,
        geometry::{Geometry, Stripe},
        layer::{Base, Job, Layer},
        setting::tune,
    },
};

/// The largest data offset that mdadm picks.
pub(super) const MOST_METADATA: Size = Size::mib(130);
const STRIPE_CACHE: &str = "md/stripe_cache_size";

pub struct Array;

impl Layer for Array {
    fn is_in(&self, spec: &Spec) -> bool {
        spec.level != Level::None
    }

    fn axes(&self, &Spec { level, state, .. }: &Spec) -> Vec<(Axis, bool)> {
        vec![
            (Axis::Chunk, !matches!(level, Level::Raid1 | Level::None)),
            (Axis::Layout, level.default_layout().is_some()),
            (Axis::Bitmap, level.is_redundant()),
            (Axis::StripeCacheSize, level.has_parity()),
            (Axis::GroupThreadCnt, level.has_parity()),
            (Axis::SyncSpeedMin, state == ArrayState::Rebuilding),
        ]
    }

    fn impossibility(&self, spec: &Spec) -> Option<(Axis, String)> {
        let Spec { level, members, state, .. } = *spec;
        let name = level.to_string().to_uppercase();
        let fewest = level.fewest_members().max(copies(spec));
        if let Some(layout) = spec.layout.filter(|layout| !layout.suits(level)) {
            let reason = format!("{name} has no layout {layout}; `layout` can be keyed by level");
            Some((Axis::Layout, reason))
        } else if members < fewest {
            let in_words = ["none", "one", "two", "three", "four"].get(fewest as usize);
            let fewest = in_words.map_or(fewest.to_string(), |&word| word.into());
            let reason =
                format!("{name} needs {fewest} members or more, and has {members}; add devices");
            Some((Axis::Level, reason))
        } else if spec.bitmap == Some(Bitmap::Ppl) && (level != Level::Raid5 || members > 64) {
            Some((Axis::Bitmap, "ppl is for RAID5 of up to 64 members only".into()))
        } else {
            let reason = format!("level {level} has no redundancy, so it cannot be {state}");
            (state != ArrayState::Healthy && !level.is_redundant()).then_some((Axis::State, reason))
        }
    }

    fn needs(&self, spec: &Spec) -> Needs {
        spec.level.driver().map(|driver| Needs::of(driver, "mdadm", "mdadm")).unwrap_or_default()
    }

    fn programs(&self, _: &dyn Fn(&Axis, &str) -> bool) -> Vec<&'static str> {
        vec!["mdadm"]
    }

    fn gives(&self, _: &Base) -> Target {
        Target::Array
    }

    fn geometry(&self, base: &Base) -> Geometry {
        let Spec { level, members, layout, chunk, .. } = *base.spec;
        let (copies, data_disks) =
            (copies(base.spec), members.saturating_sub(level.parity_disks()));
        let width = match layout {
            Some(Layout::Near(copies)) if members.is_multiple_of(copies) => members / copies,
            _ => data_disks,
        };
        let chunk = chunk.filter(|_| level != Level::Raid1);
        let unit = chunk.unwrap_or(Size::kib(64)).0;
        let offset = base.geometry.sizes.first().map_or(0, |first| data_offset(base.spec, *first));
        let units = base.sizes(|size| Size(size.0.saturating_sub(offset))).map(|one| one.0 / unit);
        let units = match (level, layout) {
            // Past the end of a small member, RAID0 goes on with the others.
            (Level::Raid0, _) => units.sum1(),
            (_, Some(Layout::Far(_) | Layout::Offset(_))) => {
                units.min().map(|least| least / copies * members)
            }
            _ => units.min().map(|least| least * data_disks / copies),
        };
        Geometry {
            sizes: units.map(|units: u64| Size(units * unit)).into_iter().collect(),
            stripe: chunk.map(|chunk| Stripe { chunk, width, has_parity: level.has_parity() }),
            redundancy: Redundancy {
                data_members: data_disks as f64 / copies as f64,
                failures_survived: level.parity_disks() + copies.saturating_sub(1),
            },
        }
    }

    fn build(&self, base: &Base, job: Job) -> Result<Vec<Step>, String> {
        let spec = base.spec;
        let mut steps = create(base, job.token);
        // A signature from the disks' earlier life can show through at the data offset.
        steps.push(Step::new(Phase::Array, Action::Wipe(Target::Array)));
        let settings = [
            (STRIPE_CACHE, spec.stripe_cache_size, spec.level.has_parity()),
            ("md/group_thread_cnt", spec.group_thread_cnt, spec.level.has_parity()),
            ("md/sync_speed_min", spec.sync_speed_min, spec.level.is_redundant()),
        ];
        let settings = settings.into_iter().filter(|(.., applies)| *applies);
        let text = |(name, value, _): (_, Option<u64>, _)| (name, value.map(|one| one.to_string()));
        steps.extend(tune(Target::Array, settings.map(text)));
        Ok(steps)
    }

    fn condition(&self, base: &Base) -> Vec<Step> {
        let mut steps = degrade(base);
        if base.spec.level.has_parity() {
            // The size is only a floor: md adds stripes under load, and drops them at this write.
            let shrink = Action::Reset { target: Target::Array, attribute: STRIPE_CACHE.into() };
            steps.push(Step::new(Phase::Workload, shrink));
        }
        steps.into_iter().map(Step::test_only).collect()
    }

    fn ailment(&self, base: &Base, all: &Roles<BlockDevice>, is_built: bool) -> Option<Ailment> {
        let array = all.of(Target::Array).first()?;
        if let Some(device) = md::faulty_members(array).pop() {
            return Some(Ailment { device, how: "md has marked it faulty" });
        }
        let may_lack = u64::from(base.spec.state != ArrayState::Healthy);
        let failed_by_us = all.of(base.target.part(victim(base.spec)));
        let absent = all.of(base.target).iter().filter(|one| !array.slaves().contains(one));
        let absent = absent.min_by_key(|device| failed_by_us.contains(device)).unwrap_or(array);
        (is_built && md::missing_members(array) > may_lack)
            .then(|| Ailment { device: absent.clone(), how: "the array has lost a member" })
    }

    fn cautions(&self, base: &Base) -> Vec<String> {
        let (spec, sizes) = (base.spec, &base.geometry.sizes);
        let unequal = (sizes.iter().minmax().into_option())
            .is_some_and(|(least, most)| most.0 - least.0 > most.0 / 100);
        let cautions = [
            (
                spec.level == Level::Raid0 && unequal && base.limit().is_none(),
                "the members differ in size, so the end of a RAID0 is striped over fewer disks \
                 than its start; `member_size` keeps a trial to the part that has them all",
            ),
            (
                spec.state != ArrayState::Healthy,
                "degraded trials fail a member on purpose, and mdmonitor may mail the \
                 administrator about each one",
            ),
        ];
        cautions.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.into()).collect()
    }
}

fn copies(spec: &Spec) -> u64 {
    match spec.level {
        Level::Raid1 => spec.members,
        Level::Raid10 => spec.layout.map_or(2, Layout::copies),
        _ => 1,
    }
}

/// mdadm's rule: headroom of 128M, halved down to a thousandth of the disk or to two chunks,
/// and then the superblock with its bitmap or log.
fn data_offset(spec: &Spec, disk: Size) -> u64 {
    let chunk = spec.chunk.unwrap_or_default().0;
    let mut headroom = Size::mib(128).0;
    while headroom > disk.0 >> 10 && headroom / 2 >= 2 * chunk {
        headroom /= 2;
    }
    let log = if spec.bitmap == Some(Bitmap::Ppl) { Size::mib(1) } else { Size::kib(128) };
    (Size::kib(12).0 + log.0 + headroom).next_multiple_of(Size::mib(1).0)
}

fn create(base: &Base, token: Token) -> Vec<Step> {
    let spec = base.spec;
    let unit = Size(spec.chunk.map_or(1, |chunk| chunk.0 * copies(spec)));
    let limit = base.limit().map(|size| size.round_down(unit));
    let mut create = Step::run(Phase::Array, "mdadm", arguments(base, token, limit))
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
    match limit {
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
fn arguments(base: &Base, token: Token, limit: Option<Size>) -> Vec<Arg> {
    let spec = base.spec;
    let mut args = vec![
        "--create".into(),
        Arg::NewArray,
        "--run".into(),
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
        args.extend(limit.map(|size| Arg::test_only(format!("--size={}", size.in_kib()))));
        if spec.sync == InitialSync::AssumeClean {
            args.push(Arg::test_only("--assume-clean"));
        }
    }
    args.push(Arg::Device(base.target));
    args
}

/// The member to fail. It must hold data, or no read would have to be reconstructed.
fn victim(spec: &Spec) -> u16 {
    match spec.layout {
        // Parity is on the first member and on the last.
        Some(Layout::PARITY_FIRST_6) => 1,
        Some(layout) if layout.ends_in_parity() => 0,
        _ if spec.level == Level::Raid4 => 0,
        _ => spec.members.saturating_sub(1) as u16,
    }
}

fn degrade(base: &Base) -> Vec<Step> {
    let phase = match base.spec.state {
        ArrayState::Healthy => return Vec::new(),
        ArrayState::Degraded => Phase::Degrade,
        ArrayState::Rebuilding => Phase::Workload,
    };
    let member = base.target.part(victim(base.spec));
    let manage = |verb: &str, member: Arg| {
        Step::run(phase, "mdadm", [Arg::InUse(Target::Array), verb.into(), member])
    };
    let mut steps = vec![
        manage("--fail", Arg::InUse(member)),
        manage("--remove", Arg::InUse(member)).expect(Target::Array, "md/degraded", 1),
    ];
    if base.spec.state == ArrayState::Rebuilding {
        // With its superblock intact, a bitmap would cut the rebuild short.
        steps.push(Step::new(phase, Action::Wipe(member)));
        steps.push(manage("--add", Arg::Device(member)));
    }
    steps
}
