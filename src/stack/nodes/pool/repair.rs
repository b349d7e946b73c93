//! Breaking a pool on purpose, and having it rebuild and scrub.

use super::{Pool, zpool};
use crate::{
    host::zfs::VdevKind,
    model::ArrayState,
    stack::{Action, Arg, Gauge, OnFailure, Phase, Port, Procedure, Repair, Step},
};

impl Pool {
    fn last_member(&self) -> Port {
        self.on.part(self.on.count().saturating_sub(1))
    }

    fn manage_last(&self, verb: &str) -> Step {
        zpool(&[verb], [self.name(), Arg::InUse(self.last_member())]).on_failure(OnFailure::Retry)
    }

    fn rebuild(&self) -> Procedure {
        // A disk that is still being resilvered cannot be replaced in its turn.
        let wait = zpool(&["wait", "-t", "resilver,replace"], [self.name()]);
        let mut fail = vec![Step::new(Action::AwaitSync), wait];
        let mut replaced = vec![self.name(), Arg::InUse(self.last_member())];
        let mut start = vec![Step::new(Action::EraseEnds(self.last_member()))];
        let mut words = vec!["replace"];
        if let Some(draid) = self.raid.draid {
            // It rebuilds in the order of the disk, which checks nothing, so ZFS starts a scrub then.
            words.push("-s");
            fail.push(zpool(&["scrub", "-s"], [self.name()]).on_failure(OnFailure::GoOn));
            if draid.spares > 0 {
                let spare = Arg::from(format!("{}-{}-0", self.raid.level, self.raid.groups - 1));
                fail.push(
                    zpool(&["detach"], [self.name(), spare.clone()]).on_failure(OnFailure::GoOn),
                );
                replaced.push(spare);
                start.clear();
            }
        }
        fail.push(self.manage_last("offline"));
        start.push(zpool(&words, replaced).on_failure(OnFailure::Retry));
        Procedure { fail, start, stop: Vec::new() }
    }

    pub(super) fn steps_to_its_state(&self) -> Vec<Step> {
        let Procedure { fail, start, .. } = self.rebuild();
        let steps = match self.state {
            _ if self.raid.by.is_none() => Vec::new(),
            ArrayState::Healthy => Vec::new(),
            ArrayState::Degraded => vec![self.manage_last("offline")],
            ArrayState::Rebuilding => {
                fail.into_iter().chain(start).map(|step| step.at(Phase::Workload)).collect()
            }
        };
        steps.into_iter().map(Step::test_only).collect()
    }

    pub(super) fn procedures(&self) -> Repair {
        let (vdev, members) = (self.vdev(), self.on.count());
        let scrub = |words: &[&str]| vec![zpool(words, [self.name()])];
        let scrub =
            Procedure { fail: Vec::new(), start: scrub(&["scrub"]), stop: scrub(&["scrub", "-s"]) };
        // A scrub counts a mirror's blocks once, and those of raidz with their parity.
        let disks = if vdev.kind == VdevKind::Mirror { members / vdev.width } else { members };
        Repair {
            gauge: Gauge::Pool { disks },
            rebuild: (vdev.kind != VdevKind::Disk).then(|| self.rebuild()),
            scrub: (self.state == ArrayState::Healthy).then_some(scrub),
            speed_limits: Repair::ANY_SPEED,
            needs_early_failure: false,
        }
    }
}
