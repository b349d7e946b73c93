//! The one rule of what is ours: only what is written on the thing itself says so. A name, a
//! serial number or a size tells where to look, and proves nothing.

use std::fs::File;

use anyhow::{Error, Result, anyhow};
use itertools::Itertools;
use uuid::Uuid;

use super::{
    contents::{self, Signature},
    evidence::{Evidence, OnDevice},
    mark,
};
use crate::{
    host::BlockDevice,
    model::{Token, Tracks},
};

/// What the journal says that our things may bear.
#[derive(Clone, Copy)]
pub struct Ownership {
    /// Of the open trial.
    pub token: Option<Token>,
    /// A step that swaps the mark for a signature, or back, may have been cut short.
    pub signing: bool,
}

#[derive(Clone, Copy)]
pub enum Thing<'a> {
    /// A disk that was given this mark.
    Member(&'a BlockDevice, Uuid),
    /// An array, a volume or a mapping.
    Assembly(&'a BlockDevice),
    /// One of those with all that is on it. After a crash, someone may have put it to use.
    Contents(&'a BlockDevice),
}

/// A device that has just been shown to be ours. Every write to a device starts from one.
pub struct Owned {
    device: BlockDevice,
    pub proof: Proof,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    Mark,
    /// In its signature, or in what the kernel calls it.
    Token,
    Witness,
    /// It is ours by its token, and there is no signature on it.
    Empty,
}

#[derive(derive_more::Display, derive_more::From)]
pub enum Doubt {
    /// It holds this, or what is said here.
    Foreign(String),
    #[display("it cannot be read: {_0:#}")]
    #[from]
    Unreadable(Error),
}

impl Ownership {
    /// Between trials there is only the mark.
    pub const AT_REST: Self = Self { token: None, signing: false };

    pub fn prove(self, thing: Thing) -> Result<Owned, Doubt> {
        self.judge(thing, || contents::signatures(&[thing.device()]))
    }

    /// The arrays, volumes and mappings of the open trial, as they are now.
    pub fn assemblies(self) -> Vec<BlockDevice> {
        let mut made = BlockDevice::all();
        made.retain(|device| self.prove(Thing::Assembly(device)).is_ok());
        made
    }

    /// As `prove` for several things, with one probe, unless some device spoils that for the others.
    pub fn prove_all(self, things: &[Thing]) -> Vec<Result<Owned, Doubt>> {
        let devices = things.iter().map(|thing| thing.device()).collect_vec();
        let together = std::cell::LazyCell::new(|| contents::signatures(&devices));
        let prove = |thing: &Thing| {
            self.judge(*thing, || match &*together {
                Ok(all) => {
                    Ok(all.iter().filter(|one| one.is_on(thing.device())).cloned().collect())
                }
                Err(_) => contents::signatures(&[thing.device()]),
            })
        };
        things.iter().map(prove).collect()
    }

    fn judge(
        self,
        thing: Thing,
        probe: impl Fn() -> Result<Vec<Signature>>,
    ) -> Result<Owned, Doubt> {
        let device = thing.device();
        let proof = self.weigh(thing, &OnDevice { device, probe: &probe })?;
        Ok(Owned { device: device.clone(), proof })
    }

    /// The rule itself. It asks for each piece of evidence only once it needs that.
    fn weigh(self, thing: Thing, evidence: &impl Evidence) -> Result<Proof, Doubt> {
        let is_trials = |text: &str| self.token.is_some_and(|token| token.is_in(text));
        let is_named_so = || evidence.kernel_name().is_some_and(|name| is_trials(&name));
        match thing {
            Thing::Member(_, mark) if evidence.has_mark(mark)? => Ok(Proof::Mark),
            Thing::Member(..) if bears(evidence, is_trials)? => Ok(Proof::Token),
            Thing::Member(_, mark) => match self.token.filter(|_| self.signing) {
                Some(token) if evidence.has_witness(mark, token)? => Ok(Proof::Witness),
                _ => Err(Doubt::Foreign(
                    "it bears neither its mark nor a signature of raidsweep's".into(),
                )),
            },
            Thing::Assembly(_) | Thing::Contents(_) if !is_named_so() => {
                Err(Doubt::Foreign("the trial did not make it".into()))
            }
            Thing::Assembly(_) => Ok(Proof::Token),
            // What an earlier trial made can show through.
            Thing::Contents(_) if bears(evidence, Token::is_any)? => Ok(Proof::Token),
            Thing::Contents(_) => Ok(Proof::Empty),
        }
    }
}

/// Whether a signature has a name that `is_ours`. Any with another name is an objection.
fn bears(evidence: &impl Evidence, is_ours: impl Fn(&str) -> bool) -> Result<bool, Doubt> {
    let signatures = evidence.signatures()?;
    match signatures.iter().find(|(_, names)| !names.iter().any(|name| is_ours(name))) {
        Some((other, _)) => {
            Err(Doubt::Foreign(format!("it holds {other}, which raidsweep did not make")))
        }
        None => Ok(!signatures.is_empty()),
    }
}

impl<'a> Thing<'a> {
    fn device(self) -> &'a BlockDevice {
        let (Self::Member(device, _) | Self::Assembly(device) | Self::Contents(device)) = self;
        device
    }
}

impl Owned {
    pub fn device(&self) -> &BlockDevice {
        &self.device
    }

    /// Zeroes a pool's labels.
    pub fn erase_ends(&self) -> Result<()> {
        mark::erase_ends(&self.open_for_writing()?, Tracks::WHOLE, 0..self.device.size().0)
    }

    pub fn open_for_writing(&self) -> Result<File> {
        mark::open_exclusively(&self.device)
    }
}

impl From<Doubt> for Error {
    fn from(doubt: Doubt) -> Self {
        anyhow!("{doubt}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A device as a list of what is on it: `mark`, `witness`, `unreadable`, `named:X`, or `label:X`.
    impl Evidence for &[&str] {
        fn has_mark(&self, _: Uuid) -> Result<bool> {
            Ok(self.contains(&"mark"))
        }

        fn has_witness(&self, _: Uuid, _: Token) -> Result<bool> {
            Ok(self.contains(&"witness"))
        }

        fn signatures(&self) -> Result<Vec<(String, Vec<String>)>> {
            anyhow::ensure!(!self.contains(&"unreadable"));
            let labels = self.iter().filter_map(|one| one.strip_prefix("label:"));
            Ok(labels.map(|label| (label.into(), vec![label.into()])).collect())
        }

        fn kernel_name(&self) -> Option<String> {
            self.iter().find_map(|one| one.strip_prefix("named:")).map(Into::into)
        }
    }

    #[test]
    fn only_what_is_written_on_a_thing_makes_it_ours() {
        // The rule never looks at the device itself, so any name will do.
        let device = &BlockDevice::listed_in("/".as_ref())[0];
        let (member, contents) = (Thing::Member(device, Uuid::nil()), Thing::Contents(device));
        let open = Ownership { token: Some(Token::NIL), signing: false };
        let signing = Ownership { signing: true, ..open };
        let (ours, earlier, named) =
            ("label:rs0000000000", "label:rs0123456789", "named:rs0000000000-1-0");
        for (ownership, thing, evidence, proof) in [
            (Ownership::AT_REST, member, &["mark"][..], Some(Proof::Mark)),
            (Ownership::AT_REST, member, &[ours], None),
            (open, member, &[ours], Some(Proof::Token)),
            (open, member, &[ours, "label:photos"], None),
            (open, member, &[earlier], None),
            (open, member, &["witness"], None),
            (signing, member, &["witness"], Some(Proof::Witness)),
            (signing, member, &[], None),
            (signing, member, &["witness", "label:photos"], None),
            (signing, member, &["witness", "unreadable"], None),
            (open, Thing::Assembly(device), &[named], Some(Proof::Token)),
            (open, Thing::Assembly(device), &["named:rs0123456789-1-0", ours], None),
            (open, contents, &[named], Some(Proof::Empty)),
            (open, contents, &[named, earlier], Some(Proof::Token)),
            (open, contents, &[named, "label:photos"], None),
            (open, contents, &[named, "unreadable"], None),
        ] {
            assert_eq!(ownership.weigh(thing, &evidence).ok(), proof, "{evidence:?}");
        }
    }
}
