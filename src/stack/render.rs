//! Turns a step's roles into words: for running it, for showing it, and for the recipe.

use std::borrow::Cow;

use itertools::Itertools;

use super::{Roles, Stack};
use crate::model::{Action, Arg, Size, Step, Target, Token, Tracks};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Arguments for the program itself.
    Run,
    /// The test's command, as a shell would need it.
    Show,
    /// A shell line without the test-only arguments.
    Recipe,
}

/// What each role is called. The names are used as they are, unquoted.
pub struct Names {
    pub devices: Roles<String>,
    pub new_array: String,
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

impl Names {
    pub fn in_trial(token: Token, devices: Roles<String>) -> Self {
        Self { devices, new_array: token.array_link(), mount_point: token.mount_point() }
    }

    /// What a trial would call its devices, for showing its steps beforehand.
    pub fn foreseen(stack: &Stack, token: Token, members: Vec<String>) -> Self {
        let mapped = |name: String| format!("/dev/mapper/{name}");
        let names = |target| match target {
            Target::Array => vec![token.array_link()],
            Target::Volume => vec![mapped(token.volume_name())],
            Target::Mappings(layer) => {
                (0..members.len()).map(|part| mapped(token.mapping_name(layer, part))).collect()
            }
            _ => members.clone(),
        };
        Self::in_trial(token, stack.targets().map(|target| (target, names(target))).collect())
    }

    fn words(&self, args: &[Arg], purpose: Purpose) -> Vec<String> {
        let text = |text: &String| match purpose {
            Purpose::Run => text.clone(),
            _ => shell_word(text).into_owned(),
        };
        let recipe = purpose == Purpose::Recipe;
        let words = |arg: &Arg| match arg {
            Arg::Text(word) => vec![text(word)],
            Arg::Either { production, .. } if recipe => production.iter().map(text).collect(),
            Arg::Either { test, .. } => test.iter().map(text).collect(),
            Arg::Device(target) | Arg::InUse(target) => self.devices.of(*target).to_vec(),
            Arg::NewArray => vec![self.new_array.clone()],
            Arg::Confine(_) if recipe => Vec::new(),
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
                let rest = [options.clone(), Arg::Device(*device), Arg::MountPoint];
                ("mount", [kind, rest].concat())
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
            Action::Map { tracks, .. } => match tracks {
                Tracks::Outer(size) => format!("map the first {} of each member", part(size)),
                Tracks::Inner(size) => format!("map the last {} of each member", part(size)),
                Tracks::Spread { piece, bands, .. } => {
                    format!("map pieces of {} from {bands} bands of each member", piece.rounded())
                }
            },
            Action::Discard(target, size) => {
                format!("discard {} of {}", reach(size), place(target))
            }
            Action::Fill(target, size) => format!("fill {} of {}", reach(size), place(target)),
            Action::AwaitSync => "wait for the initial sync".into(),
            other => self.line(other, Purpose::Show)?,
        })
    }
}
