//! Turns a step's roles into words: for running it, for showing it, and for the recipe.

use std::borrow::Cow;

use itertools::Itertools;

use crate::model::{Action, Arg, Size, Step, Target};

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
#[derive(Clone, Default)]
pub struct Names {
    pub members: Vec<String>,
    pub new_array: String,
    pub array: Option<String>,
    pub volume: Option<String>,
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
    /// Empty for a device that does not exist.
    pub fn of(&self, target: Target) -> &[String] {
        match target {
            Target::Members => &self.members,
            Target::LastMember => &self.members[self.members.len().saturating_sub(1)..],
            Target::Array => self.array.as_slice(),
            Target::Volume => self.volume.as_slice(),
            Target::Btrfs => &[],
        }
    }

    pub fn words(&self, args: &[Arg], purpose: Purpose) -> Vec<String> {
        let text = |text: &String| match purpose {
            Purpose::Run => text.clone(),
            _ => shell_word(text).into_owned(),
        };
        let recipe = purpose == Purpose::Recipe;
        let words = |arg: &Arg| match arg {
            Arg::Text(word) => vec![text(word)],
            Arg::Either { production, .. } if recipe => production.iter().map(text).collect(),
            Arg::Either { test, .. } => test.iter().map(text).collect(),
            Arg::Device(target) => self.of(*target).to_vec(),
            Arg::NewArray => vec![self.new_array.clone()],
            Arg::Confine(_) if recipe => Vec::new(),
            Arg::Confine(target) => vec![format!("--devices={}", self.of(*target).join(","))],
            Arg::MountPoint => vec![self.mount_point.clone()],
        };
        args.iter().flat_map(words).collect()
    }

    /// The step as one line for people; `None` if it only reads.
    pub fn describe(&self, step: &Step) -> Option<String> {
        let reach = |size: &Size| match size {
            Size(u64::MAX) => "all".into(),
            size => format!("the first {}", size.rounded()),
        };
        Some(match &step.action {
            Action::Run { program, args } => {
                format!("{program} {}", self.words(args, Purpose::Show).join(" "))
            }
            Action::Set { target, attribute, value } => {
                let place = match target {
                    Target::Members => "each member".into(),
                    Target::Btrfs => "the filesystem".into(),
                    _ => self.of(*target).iter().join(" "),
                };
                format!("set {attribute} to {value} on {place}")
            }
            Action::Discard(size) => format!("discard {} of each member", reach(size)),
            Action::Fill(size) => format!("fill {} of each member", reach(size)),
            Action::AwaitSync => "wait for the initial sync".into(),
            Action::WipeLastMember => format!("wipe {}", self.of(Target::LastMember).join("")),
            Action::ReadBack => return None,
        })
    }
}
