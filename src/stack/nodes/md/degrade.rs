//! Breaking an md array on purpose, and noticing when it breaks by itself.

use super::{Arrays, Md, create::STRIPE_CACHE};
use crate::{
    host::{self, BlockDevice},
    model::{ArrayState, Layout, Level},
    stack::{Action, Arg, Devices, Failure, OnFailure, Phase, Port, Procedure, Step},
};

/// What a slice of a rebuild or a scrub takes the stripe cache to have grown to.
const GROWN_CACHE: u64 = 4096;

/// The member to fail. It must hold data, or no read would have to be reconstructed.
fn victim(md: Md, members: &[Port]) -> Option<Port> {
    match md.layout {
        // Parity is on the first member and on the last.
        Some(Layout::PARITY_FIRST_6) => members.get(1),
        Some(layout) if layout.ends_in_parity() => members.first(),
        _ if md.raid.level == Level::Raid4 => members.first(),
        _ => members.last(),
    }
    .copied()
}

/// One member of the last array fails, as one disk would, and is then rebuilt.
pub fn rebuild(arrays: &Arrays) -> Option<Procedure> {
    let (array, members) = arrays.each().pop()?;
    let member = victim(arrays.md, &members)?;
    // md lets go of a failed member only once its requests have drained.
    let manage = |verb: &str, member| {
        Step::run("mdadm", [Arg::InUse(array), verb.into(), member]).on_failure(OnFailure::Retry)
    };
    let remove = manage("--remove", Arg::InUse(member)).expect(array, "md/degraded", 1);
    // With its superblock intact, a bitmap would cut the rebuild short.
    let (wipe, add) = (Step::new(Action::Wipe(member)), manage("--add", Arg::Device(member)));
    Some(Procedure {
        fail: vec![manage("--fail", Arg::InUse(member)), remove],
        start: vec![wipe, add, Step::new(Action::AwaitRebuild(array))],
        stop: Vec::new(),
    })
}

pub fn scrub(arrays: &Arrays) -> Procedure {
    let ask = |action| vec![Step::set(arrays.port(), "md/sync_action", action)];
    Procedure { fail: Vec::new(), start: ask("check"), stop: ask("idle") }
}

/// md adds stripes to its cache for as long as a rebuild or a scrub runs out of them, and speeds up
/// with them. A slice would see only the first, slow seconds of work that takes hours.
pub fn with_grown_cache(arrays: &Arrays, mut work: Procedure) -> Procedure {
    let floor = arrays.md.stripe_cache_size;
    if arrays.md.raid.level.has_parity() && floor < Some(GROWN_CACHE) {
        let set = |entries| Step::set(arrays.port(), STRIPE_CACHE, entries);
        work.start.insert(0, set(GROWN_CACHE));
        work.stop.extend(floor.map(set));
    }
    work
}

pub fn condition(arrays: &Arrays) -> Vec<Step> {
    let (md, Procedure { fail, start, .. }) = (arrays.md, rebuild(arrays).unwrap_or_default());
    let mut steps = match md.state {
        ArrayState::Healthy => Vec::new(),
        ArrayState::Degraded => fail,
        ArrayState::Rebuilding => {
            fail.into_iter().chain(start).map(|step| step.at(Phase::Workload)).collect()
        }
    };
    if md.raid.level.has_parity() {
        // The size is only a floor: md adds stripes under load, and drops them at this write.
        let shrink = Action::Reset { port: arrays.port(), attribute: STRIPE_CACHE.into() };
        steps.push(Step::new(shrink).at(Phase::Workload));
    }
    steps.into_iter().map(Step::test_only).collect()
}

pub fn failure(arrays: &Arrays, all: &Devices<BlockDevice>, is_built: bool) -> Option<Failure> {
    let each = arrays.each();
    each.iter().enumerate().find_map(|(place, (array, members))| {
        let array = all.of(*array).first()?;
        if let Some(device) = host::md::faulty_members(array).pop() {
            return Some(Failure { device, how: "md has marked it faulty" });
        }
        let is_tested = place + 1 == each.len() && arrays.md.state != ArrayState::Healthy;
        let failed_by_us = all.of(victim(arrays.md, members)?);
        let members = members.iter().flat_map(|member| all.of(*member));
        let absent = members.filter(|one| !array.slaves().contains(one));
        let absent = absent.min_by_key(|device| failed_by_us.contains(device)).unwrap_or(array);
        (is_built && host::md::missing_members(array) > u64::from(is_tested))
            .then(|| Failure { device: absent.clone(), how: "the array has lost a member" })
    })
}
