//! Turns a step's roles into words: for running it, for showing it, and for build.sh.

use std::borrow::Cow;

use itertools::Itertools;

use super::{Roles, Stack};
use crate::model::{Action, Arg, Filesystem, Site, Size, StackName, Step, Target, Token, Tracks};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Arguments for the program itself.
    Run,
    /// The test's command, as a shell would need it.
    Show,
    /// A shell line without the test-only arguments.
    Production,
}

/// What each role is called. The names are used as they are, unquoted.
pub struct Names {
    pub devices: Roles<String>,
    pub new_array: String,
    pub pool: String,
    pub key_file: String,
    pub mount_point: String,
}

/// One word for a shell, quoted only where it has to be.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    let plain = |letter: char| letter.is_ascii_alphanumeric() || "-_=,.:/%+@".contains(letter);
    if !text.is_empty() && text.chars().all(plain) {
        return text.into();
    }
    // The one thing that cannot be quoted is a NUL.
    shlex::try_quote(text).unwrap_or("''".into())
}

/// One name may stand for all devices of a role.
fn each_named(stack: &Stack, name: impl Fn(Target, usize) -> String) -> Roles<String> {
    let names = |target, count| (0..count).map(|part| name(target, part)).dedup().collect();
    stack.targets().map(|(target, count)| (target, names(target, count))).collect()
}

impl Names {
    pub fn in_trial(token: Token, devices: Roles<String>) -> Self {
        let (new_array, mount_point) = (token.array_link(), token.mount_point());
        Self { devices, new_array, pool: token.name(), key_file: "KEY".into(), mount_point }
    }

    /// What a trial would call its devices, for showing its steps beforehand.
    pub fn foreseen(stack: &Stack, token: Token, members: Vec<String>) -> Self {
        let mapped = |name: String| format!("/dev/mapper/{name}");
        let mut names = Self::in_trial(token, Roles::from_iter([]));
        let name = |target, part: usize| match target {
            Target::Array => token.array_link(),
            Target::Groups => names.group(part),
            Target::Volume => mapped(token.volume_name()),
            Target::Mappings(layer) => mapped(token.mapping_name(layer, part)),
            _ => members.get(part).cloned().unwrap_or_default(),
        };
        names.devices = each_named(stack, name);
        names
    }

    /// What build.sh calls the devices, given its words for the members.
    pub fn in_production(stack: &Stack, site: &Site, members: &[String]) -> Self {
        let name = &site.name;
        let mut names = Self {
            devices: Roles::from_iter([]),
            new_array: format!("/dev/md/{name}"),
            pool: name.to_string(),
            key_file: format!("/etc/cryptsetup-keys.d/{name}.key"),
            mount_point: site.mount.to_string(),
        };
        let device = |target, part: usize| match target {
            Target::Array => names.new_array.clone(),
            Target::Groups => names.group(part),
            Target::Volume => format!("/dev/{name}/{name}"),
            Target::Mappings(_) => format!("/dev/mapper/{}", Self::production_mapping(name, part)),
            _ => members.get(part).cloned().unwrap_or_default(),
        };
        names.devices = each_named(stack, device);
        names
    }

    pub(super) fn production_mapping(name: &StackName, part: usize) -> String {
        format!("{name}_crypt{}", part + 1)
    }

    fn group(&self, part: usize) -> String {
        format!("{}-{}", self.new_array, part + 1)
    }

    fn words(&self, args: &[Arg], purpose: Purpose) -> Vec<String> {
        let text = |text: &String| match purpose {
            Purpose::Run => text.clone(),
            _ => shell_word(text).into_owned(),
        };
        let is_production = purpose == Purpose::Production;
        let words = |arg: &Arg| match arg {
            Arg::Text(word) => vec![text(word)],
            Arg::Either { production, .. } if is_production => {
                production.iter().map(text).collect()
            }
            Arg::Either { test, .. } => test.iter().map(text).collect(),
            Arg::Device(target) | Arg::InUse(target) => self.devices.of(*target).to_vec(),
            Arg::NewArray => vec![self.new_array.clone()],
            Arg::NewGroup(group) => vec![self.group(usize::from(*group))],
            Arg::Pool(_) => vec![self.pool.clone()],
            Arg::Each(flag, target) => {
                self.devices.of(*target).iter().map(|device| format!("{flag}{device}")).collect()
            }
            Arg::Key => vec![format!("--key-file={}", self.key_file)],
            Arg::Confine(_) if is_production => Vec::new(),
            Arg::Confine(target) => {
                vec![format!("--devices={}", self.devices.of(*target).join(","))]
            }
            Arg::MountPoint => vec![self.mount_point.clone()],
        };
        args.iter().flat_map(words).collect()
    }

