//! Turns a step's ports into words: for running it, for showing it, and for build.sh.

use super::{Action, Arg, Class, Devices, Name, Population, Port, Step};
use crate::model::{Site, Size, Token, Tracks, shell_word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Arguments for the program itself.
    Run,
    /// The test's command, as a shell would need it.
    Show,
    /// A shell line without the test-only arguments.
    Production,
}

/// What everything is called. The names are used as they are, unquoted.
pub struct Names {
    pub purpose: Purpose,
    pub devices: Devices<String>,
    pub pool: String,
    pub key_file: String,
    pub mount_point: String,
}

impl Names {
    pub fn in_trial(token: Token, devices: Devices<String>, purpose: Purpose) -> Self {
        let (pool, mount_point) = (token.name(), token.mount_point());
        Self { purpose, devices, pool, key_file: "KEY".into(), mount_point }
    }

    pub(super) fn in_production(site: &Site, devices: Devices<String>) -> Self {
        Self {
            purpose: Purpose::Production,
            devices,
            pool: site.name.to_string(),
            key_file: format!("/etc/cryptsetup-keys.d/{}.key", site.name),
            mount_point: site.mount.to_string(),
        }
    }

    fn words(&self, args: &[Arg]) -> Vec<String> {
        let text = |text: &String| match self.purpose {
            Purpose::Run => text.clone(),
            _ => shell_word(text).into_owned(),
        };
        let is_production = self.purpose == Purpose::Production;
        let words = |arg: &Arg| match arg {
            Arg::Text(word) => vec![text(word)],
            Arg::Either { production, .. } if is_production => {
                production.iter().map(text).collect()
            }
            Arg::Either { test, .. } => test.iter().map(text).collect(),
            Arg::Device(port) | Arg::InUse(port) => self.devices.of(*port).to_vec(),
            Arg::NewArray(Name { test, production }) => {
                vec![text(if is_production { production } else { test })]
            }
            Arg::Pool(_) => vec![self.pool.clone()],
            Arg::Zvol(_, volume) => vec![format!("{}/{volume}", self.pool)],
            Arg::Each(flag, port) => {
                self.devices.of(*port).iter().map(|device| format!("{flag}{device}")).collect()
            }
            Arg::Key => vec![format!("--key-file={}", self.key_file)],
            Arg::Computed { shell, .. } if is_production => vec![shell.clone()],
            Arg::Computed { test, .. } => test.iter().map(text).collect(),
            Arg::Printed(_) | Arg::Confine(_) | Arg::Among(_) if is_production => Vec::new(),
            Arg::Printed(action) => {
                self.line(action).iter().map(|line| format!("$({line})")).collect()
            }
            Arg::Confine(port) | Arg::Among(port) => {
                vec![format!("--devices={}", self.devices.of(*port).join(","))]
            }
            Arg::MountPoint => vec![self.mount_point.clone()],
        };
        args.iter().flat_map(words).collect()
    }

    /// The program that does it, with its arguments; `None` for what takes no single program.
    pub fn command(&self, action: &Action) -> Option<(String, Vec<String>)> {
        let (program, args) = match action {
            Action::Run { program, args } => (program.as_str(), args.clone()),
            Action::Mount { source, filesystem, options } => {
                let kind =
                    ["-t".into(), filesystem.to_string().into(), "-o".into(), options.clone()];
                ("mount", [&kind[..], source, &[Arg::MountPoint]].concat())
            }
            Action::Unmount => ("umount", vec![Arg::MountPoint]),
            Action::Wipe(port) => ("wipefs", vec!["--all".into(), Arg::Device(*port)]),
            _ => return None,
        };
        Some((program.into(), self.words(&args)))
    }

    pub fn line(&self, action: &Action) -> Option<String> {
        self.command(action).map(|(program, args)| format!("{program} {}", args.join(" ")))
    }

    /// The step as one line for people; `None` if it changes nothing.
    pub fn describe(&self, step: &Step) -> Option<String> {
        let reach = |size: &Size| match size {
            Size(u64::MAX) => "all".into(),
            size => format!("the first {}", size.rounded()),
        };
        let place = |port: &Port| match (port.class, port.part) {
            _ if *port == Port::FAST => "each fast device".into(),
            (Class::Disk | Class::Mapping, None) => format!("each {}", port.class),
            (Class::Filesystem, _) => "the filesystem".into(),
            _ => self.devices.of(*port).join(" "),
        };
        let part = |size: &Option<Size>| size.map_or("tenth".into(), Size::rounded);
        Some(match &step.action {
            Action::Set { port, attribute, value } => {
                format!("set {attribute} to {value} on {}", place(port))
            }
            Action::Map { on, tracks: Tracks::WHOLE, .. } => format!("map all of {}", place(on)),
            Action::Map { tracks, .. } => match tracks {
                Tracks::Outer(size) => format!("map the first {} of each member", part(size)),
                Tracks::Inner(size) => format!("map the last {} of each member", part(size)),
                Tracks::Part { size: Size(u64::MAX), index, of } => {
                    format!("map part {} of {of} of each fast device", index + 1)
                }
                Tracks::Part { size, .. } => format!("map {} of each fast device", size.rounded()),
                Tracks::Spread { piece, bands, .. } => {
                    format!("map pieces of {} from {bands} bands of each member", piece.rounded())
                }
            },
            Action::SetParameter { name, value } => format!("set {name} to {value} for the trial"),
            Action::Attach { backing, cache } => {
                format!("register {} and {} with bcache", place(backing), place(cache))
            }
            Action::Bypass { .. } => "send flushes past the pieces, to each member".into(),
            Action::Discard(port, size) => {
                format!("discard {} of {}", reach(size), place(port))
            }
            Action::Fill(port, size) => format!("fill {} of {}", reach(size), place(port)),
            Action::EraseEnds(port) => format!("erase both ends of {}", place(port)),
            Action::Populate(Population { percent, aged, .. }) => {
                let ageing = if *aged { ", and age it" } else { "" };
                format!("fill the filesystem to {percent}% with files{ageing}")
            }
            Action::Reserve(size) => format!("make chunks for {} of data", size.rounded()),
            Action::AwaitSync => "wait until the sync has ended".into(),
            other => self.line(other)?,
        })
    }
}
