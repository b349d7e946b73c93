//! Finds the devices that a trial has made. Only what bears its token is ever taken for its own.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::{
    host::{BlockDevice, md},
    model::{Target, Token},
    scratch::{self, Scratch},
    stack::Names,
};

#[derive(Clone, Copy)]
pub struct LiveStack<'a> {
    pub token: Token,
    pub members: &'a [&'a Scratch],
}

impl LiveStack<'_> {
    pub fn mount_point(self) -> PathBuf {
        format!("/run/raidsweep-{}", self.token.name()).into()
    }

    pub fn devices(self) -> Vec<BlockDevice> {
        self.members.iter().map(|member| member.device().clone()).collect()
    }

    /// Usually one, but udev can assemble the members into several, under any name.
    pub fn arrays(self) -> Vec<BlockDevice> {
        let mut holders: Vec<_> = self.devices().iter().flat_map(BlockDevice::holders).collect();
        holders.sort();
        holders.dedup();
        holders.retain(|holder| md::is_array(holder) && self.made(holder));
        holders
    }

    fn made(self, array: &BlockDevice) -> bool {
        match array
            .text("md/uuid")
            .and_then(|text| text.parse::<uuid::Uuid>().ok())
            .filter(|uuid| !uuid.is_nil())
        {
            Some(uuid) => uuid == self.token.0,
            // An array that has not been started shows no UUID, and neither does an old kernel.
            None => {
                let readable: Vec<_> = array
                    .slaves()
                    .iter()
                    .filter_map(|slave| scratch::md_uuid(slave).ok())
                    .collect();
                !readable.is_empty() && readable.iter().all(|uuid| *uuid == Some(self.token.0))
            }
        }
    }

    pub fn volume(self) -> Option<BlockDevice> {
        let below = self.devices().into_iter().chain(self.arrays());
        let mut holders = below.flat_map(|device| device.holders());
        holders.find(|holder| holder.text("dm/name") == Some(self.token.volume_name()))
    }

    /// The highest device that exists so far.
    pub fn top(self) -> Result<BlockDevice> {
        let top = self.volume().or_else(|| self.arrays().pop()).or_else(|| self.devices().pop());
        top.context("the trial has no device")
    }

    pub fn find(self, target: Target) -> Result<Vec<BlockDevice>> {
        Ok(match target {
            Target::Members => self.devices(),
            Target::LastMember => self.devices().pop().into_iter().collect(),
            Target::Array => vec![self.arrays().pop().context("the trial's array has gone")?],
            Target::Volume => vec![self.volume().context("the trial's volume has gone")?],
            Target::Btrfs => vec![self.top()?],
        })
    }

    pub fn names(self) -> Names {
        Names {
            members: self.devices().iter().map(ToString::to_string).collect(),
            // By name, so that mdadm picks a number that no other array has.
            new_array: format!("/dev/md/{}", self.token.name()),
            array: self.arrays().pop().map(|array| array.to_string()),
            volume: self.volume().map(|volume| volume.to_string()),
            mount_point: self.mount_point().display().to_string(),
        }
    }
}
