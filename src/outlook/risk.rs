//! The yearly chance of losing data, from the sets of drives that a stack cannot do without.

use itertools::Itertools;

use crate::{
    model::{Assumptions, Drive, Role},
    stack::{Group, Reliance},
};

const HOURS_A_YEAR: f64 = 8760.0;

#[derive(Debug, Clone, Copy)]
pub struct Chances {
    pub array_loss: f64,
    pub data_loss: f64,
}

/// What follows the failure of a drive.
#[derive(Clone, Copy)]
pub struct Exposure {
    /// Until its rebuild has ended.
    pub hours: f64,
    /// What the rebuild reads of each drive that it needs.
    pub bytes: f64,
}

impl Chances {
    pub fn of(
        reliance: &Reliance,
        assumed: &Assumptions,
        members: Exposure,
        fast: Exposure,
    ) -> Self {
        let memberships =
            reliance.groups().iter().flat_map(|group| group.members.iter().dedup()).counts();
        let (mut whole, mut part) = (0.0, 0.0);
        for group in reliance.groups() {
            let Drive { failures, unreadable, .. } = assumed.drive(group.role);
            let Exposure { hours, bytes } = if group.role == Role::Fast { fast } else { members };
            let down = (failures * hours / HOURS_A_YEAR).min(1.0);
            for (drive, fatal, exposed) in last_failures(group, down) {
                // A drive whose copies lie in several groups is rebuilt in part from each.
                let bits = 8.0 * bytes * group.reads as f64 / memberships[&drive] as f64;
                whole += failures * fatal;
                part += failures * exposed * -(-unreadable * bits).exp_m1();
            }
        }
        Self { array_loss: -(-whole).exp_m1(), data_loss: -(-whole - part).exp_m1() }
    }
}

/// For each drive of a group, the chance that others are down when it fails: so many that the group
/// is lost, or just so many that it has no redundancy left. Each is `down` with that chance.
fn last_failures(group: &Group, down: f64) -> Vec<(usize, f64, f64)> {
    let drives = group.members.iter().dedup_with_count().collect_vec();
    let chances = |own: usize| {
        // The chance that the other drives which are down hold 0, 1, 2 and more members.
        let mut lost = vec![0.0; group.may_lose + 1];
        lost[0] = 1.0;
        let skipped = drives.iter().position(|(members, _)| *members == own);
        for (_, (members, _)) in
            drives.iter().enumerate().filter(|(place, _)| Some(*place) != skipped)
        {
            for count in (*members..lost.len()).rev() {
                lost[count] += lost[count - members] * down;
            }
        }
        let exposing = group.may_lose.checked_sub(own);
        (
            lost[exposing.map_or(0, |count| count + 1)..].iter().sum::<f64>(),
            exposing.map_or(0.0, |count| lost[count]),
        )
    };
    let by_members: std::collections::HashMap<_, _> = drives
        .iter()
        .map(|(members, _)| *members)
        .unique()
        .map(|own| (own, chances(own)))
        .collect();
    drives.iter().map(|(own, drive)| (**drive, by_members[own].0, by_members[own].1)).collect()
}
