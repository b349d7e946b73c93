//! After `kill -9`.

use itertools::Itertools;
use nix::sys::signal::Signal;
use serde_json::Value;

use crate::{
    harness::{assert_has, wait_until},
    lab::{BRIEF, Lab, is_measuring},
    tripwire::kill_after_each_step,
};

const ON_A_VOLUME: &str =
    "level: raid5, lvm: linear, filesystem: ext2, scheduler: bfq, member_size: 16M, members: 3";

fn sweep_of(lab: &Lab, matrix: &str, repeats: usize, duration: &str) {
    let benchmark =
        format!("{{size: 1M, duration: {duration}, repeats: {repeats}, workloads: [seeks]}}");
    lab.sweep(4, &format!("matrix: {{{matrix}}}\nbenchmark: {benchmark}"));
}

fn sweep(lab: &Lab, repeats: usize, duration: &str) {
    sweep_of(lab, ON_A_VOLUME, repeats, duration);
}

#[test]
fn a_kill_after_each_step_is_followed_by_a_whole_resume() {
    let lab = Lab::new();
    let resume = |step| {
        lab.run("run sweep.yaml").exits(0, "Cleaned up after 1 killed run");
        let expected =
            (1..=step).map(|repeat| format!("raid5 512K ext2/{repeat}")).sorted().collect_vec();
        assert_eq!(lab.trials("results/sweep"), expected);
    };
    assert_eq!(
        kill_after_each_step(&lab, |step| sweep(&lab, step, "10ms"), resume),
        "mdadm wipefs vgcreate lvcreate mkfs.ext2 mount umount dmsetup wipefs mdadm"
    );
}

/// The next trial shows that the claims have held.
fn kill_and_clean(matrix: &str) -> String {
    let lab = Lab::new();
    let clean = |_| {
        lab.run("clean").exits(0, "Cleaned up after 1 killed run");
        lab.assert_no_pool_labels();
    };
    kill_after_each_step(&lab, |_| sweep_of(&lab, matrix, 1, "10ms"), clean)
}

#[test]
fn a_kill_after_each_step_of_a_pool_is_cleaned() {
    assert_eq!(
        kill_and_clean("level: raid1, members: 2, filesystem: zfs"),
        "dmsetup dmsetup wipefs zpool mount zpool zpool mount umount zpool wipefs dmsetup"
    );
}

#[test]
fn a_kill_after_each_step_of_encrypted_groups_is_cleaned() {
    assert_eq!(
        kill_and_clean(
            "level: raid1, groups: 2, encryption: luks, filesystem: none, member_size: 16M"
        ),
        "mdadm mdadm wipefs mdadm wipefs cryptsetup cryptsetup wipefs dmsetup wipefs mdadm wipefs mdadm mdadm"
    );
}

#[test]
fn a_kill_after_each_step_of_btrfss_own_raid_is_cleaned() {
    assert_eq!(
        kill_and_clean("level: raid1, members: 2, filesystem: btrfs, raid_by: filesystem"),
        "dmsetup dmsetup wipefs mkfs.btrfs mount umount wipefs dmsetup"
    );
}

#[test]
fn clean_undoes_a_kill_in_mid_workload() {
    let lab = Lab::new();
    sweep(&lab, 1, "5m");
    let running = lab.start("run sweep.yaml");
    wait_until(is_measuring);
    running.signal(Signal::SIGKILL).wait();
    lab.run("clean").exits(0, "Cleaned up after 1 killed run");
    lab.assert_as_before();
    sweep(&lab, 1, "10ms");
    lab.run("run sweep.yaml").ok();
}

#[test]
fn the_claims_and_journal_of_the_first_release_are_cleaned_and_resumed() {
    let lab = Lab::new();
    sweep(&lab, 1, "5m");
    let running = lab.start("run sweep.yaml");
    wait_until(is_measuring);
    running.signal(Signal::SIGKILL).wait();
    let rewrite = |files: &str, change: &dyn Fn(&mut Value)| {
        for file in lab.shell(&format!("ls {files}")).ok().lines() {
            let mut state = serde_json::from_str(&lab.read(file)).unwrap();
            change(&mut state);
            lab.write(file, state.to_string());
        }
    };
    let keep = |object: &mut Value, keys: &str| {
        object.as_object_mut().unwrap().retain(|key, _| keys.split(' ').contains(key.as_str()))
    };
    rewrite("state/claims/*.json", &|claim| {
        keep(claim, "format mark identity fingerprint sighting sectors_changed")
    });
    rewrite("state/runs/*/journal.json", &|journal| {
        keep(journal, "boot_id members trial");
        keep(&mut journal["trial"], "token marks pending work_folder");
        let members = journal["members"].as_array_mut().unwrap();
        members.iter_mut().for_each(|member| keep(member, "mark identity sighting claimed"));
        // It tuned the members last.
        let pending = journal["trial"]["pending"].as_array_mut().unwrap();
        pending.sort_by_key(|entry| entry["undo"].is_object());
        (journal["format"], journal["trial"]["signed"]) = (1.into(), true.into());
    });
    lab.run("clean").exits(0, "Cleaned up after 1 killed run");
    lab.assert_as_before();
    lab.sweep(6, &format!("matrix: {{level: raid0, filesystem: none}}\n{BRIEF}"));
    assert_eq!(lab.measure()[0]["status"], "ok");
}

#[test]
fn a_leftover_array_that_someone_put_to_use_is_left_alone() {
    let lab = Lab::new();
    lab.sweep(2, "matrix: {level: raid1, filesystem: ext2}\nbenchmark: {size: 1M, duration: 5m, workloads: [seeks]}");
    let running = lab.start("run sweep.yaml");
    wait_until(is_measuring);
    running.signal(Signal::SIGKILL).wait();
    let array = "/dev/$(ls /sys/block/vda/holders)";
    lab.shell(&format!(
        "until umount {array}; do sleep 0.1; done; mkfs.ext4 -qF -L theirs {array}"
    ))
    .ok();
    lab.run("clean").exits(3, "which raidsweep did not make");
    assert_has(&lab.shell(&format!("blkid -p {array}")).ok(), "theirs");
    lab.shell(&format!("wipefs -a {array}; raidsweep clean")).ok();
}
