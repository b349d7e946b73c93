//! Notices a disk that fails during a trial.

use std::fmt;

use itertools::Itertools;

use super::live::LiveStack;
use crate::{
    host::{BlockDevice, KernelLog, md},
    model::spelling,
};

/// Ends the sweep: what follows would be measured on a broken array.
#[derive(Debug)]
pub struct DiskFailure(String);

impl fmt::Display for DiskFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for DiskFailure {}

pub struct Health {
    log: Option<KernelLog>,
    heard: Vec<String>,
    /// How many members the array is meant to lack, once it has been built.
    pub may_lack: Option<u64>,
}

fn mentions(message: &str, device: &BlockDevice) -> bool {
    let disk = device.whole_disk();
    message
        .split([' ', ',', ':', '(', ')', '[', ']'])
        .any(|word| word == device.name() || word == disk.name())
}

fn is_io_error(message: &str) -> bool {
    // Drives turn down these optional commands all the time.
    let optional =
        ["(DISCARD)", "(WRITE_ZEROES)", "not supported"].iter().any(|word| message.contains(word));
    !optional && (message.contains("I/O error") || message.contains("error, dev "))
}

impl Health {
    pub fn watch() -> Self {
        Self { log: KernelLog::from_now().ok(), heard: Vec::new(), may_lack: None }
    }

    fn listen(&mut self) {
        self.heard.extend(self.log.as_mut().map(KernelLog::news).unwrap_or_default());
    }

    pub fn check(&mut self, live: LiveStack) -> Result<(), DiskFailure> {
        self.listen();
        let failure = |device: &BlockDevice, how: &str| {
            let member = live.members.iter().find(|member| member.device() == device);
            let id =
                member.map(|member| format!(" ({})", member.member().name())).unwrap_or_default();
            Err(DiskFailure(format!(
                "{device}{id} failed during the trial: {}",
                spelling::printable(how)
            )))
        };
        let arrays = live.arrays();
        for device in live.devices().iter().chain(&arrays).chain(&live.volume()) {
            if let Some(message) =
                self.heard.iter().find(|message| is_io_error(message) && mentions(message, device))
            {
                return failure(device, &format!("the kernel logged \"{message}\""));
            }
        }
        if let Some(gone) = live.members.iter().find(|member| member.confirm_identity().is_err()) {
            return failure(gone.device(), "it has gone from the machine");
        }
        for array in &arrays {
            if let Some(faulty) = md::faulty_members(array).first() {
                return failure(faulty, "md has marked it faulty");
            }
            if self.may_lack.is_some_and(|allowed| md::missing_members(array) > allowed) {
                let absent =
                    live.devices().into_iter().find(|device| !array.slaves().contains(device));
                return failure(absent.as_ref().unwrap_or(array), "the array has lost a member");
            }
        }
        Ok(())
    }

    /// The kernel's last words on the trial's device or on mount options. mount(8) itself only
    /// says that something was wrong.
    pub fn last_words(&mut self, live: LiveStack) -> Option<String> {
        self.listen();
        let top = live.top().ok()?;
        let relevant = |message: &&String| {
            mentions(message, &top) || message.contains("option") || message.contains("parameter")
        };
        let words = self.heard.last().filter(relevant).into_iter().join("");
        (!words.is_empty()).then(|| spelling::printable(&words))
    }
}
