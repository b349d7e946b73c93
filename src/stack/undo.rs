//! What takes a step back, and the means that every node has for that.

use std::{cmp::Reverse, fs::File, time::Duration};

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::NodeId;
use crate::{
    host::{BlockDevice, Patience, Program, udev},
    model::{Token, Tracks, refuse},
    scratch::{Doubt, Ownership, Proof, Scratch, Thing},
};

/// It is journalled before its step runs, so every later release must be able to read it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Undo {
    /// Puts back what this sysfs file of each member read before.
    Restore(String),
    /// The same for a parameter of a kernel module.
    RestoreParameter(String),
    /// Wipes the members and marks them as scratch again.
    RenewMarks,
    #[serde(untagged)]
    Remove(Removal),
}

impl Undo {
    pub fn is_of_a_setting(&self) -> bool {
        matches!(self, Self::Restore(_) | Self::RestoreParameter(_))
    }
}

/// Takes down what one node has made. It needs only the token, since the graph that an older
/// release built may differ from today's.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Removal {
    RemoveMappings(NodeId),
    /// Zeroes both ends of what these tracks of each member made up, with or without a mapping.
    EraseEnds(Tracks),
    /// Stops the array, and any groups under it.
    StopArray,
    StopBcache,
    DestroyPool,
    RemoveVolume,
    Unmount,
    StopBtrfsRepair,
}

/// Every removal may be repeated, so a teardown that is cut short is simply done again.
pub struct Teardown<'a> {
    pub token: Token,
    pub ownership: Ownership,
    pub members: &'a [&'a Scratch],
    /// Whether every member of the trial was found, and shown to be ours.
    pub has_all_members: bool,
    pub patience: &'a Patience,
    pub limit: Duration,
    /// Locks that keep udev off the members.
    pub quiet: Vec<File>,
}

impl Teardown<'_> {
    pub(super) fn run(&self, program: &str, args: &[&str]) -> Result<()> {
        Program::new(program, args).limit(self.limit).uninterruptible().run().map(drop)
    }

    /// The trial's own devices that `is_wanted`, as they are now.
    pub(super) fn made(&self, is_wanted: impl Fn(&BlockDevice) -> bool) -> Vec<BlockDevice> {
        self.ownership.assemblies().into_iter().filter(is_wanted).collect()
    }

    /// Refuses if someone has put one of the devices to use. Returns those with a signature of ours.
    pub(super) fn require_unused(&self, devices: &[BlockDevice]) -> Result<Vec<String>> {
        let (things, mut signed) = (devices.iter().map(Thing::Contents).collect_vec(), Vec::new());
        for (device, proof) in devices.iter().zip(self.ownership.prove_all(&things)) {
            match proof {
                Ok(owned) if owned.proof != Proof::Empty => signed.push(owned.device().to_string()),
                // Taking a broken device apart writes none of its contents.
                Ok(_) | Err(Doubt::Unreadable(_)) => {}
                Err(Doubt::Foreign(evidence)) => {
                    return Err(refuse!(
                        "{device} was left as it is: {evidence}. If that is not needed, run \
                         `wipefs --all {device}` and then `raidsweep clean`"
                    ));
                }
            }
        }
        Ok(signed)
    }

    /// A signature of our own would show up in the next device that is made of these disks.
    pub(super) fn check_and_wipe(&self, devices: &[BlockDevice]) -> Result<()> {
        let signed = self.require_unused(devices)?;
        // The write goes through to the members, so each must be known to be ours.
        if !signed.is_empty() && self.has_all_members {
            let args = signed.iter().map(String::as_str).chain(["--all"]).collect_vec();
            self.run("wipefs", &args).ok();
        }
        Ok(())
    }

    pub(super) fn remove_mapped(&self, is_wanted: impl Fn(&BlockDevice) -> bool) -> Result<()> {
        self.patience.retry(|| {
            // Each must go before those that it stands on.
            let depth = |one: &BlockDevice| Reverse(one.with_lower_layers().len());
            let devices = self.made(&is_wanted).into_iter().sorted_by_key(depth);
            let names = devices.filter_map(|one| one.text("dm/name")).collect_vec();
            let args = ["remove"].into_iter().chain(names.iter().map(String::as_str)).collect_vec();
            if names.is_empty() { Ok(()) } else { self.run("dmsetup", &args) }
        })
    }

    pub fn keep_udev_away(&mut self) -> Result<()> {
        if self.quiet.is_empty() {
            self.quiet = udev::keep_away(self.members.iter().map(|member| member.device()))?;
        }
        Ok(())
    }
}
