//! Breaking an md array on purpose, and noticing when it breaks by itself.

use super::{Tier, create::STRIPE_CACHE};
use crate::{
    host::{BlockDevice, md},
    model::{Action, Arg, ArrayState, Layout, Level, Phase, Step, Target},
    stack::{Ailment, Roles},
};

impl Tier {
    /// The member to fail. It must hold data, or no read would have to be reconstructed.
    fn victim(&self) -> Target {
        let index = match self.spec.layout {
            // Parity is on the first member and on the last.
            Some(Layout::PARITY_FIRST_6) => 1,
            Some(layout) if layout.ends_in_parity() => 0,
            _ if self.spec.level == Level::Raid4 => 0,
            _ => self.spec.members.saturating_sub(1) as u16,
        };
        match self.devices[..] {
            [all] => all.part(index),
            _ => self.devices[usize::from(index)],
        }
    }

    /// `peers` is this array and those beside it.
    pub fn condition(&self, peers: Target) -> Vec<Step> {
        let mut steps = self.degrade();
        if self.spec.level.has_parity() {
            // The size is only a floor: md adds stripes under load, and drops them at this write.
            let shrink = Action::Reset { target: peers, attribute: STRIPE_CACHE.into() };
            steps.push(Step::new(Phase::Workload, shrink));
        }
        steps.into_iter().map(Step::test_only).collect()
    }

    fn degrade(&self) -> Vec<Step> {
        let phase = match self.spec.state {
            ArrayState::Healthy => return Vec::new(),
            ArrayState::Degraded => Phase::Degrade,
            ArrayState::Rebuilding => Phase::Workload,
        };
        let member = self.victim();
        let manage = |verb: &str, member: Arg| {
            Step::run(phase, "mdadm", [Arg::InUse(self.array), verb.into(), member])
        };
        let mut steps = vec![
            manage("--fail", Arg::InUse(member)),
            manage("--remove", Arg::InUse(member)).expect(self.array, "md/degraded", 1),
        ];
        if self.spec.state == ArrayState::Rebuilding {
            // With its superblock intact, a bitmap would cut the rebuild short.
            steps.push(Step::new(phase, Action::Wipe(member)));
            steps.push(manage("--add", Arg::Device(member)));
            steps.push(Step::new(phase, Action::AwaitRebuild(self.array)));
        }
        steps
    }

    /// `is_tested` if this is the array that the `state` is about.
    pub fn ailment(
        &self,
        all: &Roles<BlockDevice>,
        is_built: bool,
        is_tested: bool,
    ) -> Option<Ailment> {
        let array = all.of(self.array).first()?;
        if let Some(device) = md::faulty_members(array).pop() {
            return Some(Ailment { device, how: "md has marked it faulty" });
        }
        let may_lack = u64::from(is_tested && self.spec.state != ArrayState::Healthy);
        let failed_by_us = all.of(self.victim());
        let members = self.devices.iter().flat_map(|target| all.of(*target));
        let absent = members.filter(|one| !array.slaves().contains(one));
        let absent = absent.min_by_key(|device| failed_by_us.contains(device)).unwrap_or(array);
        (is_built && md::missing_members(array) > may_lack)
            .then(|| Ailment { device: absent.clone(), how: "the array has lost a member" })
    }
}
