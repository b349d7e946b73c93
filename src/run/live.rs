//! Finds the devices of a trial, and clears them for writing.

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::{
    host::{BlockDevice, mounts},
    model::{Target, Token, Write, refuse},
    scratch::{Doubt, Owned, Ownership, Scratch, Thing, Usage, array_uuid},
    stack::Roles,
};

#[derive(Clone, Copy)]
pub struct LiveStack<'a> {
    pub token: Token,
    pub members: &'a [&'a Scratch],
}

impl<'a> LiveStack<'a> {
    pub fn mount_point(self) -> std::path::PathBuf {
        self.token.mount_point().into()
    }

    fn ownership(self) -> Ownership {
        Ownership { token: Some(self.token), signing: false }
    }

    pub fn member(self, device: &BlockDevice) -> Option<&'a Scratch> {
        self.members.iter().copied().find(|member| member.device() == device)
    }

    /// What the trial has made is known by its token, also once the disks under it have gone.
    /// udev can assemble the members into several arrays, under any name.
    pub fn devices(self) -> Roles<BlockDevice> {
        let mut made = BlockDevice::all();
        made.retain(|device| self.ownership().prove(Thing::Assembly(device)).is_ok());
        let placed = made.into_iter().map(|device| (self.role(&device), device)).sorted();
        let made = placed.map(|((target, _), device)| (target, device)).into_group_map();
        let members = self.members.iter().map(|member| member.device().clone()).collect();
        let mounted = mounts::at(&self.mount_point()).ok().flatten().map(|mount| mount.backing());
        let others =
            [(Target::Members, members), (Target::Filesystem, mounted.unwrap_or_default())];
        made.into_iter().chain(others).collect()
    }

    /// With its place among the devices of that role.
    fn role(self, device: &BlockDevice) -> (Target, usize) {
        let Some(name) = device.text("dm/name") else {
            let group = array_uuid(device).and_then(|uuid| self.token.group_in(&uuid));
            return group.map_or((Target::Array, 0), |group| (Target::Groups, group.into()));
        };
        let mapping = || {
            let (_, layer, part) = name.split('-').collect_tuple()?;
            Some((Target::Mappings(layer.parse().ok()?), part.parse().ok()?))
        };
        mapping().unwrap_or((Target::Volume, 0))
    }

    /// Shows that the devices are still ours, and that nobody else holds those that we take.
    pub fn clear(self, writes: &[Write]) -> Result<Roles<Owned>> {
        self.members.iter().try_for_each(|member| member.confirm_identity())?;
        let all = self.devices();
        let taken = writes.iter().flat_map(|write| match write {
            Write::Exclusive(target) => all.of(*target),
            Write::Shared(_) => &[],
        });
        let taken = taken.unique().collect_vec();
        if !taken.is_empty() {
            Usage::require_idle(&taken)?;
        }
        let clear = |write: &Write| {
            let (Write::Exclusive(target) | Write::Shared(target)) = *write;
            all.first(target)?;
            let devices = all.of(target);
            let thing =
                |device| self.member(device).map_or(Thing::Assembly(device), Scratch::thing);
            let proofs = self.ownership().prove_all(&devices.iter().map(thing).collect_vec());
            let owned = devices.iter().zip(proofs).map(|(device, proof)| {
                proof.map_err(|doubt| match (self.member(device), doubt) {
                    (Some(member), Doubt::Foreign(evidence)) => member.void(&evidence),
                    (_, doubt) => refuse!("{device} cannot be shown to be ours: {doubt}"),
                })
            });
            let owned: Vec<_> = owned.try_collect()?;
            ensure!(target != Target::Array || owned.len() == 1, "udev has split the array");
            Ok((target, owned))
        };
        writes.iter().dedup().map(clear).collect()
    }
}
