//! Finds the devices of a trial, and authorises writes to them.

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::{
    host::{BlockDevice, mounts},
    model::{Token, refuse},
    scratch::{Doubt, Occupancy, Owned, Ownership, Scratch, Thing},
    stack::{Devices, Port, Stack, Write},
};

#[derive(Clone, Copy)]
pub struct LiveStack<'a> {
    pub token: Token,
    /// `None` for a directory.
    pub stack: Option<&'a Stack>,
    /// With the fast devices after them.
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
    pub fn devices(self) -> Devices<BlockDevice> {
        let place =
            |device: BlockDevice| Some((self.stack?.recognise(&device, self.token)?, device));
        let placed = self.ownership().assemblies().into_iter().filter_map(place).sorted();
        let made = placed.map(|((port, _), device)| (port, device)).into_group_map();
        let members = self.members.iter().map(|member| member.device().clone()).collect();
        let mounted = mounts::at(&self.mount_point()).ok().flatten().map(|mount| mount.backing());
        let drives = self.stack.map(|stack| stack.by_role(members)).into_iter().flatten();
        made.into_iter()
            .chain(drives)
            .chain([(Port::MOUNTED, mounted.unwrap_or_default())])
            .collect()
    }

    /// Shows that the devices are still ours, and that nobody else holds those that we take.
    pub fn authorise(self, writes: &[Write]) -> Result<Devices<Owned>> {
        self.members.iter().try_for_each(|member| member.confirm_identity())?;
        let all = self.devices();
        let taken = writes.iter().flat_map(|write| match write {
            Write::Exclusive(port) => all.of(*port),
            Write::Shared(_) => &[],
        });
        let taken = taken.unique().collect_vec();
        if !taken.is_empty() {
            Occupancy::require_idle(&taken)?;
        }
        let authorise = |write: &Write| {
            let (Write::Exclusive(port) | Write::Shared(port)) = *write;
            all.first(port)?;
            let devices = all.of(port);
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
            let most = self.stack.and_then(|stack| stack.ports().find(|(own, _)| *own == port));
            ensure!(most.is_none_or(|(_, most)| owned.len() <= most), "udev has split the array");
            Ok((port, owned))
        };
        writes.iter().dedup().map(authorise).collect()
    }
}
