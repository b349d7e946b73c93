//! Notices a disk that fails during a trial.

use itertools::Itertools;

use super::live::LiveStack;
use crate::{
    host::{BlockDevice, KernelLog},
    model::spelling,
    stack::Failure,
};

/// Ends the sweep: what follows would be measured on a broken array.
#[derive(Debug, derive_more::Display)]
pub struct DiskFailure(String);

impl std::error::Error for DiskFailure {}

pub struct FailureWatch {
    log: Option<KernelLog>,
    heard: Vec<String>,
    /// A stack rightly lacks members while it is being built, and during a rebuild workload.
    pub needs_all_members: bool,
}

fn mentions(message: &str, device: &BlockDevice) -> bool {
    let disk = device.whole_disk();
    // An error on a multipath NVMe disk is logged under the path that met it.
    let names = disk.paths().into_iter().chain([disk, device.clone()]).collect_vec();
    let mut words = message.split([' ', ',', ':', '(', ')', '[', ']']);
    words.any(|word| names.iter().any(|one| one.name() == word))
}

fn is_io_error(message: &str) -> bool {
    // Drives turn down these optional commands all the time.
    let optional =
        ["(DISCARD)", "(WRITE_ZEROES)", "not supported"].iter().any(|word| message.contains(word));
    !optional && (message.contains("I/O error") || message.contains("error, dev "))
}

impl FailureWatch {
    pub fn new() -> Self {
        Self { log: KernelLog::from_now().ok(), heard: Vec::new(), needs_all_members: false }
    }

    fn listen(&mut self) {
        self.heard.extend(self.log.as_mut().map(KernelLog::news).unwrap_or_default());
    }

    pub fn check(&mut self, live: LiveStack) -> Result<(), DiskFailure> {
        self.listen();
        let failure = |device: &BlockDevice, how: &str| {
            // A device on a single member stands for that member.
            let below = device.with_lower_layers();
            let member = below.iter().filter_map(|device| live.member(device)).exactly_one().ok();
            let name = member.map_or(device.to_string(), |member| {
                format!("{} ({})", member.device(), member.member().name())
            });
            Err(DiskFailure(format!(
                "{name} failed during the trial: {}",
                spelling::printable(how)
            )))
        };
        if let Some(gone) = live.members.iter().find(|member| member.confirm_identity().is_err()) {
            return failure(gone.device(), "it has gone from the machine");
        }
        let devices = live.devices();
        for device in devices.all() {
            let mut errors = self.heard.iter().filter(|message| is_io_error(message));
            if let Some(message) = errors.find(|message| mentions(message, device)) {
                return failure(device, &format!("the kernel logged \"{message}\""));
            }
        }
        let found = live.stack.and_then(|stack| stack.failure(&devices, self.needs_all_members));
        found.map_or(Ok(()), |Failure { device, how }| failure(&device, how))
    }

    /// The kernel's last words on the trial's device or on mount options. mount(8) itself only
    /// says that something was wrong.
    pub fn last_words(&mut self, live: LiveStack) -> Option<String> {
        self.listen();
        let top = live.devices().first(live.stack?.top()).ok()?.clone();
        let relevant = |message: &&String| {
            mentions(message, &top) || message.contains("option") || message.contains("parameter")
        };
        self.heard.last().filter(relevant).map(|words| spelling::printable(words))
    }
}
