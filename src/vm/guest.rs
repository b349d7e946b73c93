//! The host's side of a sweep in a guest.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::{Disks, Kernel, Qemu, agent::Reply};
use crate::{
    host::Heard,
    model::{Disk, Queue, Role, Size, Status, Trial, shell_word},
    stack::CACHE_TYPE,
    sweep::{HardDisk, Pace, VirtualDisks},
    trial::{Event, Rig, Stop, TrialOutcome, TrialRequest},
};

/// The agent speaks every second, so this much silence is a hang. `timeout:` can shorten it.
const LONGEST_SILENCE: Duration = Duration::from_secs(180);
const SHORTEST_SILENCE: Duration = Duration::from_secs(30);

const VIRTIO_TAGS: u64 = 256;

pub struct Guest {
    qemu: Qemu,
    patience: Duration,
}

pub fn describe_disks(shape: VirtualDisks) -> Vec<Disk> {
    (1..).zip(shape.each()).map(|(number, disk)| describe(number, disk)).collect()
}

fn describe(number: u64, (role, size, pace): (Role, Size, Pace)) -> Disk {
    let (details, bandwidth, rotates) = match pace {
        Pace::Throttled { iops, bandwidth } => {
            (iops.map(|iops| format!("{iops} IOPS")), bandwidth, false)
        }
        Pace::HardDisk(HardDisk { rpm, seek, bandwidth }) => {
            (Some(format!("hard disk, {rpm} rpm, {seek:?} seek")), Some(bandwidth), true)
        }
    };
    let rate = bandwidth.map(|rate| format!("{rate}/s"));
    let model = ["virtual".into()].into_iter().chain(details).chain(rate).join(", ");
    Disk {
        path: format!("/dev/vd{}", char::from(b'a' + ((number - 1) % 26) as u8)),
        id: Disks::serial(number),
        role,
        size,
        model: Some(model),
        has_queue: true,
        cache_attribute: Some(CACHE_TYPE.into()),
        discards: !rotates,
        rotates,
        is_virtual: true,
        sector: Size(Size::SECTOR),
        queue: Some(Queue { tags: VIRTIO_TAGS, ..Queue::default() }),
        bandwidth,
        ..Disk::default()
    }
}

impl Guest {
    pub fn boot(kernel: &Kernel, shape: VirtualDisks, timeout: Duration) -> Result<Self> {
        let (folder, program) = (std::env::current_dir()?, std::env::current_exe()?);
        let words = [folder.to_string_lossy(), program.to_string_lossy()];
        let [folder, program] = words.each_ref().map(|word| shell_word(word));
        let command = format!("cd {folder}\n{program} agent <&3 >&3 3>&-\n");
        let qemu =
            Qemu::boot(kernel, &Disks { shape, images: Vec::new(), others: Vec::new() }, &command)?;
        let patience = timeout.clamp(SHORTEST_SILENCE, LONGEST_SILENCE);
        let guest = Self { qemu, patience };
        match guest.hear("while booting")? {
            Reply::Ready => Ok(guest),
            _ => bail!("the guest spoke out of turn"),
        }
    }

    fn hear(&self, when: &str) -> Result<Reply> {
        match self.qemu.line.hear(self.patience)? {
            Heard::Message(Reply::Broken(cause)) => {
                Err(self.qemu.failure(&format!("the guest failed {when}: {cause}")))
            }
            Heard::Message(report) => Ok(report),
            Heard::HungUp => Err(self.qemu.failure(&format!("the guest stopped {when}"))),
            Heard::Silence => {
                let seconds = self.patience.as_secs();
                Err(self.qemu.failure(&format!("the guest hung {when}, silent for {seconds} s")))
            }
        }
    }

    fn relay(
        &mut self,
        request: &TrialRequest,
        tell: &mut dyn FnMut(Event),
    ) -> Result<TrialOutcome> {
        self.qemu.line.say(request)?;
        let mut last_news = Instant::now();
        loop {
            match self.hear("during a trial")? {
                Reply::Outcome(outcome) => return Ok(*outcome),
                Reply::Event(event) => {
                    tell(event);
                    last_news = Instant::now();
                }
                // The guest keeps its own time limits, unless its trial loop is what hangs.
                _ if last_news.elapsed() > 2 * request.timeout + self.patience => {
                    return Err(self.qemu.failure("the guest hung during a trial"));
                }
                _ => {}
            }
        }
    }
}

impl Rig for Guest {
    fn trial(
        &mut self,
        request: &TrialRequest,
        tell: &mut dyn FnMut(Event),
    ) -> Result<TrialOutcome> {
        let blank = request.blank_trial();
        self.relay(request, tell).or_else(|error| {
            crate::host::signals::check()?;
            let reason = format!("{error:#}");
            let trial = Trial { status: Status::Failed, reason: Some(reason.clone()), ..blank };
            Ok(TrialOutcome { trial: Some(trial), stop: Some(Stop::Failure(reason)) })
        })
    }

    /// Nothing in the guest is worth a shutdown.
    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
