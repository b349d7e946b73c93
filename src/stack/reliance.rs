//! Which failed drives a device works without.

use itertools::Itertools;

use crate::model::Role;

/// A physical drive, by the place of its first partition or of itself among the machine's disks.
pub type Drive = usize;

/// A device works for as long as none of its groups has lost more members than it may.
#[derive(Debug, Clone)]
pub struct Reliance(Vec<Group>);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Group {
    /// The drive of each member. Partitions of one drive name it several times.
    pub members: Vec<Drive>,
    pub role: Role,
    pub may_lose: usize,
    /// How many disks' worth a rebuild reads once the group has lost all that it may.
    pub reads: usize,
}

impl Reliance {
    pub fn on(drive: Drive, role: Role) -> Self {
        Self(vec![Group { members: vec![drive], role, may_lose: 0, reads: 0 }])
    }

    /// A device that needs every one of its parts, as a stripe does.
    pub fn on_all<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        Self(parts.into_iter().flat_map(|part| &part.0).unique().cloned().collect())
    }

    /// A device that works while no more than `may_lose` of its parts have failed.
    pub fn on_all_but<'a>(may_lose: u64, parts: impl IntoIterator<Item = &'a Self>) -> Self {
        if may_lose == 0 {
            return Self::on_all(parts);
        }
        let parts = parts.into_iter().collect_vec();
        let role =
            parts.iter().flat_map(|part| &part.0).next().map_or(Role::Member, |one| one.role);
        let members = parts.into_iter().flat_map(Self::drives).sorted().collect_vec();
        let reads = members.len().saturating_sub(may_lose as usize);
        Self(vec![Group { members, role, may_lose: may_lose as usize, reads }])
    }

    pub fn reading(self, reads: usize) -> Self {
        Self(self.0.into_iter().map(|group| Group { reads, ..group }).collect())
    }

    /// What it asks of the drives in one role.
    pub fn only(&self, role: Role) -> Self {
        Self(self.0.iter().filter(|group| group.role == role).cloned().collect())
    }

    pub fn groups(&self) -> &[Group] {
        &self.0
    }

    pub fn drives(&self) -> impl Iterator<Item = Drive> {
        self.0.iter().flat_map(|group| &group.members).copied().unique()
    }

    pub fn works_without(&self, failed: &[Drive]) -> bool {
        self.0.iter().all(|group| group.works_without(failed))
    }

    /// How many drives may fail, whichever they are.
    pub fn survives(&self) -> u64 {
        self.0.iter().map(Group::survives).min().unwrap_or(0)
    }
}

impl Group {
    fn works_without(&self, failed: &[Drive]) -> bool {
        self.members.iter().filter(|drive| failed.contains(drive)).count() <= self.may_lose
    }

    /// The worst case is that the drives with the most members fail first.
    fn survives(&self) -> u64 {
        let by_members = self.members.iter().dedup_with_count().sorted().rev();
        let worst = by_members.map(|(_, drive)| *drive).collect_vec();
        (1..worst.len()).take_while(|count| self.works_without(&worst[..*count])).count() as u64
    }
}
