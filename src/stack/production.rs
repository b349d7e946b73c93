//! What a node has to do with a real server: its lines for build.sh, and what `verify` shows it.

use super::Devices;
use crate::host::{BlockDevice, mounts::Mount};

/// What build.sh needs beside a node's steps. Each command is one line for the shell.
#[derive(Default)]
pub struct Production {
    /// The shell functions that its commands call.
    pub functions: Vec<&'static str>,
    /// The commands that refuse, before anything is written.
    pub checks: Vec<String>,
    /// Those before all steps.
    pub preparation: Vec<String>,
    /// The one that enters it in fstab.
    pub fstab: Option<String>,
    /// Those that bring it back at each boot.
    pub persistence: Vec<String>,
    /// Those that take it down after a failure, however much of it stands.
    pub undo: Vec<String>,
    /// Those that switch on its scrubs and alerts, and say how it is.
    pub upkeep: Vec<String>,
    pub warnings: Vec<String>,
}

impl Production {
    /// With a node that stands on this, and so is taken down first.
    pub(super) fn under(self, above: Self) -> Self {
        Self {
            functions: [self.functions, above.functions].concat(),
            checks: [self.checks, above.checks].concat(),
            preparation: [self.preparation, above.preparation].concat(),
            fstab: above.fstab.or(self.fstab),
            persistence: [self.persistence, above.persistence].concat(),
            undo: [above.undo, self.undo].concat(),
            upkeep: [self.upkeep, above.upkeep].concat(),
            warnings: [self.warnings, above.warnings].concat(),
        }
    }
}

/// A stack in production, as it stands now.
pub struct Standing {
    pub mount: Mount,
    pub devices: Devices<BlockDevice>,
}
