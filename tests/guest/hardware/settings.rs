//! The drives' own settings, in a trial and in build.sh.

use super::machine::Machine;
use crate::{harness::number, lab::BRIEF};

#[test]
fn flushes_reach_a_cache_that_the_trial_switched_on_through_lvm_too() {
    let machine = Machine::new();
    machine.set_write_cache("512e1", "write through");
    let flushes = || {
        let counts = machine.attribute("512e1", "stat");
        counts.split_whitespace().nth(15).unwrap().parse::<f64>().unwrap()
    };
    machine.sweep_on(
        &machine.claim(&["512e1"]),
        "matrix: {lvm: linear, filesystem: ext4, write_cache: on, member_size: 32M}
        benchmark: {size: 1M, duration: 1s, repeats: 1, workloads: [{name: commit, pattern: random, read: 0%, fsync: each}]}",
    );
    let before = flushes();
    machine.measure();
    let row = machine.rows("results/sweep").remove(0);
    assert!(flushes() - before >= 0.9 * number(&row["ops_per_s"]), "{row}");
    assert_eq!(machine.write_cache("512e1"), "write through");
}

#[test]
fn build_sh_ends_beside_multipath_nvme_and_its_rules_end_with_its_array() {
    let machine = Machine::new();
    let (names, scheduler) = (["512e1", "512e2"], || machine.attribute("512e2", "queue/scheduler"));
    let disks = machine.claim(&names);
    machine.start_udev(&names);
    let sweep = |settings| {
        let matrix = format!("{{level: raid1, filesystem: ext2, member_size: 16M, {settings}}}");
        machine.sweep_on(&disks, &format!("matrix: {matrix}\n{BRIEF}"));
        assert_eq!(machine.measure()[0]["status"], "ok");
    };
    machine.shell("modprobe bfq").ok();
    sweep("scheduler: bfq, nr_requests: 32, write_cache: off");
    // The members differ in size, which would make mdadm ask.
    machine
        .shell(&format!("timeout 240 sh results/sweep/build.sh {}", disks.replace(',', "")))
        .ok();

    let reset = || {
        machine.set_write_cache("512e2", "write back");
        let (folder, node) = (machine.sysfs("512e2"), machine.node("512e2"));
        let folder = folder.display();
        machine
            .shell(&format!("echo none >{folder}/queue/scheduler; udevadm trigger --settle {node}"))
            .ok();
        (scheduler().contains("[bfq]"), machine.write_cache("512e2"))
    };
    assert_eq!(reset(), (true, "write through".into()));
    assert_eq!(machine.attribute("512e2", "queue/nr_requests"), "32");

    machine.shell("umount /srv/data; udevadm settle; mdadm --stop /dev/md/data").ok();
    machine.shell(&format!("wipefs --all {}; udevadm settle", disks.replace(',', ""))).ok();
    assert_eq!(reset(), (false, "write back".into()));
    machine.shell("rm /etc/udev/rules.d/99-raidsweep.rules; sed -i /data/d /etc/fstab /etc/mdadm/mdadm.conf").ok();
}
