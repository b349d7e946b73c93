//! Breaking an md array on purpose, and noticing when it breaks by itself.

use super::{
    create::STRIPE_CACHE,
    shape::{Arrays, Md},
};
use crate::{
    host::{self, BlockDevice},
    model::{ArrayState, Layout, Level},
    stack::{
        node::Failure,
        port::{Devices, Port},
        step::{Action, Arg, Phase, Step},
    },
};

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

/// One member of the last array fails, as one disk would.
pub fn condition(arrays: &Arrays) -> Vec<Step> {
    let (md, mut steps) = (arrays.md, Vec::new());
    if let Some((array, members)) = arrays.each().pop()
        && let Some(member) = victim(md, &members)
        && md.state != ArrayState::Healthy
    {
        let manage =
            |verb: &str, member| Step::run("mdadm", [Arg::InUse(array), verb.into(), member]);
        steps.push(manage("--fail", Arg::InUse(member)));
        steps.push(manage("--remove", Arg::InUse(member)).expect(array, "md/degraded", 1));
        if md.state == ArrayState::Rebuilding {
            // With its superblock intact, a bitmap would cut the rebuild short.
            steps.push(Step::new(Action::Wipe(member)));
            steps.push(manage("--add", Arg::Device(member)));
            steps.push(Step::new(Action::AwaitRebuild(array)));
            steps.iter_mut().for_each(|step| step.phase = Phase::Workload);
        }
    }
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
