//! Steps are data: `plan` prints them, `run` executes them, and build.sh is rendered from them.

use std::rc::Rc;

use super::{Check, Devices, NodeId, Port, Reads, Removal, Undo};
use crate::model::{Filesystem, Size, Tracks};

#[derive(Debug, Clone, PartialEq)]
pub enum Arg {
    Text(String),
    /// Differs between the trial and build.sh; `None` leaves it out.
    Either {
        test: Option<String>,
        production: Option<String>,
    },
    /// Devices that the program takes for itself, or writes over.
    Device(Port),
    /// Devices that the stack is using.
    InUse(Port),
    /// The name of the array that is being made.
    NewArray(Name),
    /// The name of the pool that stands on these devices.
    Pool(Port),
    /// The same, followed by the name of a volume in it.
    Zvol(Port, &'static str),
    /// Each device after this flag, for the program to take.
    Each(String, Port),
    /// `--key-file`, with the key of the encryption.
    Key,
    /// `--devices a,b`, which confines LVM to our devices. build.sh leaves it out.
    Confine(Port),
    /// The same for devices that LVM is using.
    Among(Port),
    /// In build.sh this is shell code, for what only the real disks can tell.
    Computed {
        test: Option<String>,
        shell: String,
    },
    /// What this action's program prints, for what only the trial's own devices can tell. It may
    /// name only devices that the other arguments name. build.sh leaves it out.
    Printed(Box<Action>),
    MountPoint,
}

/// What a device is called in a trial, and what build.sh calls it.
#[derive(Debug, Clone, PartialEq)]
pub struct Name {
    pub test: String,
    pub production: String,
}

impl Arg {
    pub fn test_only(text: impl Into<String>) -> Self {
        Self::Either { test: Some(text.into()), production: None }
    }

    pub fn either(test: impl Into<String>, production: impl Into<String>) -> Self {
        Self::Either { test: Some(test.into()), production: Some(production.into()) }
    }

    fn write(&self) -> Option<Write> {
        match self {
            Self::Device(port) | Self::Confine(port) | Self::Each(_, port) => {
                Some(Write::Exclusive(*port))
            }
            Self::InUse(port) | Self::Pool(port) | Self::Zvol(port, _) | Self::Among(port) => {
                Some(Write::Shared(*port))
            }
            Self::Text(_) | Self::Either { .. } | Self::NewArray(_) => None,
            Self::Key | Self::MountPoint | Self::Computed { .. } | Self::Printed(_) => None,
        }
    }
}

impl<T: Into<String>> From<T> for Arg {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    Run {
        program: String,
        args: Vec<Arg>,
    },
    /// Makes a mapping of these tracks of each device.
    Map {
        on: Port,
        node: NodeId,
        tracks: Tracks,
    },
    /// Makes a mapping over each device, which sends a flush straight to the member under it.
    Bypass {
        on: Port,
        node: NodeId,
    },
    Mount {
        source: Vec<Arg>,
        filesystem: Filesystem,
        options: Arg,
    },
    Unmount,
    /// Waits for a device whose number can change, and makes the trial's mount point a link to it.
    Link(Port),
    /// Writes a file under each device's folder in sysfs.
    Set {
        port: Port,
        attribute: String,
        value: String,
    },
    /// Writes such a file with the value that it has, for the side effect of the write.
    Reset {
        port: Port,
        attribute: String,
    },
    /// Sets a parameter of a kernel module, such as `zfs.zfs_arc_max`, until the teardown.
    SetParameter {
        name: &'static str,
        value: &'static str,
    },
    /// Has bcache take up a backing device and its cache, and labels the device that they make.
    Attach {
        backing: Port,
        cache: Port,
    },
    /// Discards the first bytes of each device.
    Discard(Port, Size),
    /// Writes random data over the first bytes of each device.
    Fill(Port, Size),
    /// Erases a device's signatures. A member gets its mark back.
    Wipe(Port),
    /// Zeroes both ends of a device that the stack has let go of.
    EraseEnds(Port),
    /// Fills the mounted filesystem with files.
    Populate(Population),
    /// Has btrfs make chunks for so much data, and keeps it from giving them back.
    Reserve(Size),
    AwaitSync,
    AwaitRebuild(Port),
    /// Does nothing, so that only the step's checks run.
    ReadBack,
}

/// The files that a filesystem is filled with.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Population {
    pub percent: u64,
    pub aged: bool,
    /// Every block is written, and not just allocated.
    pub solid: bool,
    /// Each file is written in one go, and does not grow in turn with others.
    pub whole: bool,
}

/// A device that an action changes. Either way it must be shown to be ours first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Write {
    /// Nothing else may be using it.
    Exclusive(Port),
    /// The stack is using it.
    Shared(Port),
}

