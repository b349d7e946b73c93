//! Taking a stack down from disks that are slow, or gone.

use std::fs;

use nix::sys::signal::Signal;

use super::machine::Machine;
use crate::{
    harness::{assert_has, wait_until},
    lab::is_measuring,
};

const SEEKS: &str = "benchmark: {size: 1M, duration: 5s, repeats: 1, workloads: [seeks]}";

fn cached_writes_in_kib() -> u64 {
    let memory = fs::read_to_string("/proc/meminfo").unwrap();
    let lines =
        memory.lines().filter(|line| line.starts_with("Dirty:") || line.starts_with("Writeback:"));
    lines.map(|line| line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()).sum()
}

#[track_caller]
fn assert_nothing_left_and_claimed(machine: &Machine, names: &[&str]) {
    machine.run("clean").exits(0, "Nothing was left behind");
    let nodes = names.iter().map(|name| machine.node(name)).collect::<Vec<_>>();
    let said = machine.run(&format!("claim {}", nodes.join(" "))).exits(0, "").stderr;
    assert_eq!(said.matches("already claimed").count(), names.len(), "{said}");
}

#[test]
fn a_signal_waits_for_slow_disks_to_take_the_cache_and_says_so() {
    let (machine, names) = (Machine::new(), ["slow1", "slow2"]);
    machine.sweep_on(
        &machine.claim(&names),
        "matrix: {level: raid1, filesystem: none}\nbenchmark: {size: 20M, workloads: [block_write]}",
    );
    let running = machine.start("run sweep.yaml");
    wait_until(|| cached_writes_in_kib() > 17_000);
    running.signal(Signal::SIGTERM).wait().exits(130, "waiting for the disks to take");
    assert_nothing_left_and_claimed(&machine, &names);
}

#[test]
fn a_time_limit_on_a_slow_disk_fails_only_the_trial() {
    let machine = Machine::new();
    machine.sweep_on(
        &machine.claim(&["slow3"]),
        "matrix: {filesystem: ext2, member_size: 32M}\ntimeout: 6s
        benchmark: {size: 20M, repeats: 1, workloads: [block_write]}",
    );
    let ran = machine.run("run sweep.yaml").exits(1, "time limit of 6s");
    assert!(!ran.stderr.contains("teardown failed"), "{}", ran.stderr);
    assert_nothing_left_and_claimed(&machine, &["slow3"]);
}

#[test]
fn a_pulled_disk_leaves_no_volume_and_gets_its_cache_back_when_it_returns() {
    let machine = Machine::new();
    for (matrix, names) in
        [("lvm: linear", &["sata3"][..]), ("level: raid5", &["sata1", "sata2", "sata3"])]
    {
        let matrix =
            format!("matrix: {{{matrix}, filesystem: ext4, write_cache: off, member_size: 32M}}");
        machine.sweep_on(&machine.claim(names), &format!("{matrix}\n{}", SEEKS));
        let (former, running) = (machine.node("sata3"), machine.start("run sweep.yaml"));
        wait_until(is_measuring);
        machine.pull("sata3");
        let ran = running.wait().exits(1, &format!("{former} ("));
        assert_has(&ran.stderr, "it has gone from the machine");
        let left = "grep raidsweep- /proc/mounts; grep ^md /proc/mdstat; ls /sys/block/dm-*; true";
        assert_eq!(machine.shell(&format!("set +e; {left}")).ok(), "");
        machine.run("clean").exits(0, "Once the disk is back");

        machine.plug_renamed("sata3", &former);
        assert_eq!(machine.write_cache("sata3"), "write through");
        machine.run("clean").ok();
        assert!(names.iter().all(|name| machine.write_cache(name) == "write back"));
        assert_nothing_left_and_claimed(&machine, names);
        machine.shell("rm -r results").ok();
    }
}
