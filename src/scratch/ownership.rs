//! The one rule of what is ours: only what is written on the thing itself says so. A name, a
//! serial number or a size tells where to look, and proves nothing.

use std::{fmt, fs::File};

use anyhow::{Error, Result, anyhow};
use itertools::Itertools;
use uuid::Uuid;

use super::{
    contents::{self, Signature},
    mark,
};
use crate::{
    host::{BlockDevice, md},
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    Mark,
    /// In its signature, or in what the kernel calls it.
    Token,
    Witness,
    /// It is ours by its token, and there is no signature on it.
    Empty,
}

pub enum Doubt {
    /// It holds this, or what is said here.
    Foreign(String),
    Unreadable(Error),
}

impl Ownership {
    /// Between trials there is only the mark.
    pub const AT_REST: Self = Self { token: None, signing: false };

    pub fn prove(self, thing: Thing) -> Result<Owned, Doubt> {
        self.judge(thing, || contents::signatures(&[thing.device()]))
    }

    /// The same for several, with one probe, unless some device spoils that for the others.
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
        probe: impl FnOnce() -> Result<Vec<Signature>>,
    ) -> Result<Owned, Doubt> {
        let device = thing.device();
        let is_trials = |text: &str| self.token.is_some_and(|token| token.is_in(text));
        let proof = match thing {
            Thing::Member(_, mark) if mark::is_intact(device, mark)? => Proof::Mark,
            Thing::Member(_, mark) => {
                if bears(device, probe()?, is_trials)? {
                    Proof::Token
                } else if let Some(token) = self.token.filter(|_| self.signing)
                    && mark::is_witnessed(device, mark, token)?
                {
                    Proof::Witness
                } else {
                    let lack = "it bears neither its mark nor a signature of raidsweep's";
                    return Err(Doubt::Foreign(lack.into()));
                }
            }
            Thing::Assembly(_) | Thing::Contents(_) if !kernel_name(device, is_trials) => {
                return Err(Doubt::Foreign("the trial did not make it".into()));
            }
            Thing::Assembly(_) => Proof::Token,
            // What an earlier trial made can show through.
            Thing::Contents(_) if bears(device, probe()?, Token::is_any)? => Proof::Token,
            Thing::Contents(_) => Proof::Empty,
        };
        Ok(Owned { device: device.clone(), proof })
    }
}

/// Whether a signature has a name that `is_ours`. Any with another name is an objection.
fn bears(
    device: &BlockDevice,
    signatures: Vec<Signature>,
    is_ours: impl Fn(&str) -> bool,
) -> Result<bool, Doubt> {
    let mut signed = false;
    for signature in signatures {
        let names = if signature.kind == "LVM2_member" {
            // A physical volume outside any group holds nothing, and proves nothing.
            let Some(group) = contents::volume_group(device)? else { continue };
            vec![group]
        } else {
            signature.uuid.iter().chain(&signature.label).cloned().collect()
        };
        if !names.iter().any(|name| is_ours(name)) {
            let objection = format!("it holds {signature}, which raidsweep did not make");
            return Err(Doubt::Foreign(objection));
        }
        signed = true;
    }
    Ok(signed)
}

/// Whether the kernel knows a mapping or an array by a name that `is_ours`.
fn kernel_name(device: &BlockDevice, is_ours: impl Fn(&str) -> bool) -> bool {
    device.text("dm/name").or_else(|| array_uuid(device)).is_some_and(|name| is_ours(&name))
}

pub fn array_uuid(device: &BlockDevice) -> Option<String> {
    device.text("md/uuid").filter(|text| text.parse() != Ok(Uuid::nil())).or_else(|| {
        // An array that has not been started shows no UUID, and neither does an old kernel.
        let slaves = if md::is_array(device) { device.slaves() } else { Vec::new() };
        let mut readable = slaves.iter().filter_map(|slave| contents::md_uuid(slave).ok());
        readable.all_equal_value().ok()?.map(|uuid| uuid.to_string())
    })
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

impl From<Error> for Doubt {
    fn from(error: Error) -> Self {
        Self::Unreadable(error)
    }
}

impl From<Doubt> for Error {
    fn from(doubt: Doubt) -> Self {
        anyhow!("{doubt}")
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Foreign(evidence) => f.write_str(evidence),
            Self::Unreadable(error) => write!(f, "it cannot be read: {error:#}"),
        }
    }
}
