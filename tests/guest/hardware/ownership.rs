//! Only what is written on a disk shows that it is ours.

use std::fs;

use nix::sys::signal::Signal;

use super::machine::Machine;
use crate::{
    harness::{assert_has, wait_until},
    lab::BRIEF,
};

const ENDLESS: &str = "benchmark: {size: 1M, duration: 5m, workloads: [seeks]}";

fn kill_once_the_disks_are_taken(machine: &Machine) {
    let running = machine.start("run sweep.yaml");
    wait_until(|| machine.shell("grep -q renew_marks state/runs/*/journal.json").status == Some(0));
    running.signal(Signal::SIGKILL).wait();
}

#[test]
fn another_disk_in_the_dock_is_neither_written_nor_claimed() {
    let machine = Machine::new();
    // The first has no signature, like plain dm-crypt.
    for (matrix, contents) in [
        ("filesystem: none", "head -c 1M /dev/urandom >DISK"),
        ("filesystem: ext4, precondition: fill", "pvcreate -qff DISK"),
    ] {
        let stranger = machine.blank(&["dock2"]).remove(0);
        machine.shell(&format!("{}; sync", contents.replace("DISK", &stranger))).ok();
        let ends = || {
            let disk = machine.node("dock2");
            machine.shell(&format!("{{ head -c 2M {disk}; tail -c 1M {disk}; }} | cksum")).ok()
        };
        let before = ends();
        machine.pull("dock2");
        machine.sweep_on(&machine.claim(&["dock1"]), &format!("matrix: {{{matrix}}}\n{ENDLESS}"));
        kill_once_the_disks_are_taken(&machine);
        machine.pull("dock1");
        machine.plug("dock2");

        machine.run("clean").exits(1, "may be another disk, and was left as it is");
        assert_eq!(ends(), before);
        machine.sweep_on(&machine.node("dock2"), &format!("matrix: {{{matrix}}}\n{BRIEF}"));
        machine.run("run sweep.yaml --out other").exits(3, "not claimed");
        machine.plug("dock1");
        machine.shell("rm -rf results").ok();
    }
}

#[test]
fn a_disk_that_mkfs_has_half_written_is_still_known_under_another_name() {
    let machine = Machine::new();
    let former = machine.claim(&["512e1"]);
    let half = "#!/bin/sh\n[ \"$1\" != -V ] || exit\nfor last; do :; done\n\
                dd if=/dev/zero of=$last bs=1M count=4 conv=fsync; kill -9 $PPID\n";
    machine.write("cut/mkfs.ext2", half);
    machine.sweep_on(&former, &format!("matrix: {{zone: any, filesystem: ext2}}\n{BRIEF}"));
    let ran = machine.shell("chmod +x cut/*; PATH=$PWD/cut:$PATH exec raidsweep run sweep.yaml");
    assert_eq!(ran.status, None);
    machine.pull("512e1");
    machine.plug_renamed("512e1", &former);
    machine.run("clean").exits(0, "Cleaned up after 1 killed run");
    assert_has(&machine.shell(&format!("head -c 22 {}", machine.node("512e1"))).ok(), "scratch");
}

#[test]
fn a_raw_write_voids_the_claim_also_where_the_disk_itself_counts_none() {
    let machine = Machine::new();
    let counters = machine.sysfs("dock1").join("queue/iostats");
    machine.pull("dock2");
    fs::write(&counters, "0").unwrap();
    for name in ["dual1", "dock1"] {
        let disk = machine.claim(&[name]);
        machine.sweep_on(&disk, &format!("matrix: {{zone: any, filesystem: none}}\n{BRIEF}"));
        assert_eq!(machine.measure()[0]["status"], "ok");
        machine.shell(&format!("echo precious | dd of={disk} bs=1K seek=150001 conv=fsync")).ok();
        machine.run("run sweep.yaml --out again").exits(3, "is void");
    }
    fs::write(counters, "1").unwrap();
}

#[test]
fn a_zoned_disk_is_refused_before_any_disk_is_written() {
    let machine = Machine::new();
    let (plain, zoned) = (machine.blank(&["nvme1"]).remove(0), machine.node("zoned1"));
    machine.run(&format!("claim --yes {plain} {zoned}")).exits(3, "is zoned (host-managed)");
    machine.shell(&format!("cmp -n 1M {plain} /dev/zero; cmp -n 1M {zoned} /dev/zero")).ok();
}

#[test]
fn an_old_signature_inside_a_new_array_or_volume_stops_nothing() {
    let machine = Machine::new();
    let disk = machine.blank(&["512e1"]).remove(0);
    // At 1M a volume begins, and at 2M an array. Each has another's signature there.
    for (matrix, offset) in [("level: none, lvm: linear", "1M"), ("level: raid0, chunk: 64K", "2M")]
    {
        let claimed = machine.claim(&["512e1", "512e2"]);
        let plant = format!(
            "\"$(PATH=${{PATH#*:}}; command -v \"${{0##*/}}\")\" \"$@\" || exit
            case $1 in --version) exit ;; esac
            [ -e {0} ] || {{ touch {0}; dd if={1} of={disk} bs={offset} seek=1 conv=fsync; }}",
            machine.path(offset).display(),
            machine.path("swap").display(),
        );
        machine.write("plant/vgcreate", format!("#!/bin/sh\n{plant}\n"));
        machine.write("plant/mdadm", format!("#!/bin/sh\n{plant}\n"));
        let reads = "benchmark: {size: 1M, duration: 10ms, repeats: 1, workloads: [seeks]}";
        machine.sweep_on(
            &claimed,
            &format!("matrix: {{{matrix}, zone: any, filesystem: none}}\n{reads}"),
        );
        machine
            .shell(
                "head -c 64K /dev/zero >swap; mkswap -q -L theirs swap; chmod +x plant/*
                rm -rf results; PATH=$PWD/plant:$PATH raidsweep run sweep.yaml",
            )
            .ok();
        assert!(machine.path(offset).exists());
    }
}
