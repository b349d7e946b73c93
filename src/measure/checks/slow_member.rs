//! Finds a member that takes much longer than its peers over the same work.

use std::time::Duration;

use itertools::Itertools;

use super::{Backing, SHORTEST, meter::Interval};
use crate::{
    host::{BlockDevice, Statistics},
    model::Role,
};

/// It was busy this many times as long as most of its peers, and each request waited as much longer.
const SLOWER: u32 = 2;
/// Peers did the same work if their reads and their writes are within this share of its bytes.
const SAME_BYTES: f64 = 0.25;
/// With more requests than this, for each of a peer's, it holds a journal or parity.
const SAME_REQUESTS: f64 = 1.5;
/// A mirror's members differ by a superblock or two.
const AS_MUCH: f64 = 0.995;
const FEWEST_REQUESTS: u64 = 8;

/// Peers are the devices of one role under one array, volume or filesystem.
pub fn find(backing: &Backing, total: &Interval, elapsed: Duration) -> Option<BlockDevice> {
    if elapsed < SHORTEST || total.syncing {
        return None;
    }
    let below = backing.layers().into_iter().rev().map(|layer| layer.slaves());
    let are_apart = |peers: &Vec<BlockDevice>| {
        peers.iter().flat_map(BlockDevice::with_lower_layers).all_unique()
    };
    let by_role = |peers: Vec<BlockDevice>| {
        let (members, fast) = peers.into_iter().partition(|one| backing.role(one) == Role::Member);
        [members, fast]
    };
    below.chain([backing.top.clone()]).flat_map(by_role).filter(are_apart).find_map(|peers| {
        // A mapping of one disk stands for that disk, whose counters are the finer ones.
        let disk_of = |peer: BlockDevice| {
            let disks = peer.with_lower_layers().into_iter().filter(|one| one.slaves().is_empty());
            disks.exactly_one().unwrap_or(peer)
        };
        let peers = peers.into_iter().map(disk_of).collect_vec();
        let work: Vec<_> = peers.iter().map(|peer| total.of(peer)).collect::<Option<_>>()?;
        slowest(&work, elapsed).map(|index| peers[index].clone())
    })
}

fn slowest(work: &[Statistics], elapsed: Duration) -> Option<usize> {
    let index = work.iter().position_max_by_key(|one| one.busy())?;
    let (suspect, bytes) = (work[index], work[index].traffic());
    let is_alike = |peer: &&Statistics| {
        let apart = (bytes - peer.traffic()).total() + (peer.traffic() - bytes).total();
        apart as f64 <= SAME_BYTES * bytes.total() as f64
            && suspect.requests() as f64 <= SAME_REQUESTS * peer.requests() as f64
    };
    let is_quicker = |peer: &&Statistics| {
        peer.busy() * SLOWER <= suspect.busy() && peer.mean_wait() * SLOWER <= suspect.mean_wait()
    };
    let quicker = work.iter().filter(is_alike).filter(is_quicker).collect_vec();
    // Among equal disks near their limit, a queue gathers at whichever got the most by chance.
    let is_outdone =
        quicker.iter().any(|peer| peer.traffic().total() as f64 >= AS_MUCH * bytes.total() as f64);
    // One that was mostly idle held nothing up.
    let matters = suspect.busy() * 2 >= elapsed && suspect.requests() >= FEWEST_REQUESTS;
    (matters && is_outdone && quicker.len() * 2 >= work.len()).then_some(index)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes of 4K, over one second.
    fn slowest_of(members: &[(u64, u64, u64)]) -> Option<usize> {
        let member = |(writes, waited, busy): &(u64, u64, u64)| {
            format!("0 0 0 0 {writes} 0 {} {waited} 0 {busy}", writes * 8).parse().unwrap()
        };
        slowest(&members.iter().map(member).collect_vec(), Duration::from_secs(1))
    }

    #[test]
    fn slow_is_longer_over_the_same_work() {
        let healthy = (100, 300, 300);
        assert_eq!(slowest_of(&[healthy, (100, 4000, 990), healthy]), Some(1));
        assert_eq!(slowest_of(&[(95, 900, 900), healthy]), Some(0));
        // A parity disk, a queue that happened to gather at one disk, and a disk that was idle.
        assert_eq!(slowest_of(&[healthy, (300, 4000, 990), healthy]), None);
        assert_eq!(slowest_of(&[(100, 900, 800), (100, 9000, 990), (100, 900, 800)]), None);
        assert_eq!(slowest_of(&[healthy, (112, 4000, 990), (104, 300, 300)]), None);
        assert_eq!(slowest_of(&[(100, 30, 30), (100, 200, 200)]), None);
        assert_eq!(slowest_of(&[(100, 4000, 990)]), None);
    }
}