    pub fn word(&self, arg: &Arg, purpose: Purpose) -> String {
        self.words(std::slice::from_ref(arg), purpose).join(" ")
    }

    /// The program that does it, with its arguments; `None` for what takes no single program.
    pub fn command(&self, action: &Action, purpose: Purpose) -> Option<(String, Vec<String>)> {
        let (program, args) = match action {
            Action::Run { program, args } => (program.as_str(), args.clone()),
            Action::Mount { device, filesystem, options } => {
                let kind = ["-t".into(), filesystem.to_string().into(), "-o".into()];
                let source = match (filesystem, self.devices.of(*device)) {
                    (Filesystem::Zfs, _) => vec![Arg::Pool(*device)],
                    // Named, so that nothing has to scan for them.
                    (_, [_, _, ..]) => {
                        vec![Arg::Each("-odevice=".into(), *device), Arg::Device(device.part(0))]
                    }
                    _ => vec![Arg::Device(*device)],
                };
                let args = kind.into_iter().chain([options.clone()]).chain(source);
                ("mount", args.chain([Arg::MountPoint]).collect())
            }
            Action::Unmount => ("umount", vec![Arg::MountPoint]),
            Action::Wipe(target) => ("wipefs", vec!["--all".into(), Arg::Device(*target)]),
            _ => return None,
        };
        Some((program.into(), self.words(&args, purpose)))
    }

    pub fn line(&self, action: &Action, purpose: Purpose) -> Option<String> {
        self.command(action, purpose).map(|(program, args)| format!("{program} {}", args.join(" ")))
    }

    /// The step as one line for people; `None` if it changes nothing.
    pub fn describe(&self, step: &Step) -> Option<String> {
        let reach = |size: &Size| match size {
            Size(u64::MAX) => "all".into(),
            size => format!("the first {}", size.rounded()),
        };
        let place = |target: &Target| match target {
            Target::Members => "each member".into(),
            Target::Mappings(_) => "each mapping".into(),
            Target::Filesystem => "the filesystem".into(),
            _ => self.devices.of(*target).iter().join(" "),
        };
        let part = |size: &Option<Size>| size.map_or("tenth".into(), Size::rounded);
        Some(match &step.action {
            Action::Set { target, attribute, value } => {
                format!("set {attribute} to {value} on {}", place(target))
            }
            Action::Map { on, tracks: Tracks::WHOLE, .. } => format!("map all of {}", place(on)),
            Action::Map { tracks, .. } => match tracks {
                Tracks::Outer(size) => format!("map the first {} of each member", part(size)),
                Tracks::Inner(size) => format!("map the last {} of each member", part(size)),
                Tracks::Spread { piece, bands, .. } => {
                    format!("map pieces of {} from {bands} bands of each member", piece.rounded())
                }
            },
            Action::Bypass { .. } => "send flushes past the pieces, to each member".into(),
            Action::Discard(target, size) => {
                format!("discard {} of {}", reach(size), place(target))
            }
            Action::Fill(target, size) => format!("fill {} of {}", reach(size), place(target)),
            Action::EraseEnds(target) => format!("erase both ends of {}", place(target)),
            Action::Populate { percent, aged, .. } => {
                let ageing = if *aged { ", and age it" } else { "" };
                format!("fill the filesystem to {percent}% with files{ageing}")
            }
            Action::AwaitSync => "wait until the sync has ended".into(),
            other => self.line(other, Purpose::Show)?,
        })
    }
}