impl Action {
    /// An action is handed these devices and no others, so it cannot write what it leaves out.
    pub fn writes(&self) -> Vec<Write> {
        match self {
            Self::Run { args, .. } | Self::Mount { source: args, .. } => {
                args.iter().filter_map(Arg::write).collect()
            }
            // Our own first slice holds the device by now, which keeps everyone else off it.
            Self::Map { on, tracks: Tracks::Part { index: 1.., .. }, .. } => {
                vec![Write::Shared(*on)]
            }
            Self::Map { on: port, .. }
            | Self::Discard(port, _)
            | Self::Fill(port, _)
            | Self::Wipe(port) => vec![Write::Exclusive(*port)],
            // udev may have been quicker, and then bcache holds them already.
            Self::Attach { backing, cache } => vec![Write::Shared(*backing), Write::Shared(*cache)],
            Self::SetParameter { .. } => Vec::new(),
            Self::Bypass { on, .. } => vec![Write::Exclusive(*on), Write::Shared(Port::MEMBERS)],
            Self::Set { port, .. } | Self::Reset { port, .. } | Self::EraseEnds(port) => {
                vec![Write::Shared(*port)]
            }
            Self::Unmount | Self::Populate(_) | Self::Reserve(_) => {
                vec![Write::Shared(Port::MOUNTED)]
            }
            Self::AwaitSync | Self::AwaitRebuild(_) | Self::Link(_) | Self::ReadBack => Vec::new(),
        }
    }

    pub fn new_array(&self) -> Option<&Name> {
        let Self::Run { args, .. } = self else { return None };
        args.iter().find_map(|arg| if let Arg::NewArray(name) = arg { Some(name) } else { None })
    }
}

/// When a step is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Once, in its turn.
    Build,
    /// In its turn, and again whenever a later step has upset it. It is checked after each workload.
    Tune,
    /// Before each workload, so that each meets the stack in the same state.
    Workload,
}

#[derive(Clone)]
pub struct Step {
    pub phase: Phase,
    pub action: Action,
    pub checks: Vec<Rc<dyn Check>>,
    pub undo: Vec<Undo>,
    /// build.sh leaves it out.
    pub test_only: bool,
    /// It is taken only where the kernel has this parameter, which tells a module's version.
    pub needs_parameter: Option<&'static str>,
    pub on_failure: OnFailure,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnFailure {
    Stop,
    /// Something may hold its devices for a moment longer.
    Retry,
    /// It ends what may have ended by itself.
    GoOn,
}

impl Step {
    pub fn new(action: Action) -> Self {
        Self {
            phase: Phase::Build,
            action,
            checks: Vec::new(),
            undo: Vec::new(),
            test_only: false,
            needs_parameter: None,
            on_failure: OnFailure::Stop,
        }
    }

    pub fn run(program: &str, args: impl IntoIterator<Item = Arg>) -> Self {
        Self::new(Action::Run { program: program.into(), args: args.into_iter().collect() })
    }

    pub fn set(port: Port, attribute: &str, value: impl ToString) -> Self {
        Self::new(Action::Set { port, attribute: attribute.into(), value: value.to_string() })
    }

    pub fn set_parameter(name: &'static str, value: &'static str) -> Self {
        let undo = vec![Undo::RestoreParameter(name.into())];
        Self { undo, test_only: true, ..Self::new(Action::SetParameter { name, value }) }
    }

    pub fn at(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    pub fn check(mut self, check: impl Check + 'static) -> Self {
        self.checks.push(Rc::new(check));
        self
    }

    pub fn expect(self, port: Port, attribute: &str, value: impl ToString) -> Self {
        self.check(Reads { port, attribute: attribute.into(), expected: Some(value.to_string()) })
    }

    pub fn record(self, port: Port, attribute: &str) -> Self {
        self.check(Reads { port, attribute: attribute.into(), expected: None })
    }

    pub fn undo(mut self, removal: Removal) -> Self {
        self.undo.push(Undo::Remove(removal));
        self
    }

    pub fn test_only(self) -> Self {
        Self { test_only: true, ..self }
    }

    pub fn on_failure(self, on_failure: OnFailure) -> Self {
        Self { on_failure, ..self }
    }

    /// Whether all that it checks is there. A filesystem is not, while it is mounted anew.
    pub fn has_devices<T>(&self, devices: &Devices<T>) -> bool {
        self.checks.iter().all(|check| !devices.of(check.port()).is_empty())
    }
}

/// Sets those of a device's `settings` that have a value, and records what is in force for the rest.
pub fn tune<'a>(
    port: Port,
    settings: impl IntoIterator<Item = (&'a str, Option<String>)>,
) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut in_force = Step::new(Action::ReadBack).at(Phase::Tune).test_only();
    for (attribute, value) in settings {
        let Some(value) = value else {
            in_force = in_force.record(port, attribute);
            continue;
        };
        let mut step = Step::set(port, attribute, &value).expect(port, attribute, value);
        // The other devices vanish with the trial.
        if port == Port::MEMBERS {
            step.undo.push(Undo::Restore(attribute.into()));
        }
        steps.push(step.at(Phase::Tune));
    }
    if !in_force.checks.is_empty() {
        steps.push(in_force);
    }
    steps
}
