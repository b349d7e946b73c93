//! Whether something else used the disks or the processors meanwhile, and what that was.

use std::time::Duration;

use super::{Asked, Backing, SHORTEST, meter::Interval};
use crate::{
    host::{Traffic, machine, processes::Work},
    model::{Size, printable},
};

/// Others' I/O counts from this share of our own, and from this much in all.
const FOREIGN_IO_SHARE: f64 = 0.1;
const FOREIGN_IO_LEAST: Size = Size::mib(2);
/// Others' CPU time counts from this share of the machine, and from this many cores.
const FOREIGN_CPU_SHARE: f64 = 0.25;
const FOREIGN_CORES_LEAST: f64 = 0.4;

pub struct Company<'a> {
    pub backing: &'a Backing,
    pub total: &'a Interval,
    /// Another load of ours ran beside the one that was measured.
    pub accompanied: bool,
}

impl Company<'_> {
    /// A sentence for each disturbance.
    pub fn disturbances(&self, asked: Asked, elapsed: Duration) -> Vec<String> {
        let (backing, total) = (self.backing, self.total);
        let device = total.traffic(&backing.top).or(total.traffic(&backing.drives()));
        let initialising = backing.is_initialising && self.has_unasked_writes(device);
        let found = [
            initialising.then(|| {
                "ext4's lazy initialisation was still writing; wait until `ext4lazyinit` has ended".into()
            }),
            self.has_foreign_io(asked).then(|| {
                format!("the disks were busy with {}", self.culprit(|work| work.storage.total()))
            }),
            self.has_foreign_load(elapsed).then(|| {
                format!("the processors were busy with {}", self.culprit(|work| work.cpu().as_millis() as u64))
            }),
        ];
        found.into_iter().flatten().collect()
    }

    /// The process that did the most.
    fn culprit(&self, amount: fn(&Work) -> u64) -> String {
        let most = self.total.each_other.iter().max_by_key(|(_, work)| amount(work));
        match most.filter(|(_, work)| amount(work) > 0) {
            Some(((pid, name), _)) => {
                format!(
                    "other work, of which `{}` (process {pid}) did the most that was seen",
                    printable(name)
                )
            }
            None => "the kernel, or with a process that has ended or is hidden".into(),
        }
    }

    fn has_foreign_io(&self, asked: Asked) -> bool {
        let (total, members, disks) = (self.total, self.backing.drives(), self.backing.disks());
        let Some((disks, members)) = total.traffic(&disks).zip(total.traffic(&members)) else {
            return false;
        };
        let unexplained = disks - total.own.storage;
        // A plain read explains all of its traffic. Parity and journals add to any other
        // workload's, so there the excess counts only as far as other processes account for it.
        let plain_read = matches!(asked, Asked::Data { written: 0, .. })
            && !self.accompanied
            // ZFS reads from threads of its own.
            && self.backing.record_size.is_none()
            // A cache writes what it promotes.
            && !self.backing.is_tiered()
            && !total.syncing
            && !total.degraded;
        let theirs = total.others.storage - total.elsewhere;
        self.outweighs(match plain_read {
            true => (disks - members).total().max(unexplained.total()),
            false => unexplained.read.min(theirs.read) + unexplained.written.min(theirs.written),
        })
    }

    /// What a kernel thread writes is in no process's account.
    fn has_unasked_writes(&self, device: Option<Traffic>) -> bool {
        device.is_some_and(|device| self.outweighs((device - self.total.own.storage).written))
    }

    fn outweighs(&self, foreign: u64) -> bool {
        foreign > FOREIGN_IO_LEAST.0
            && foreign as f64 > FOREIGN_IO_SHARE * self.total.own.storage.total() as f64
    }

    fn has_foreign_load(&self, elapsed: Duration) -> bool {
        let total = self.total;
        let theirs = total.others.cpu().max(total.machine_user.saturating_sub(total.own.cpu()));
        let allowed = FOREIGN_CORES_LEAST.max(FOREIGN_CPU_SHARE * machine::cores() as f64);
        // CPU time is counted in ticks, which are too coarse for a short span.
        elapsed >= SHORTEST && theirs.as_secs_f64() > allowed * total.span.as_secs_f64()
    }
}
