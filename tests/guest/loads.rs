//! The user's own loads on real stacks, and the shipped PostgreSQL sweep with the real server.

use nix::sys::signal::Signal;

use crate::{
    harness::{assert_has, has_flag, number, wait_until},
    lab::Lab,
};

/// The shipped workload at a small scale. Making a database is slow under emulation, so the first
/// trial's is copied for the others.
fn write_postgresql_sweep(lab: &Lab, seconds: u32) {
    let (_, workloads) =
        include_str!("../../sweeps/postgresql.yaml").split_once("benchmark:").unwrap();
    let mut workloads = workloads.to_owned();
    for (shipped, small) in [
        ("$(pg_config --bindir)/initdb", "cp -a /dev/shm/pg . || $(pg_config --bindir)/initdb"),
        (
            "- $(pg_config --bindir)/pgbench",
            "- test -d /dev/shm/pg || $(pg_config --bindir)/pgbench",
        ),
        ("immediate stop", "immediate stop; test -d /dev/shm/pg || cp -a pg /dev/shm"),
        ("repeats: auto", "repeats: 1"),
        ("--scale=200", "--scale=1"),
        ("--client=16", "--client=2"),
        ("--time=360", &format!("--time={seconds}")),
    ] {
        assert_has(&workloads, shipped);
        workloads = workloads.replace(shipped, small);
    }
    lab.write(
        "sweep.yaml",
        format!(
            "devices: {{disks: [/dev/vda, /dev/vdb, /dev/vdc]}}
matrix: {{level: raid5, sync: assume_clean, chunk: [16K, 64K], filesystem: ext4}}
benchmark:{workloads}"
        ),
    );
}

#[test]
fn the_postgresql_sweep_ends_in_a_verdict_and_its_server_ends_with_a_killed_run() {
    let lab = Lab::new();
    let processes = |pattern: &str| lab.shell(&format!("pgrep -a {pattern} || true")).ok();
    lab.shell("chmod 1777 /dev/shm").ok();
    write_postgresql_sweep(&lab, 3);
    lab.measure();
    for row in lab.rows("results/sweep") {
        assert!(number(&row["ops_per_s"]) > 0.0 && number(&row["disk_written_bytes"]) > 0.0);
    }
    let report = lab.json("report results/sweep");
    assert_eq!(report["left_out"].as_array().unwrap().len(), 0, "{report}");
    assert_eq!(report["verdicts"][0]["ranking"].as_array().unwrap().len(), 2, "{report}");
    assert_eq!(processes("-r R,S,D postgres"), "");

    write_postgresql_sweep(&lab, 600);
    let running = lab.start("run sweep.yaml --out results/killed");
    wait_until(|| {
        processes("pgbench").contains("--time") && processes("postgres").contains("[local]")
    });
    running.signal(Signal::SIGKILL).wait();
    wait_until(|| processes("-r R,S,D 'postgres|pgbench'").is_empty());
    lab.run("clean").ok();
    lab.shell("rm -r /dev/shm/pg").ok();
}

#[test]
fn hooks_job_files_and_loads_beside_each_other_work_on_an_array() {
    let lab = Lab::new();
    lab.write("reads.fio", "[scan]\nrw=read\nbs=64k\nsize=2m");
    lab.sweep(
        2,
        "matrix: {level: raid0, filesystem: [none, ext4]}
        hooks: {after_mount: 'echo $RAIDSWEEP_ARRAY $(findmnt -no SOURCE $RAIDSWEEP_MOUNT/.) >>told'}
        benchmark: {size: 2M, duration: 50ms, files: 10, repeats: 1, workloads: [block_write,
        {name: mine, fio: reads.fio}, {use: seq_stat, beside: block_write},
        {pattern: random, read: 100%, duration: 1s, beside: block_write}]}",
    );
    lab.measure();
    let told = lab.read("told");
    let on_its_array = |line: &&str| line.split_once(' ').is_some_and(|(one, other)| one == other);
    assert!(
        told.starts_with("/dev/md") && told.lines().filter(on_its_array).count() == 1,
        "{told}"
    );
    let rows = lab.rows("results/sweep");
    let named = |name| rows.iter().filter(move |row| row["workload"] == name).collect::<Vec<_>>();
    let [scan] = named("mine-scan:read")[..] else { panic!("{rows:?}") };
    assert!(!has_flag(scan, "cached") && number(&scan["disk_read_bytes"]) >= 2e6, "{scan}");
    assert!(number(&scan["disk_written_bytes"]) < 1e6, "{scan}");
    assert_eq!(named("random").len(), 2);
    for row in named("random") {
        assert!(!has_flag(row, "busy") && number(&row["disk_written_bytes"]) >= 1e6, "{row}");
    }
}

#[test]
fn a_kill_for_lack_of_memory_is_named() {
    let lab = Lab::new();
    lab.sweep(
        1,
        "matrix: {filesystem: none}
        benchmark: {repeats: 1, workloads: [{use: block_write, block: 128M, size: 128M}]}",
    );
    let script = "mkdir /run/groups; mount -t cgroup2 none /run/groups; cd /run/groups
        echo +memory >cgroup.subtree_control; mkdir small; echo 100M >small/memory.max; cd $OLDPWD
        trap 'rmdir /run/groups/small; umount /run/groups' EXIT
        sh -c 'echo $$ >/run/groups/small/cgroup.procs; exec raidsweep run sweep.yaml'";
    lab.shell(script).exits(1, "the kernel killed a process for lack of memory");
}

#[test]
fn programs_are_checked_for_flushes_and_for_compression_as_built_in_loads_are() {
    let lab = Lab::new();
    lab.write("log.fio", "[log]\nrw=write\nsize=256k\nfdatasync=1");
    lab.write(
        "text.fio",
        "[text]\nrw=write\nbs=128k\nsize=4m\nfallocate=none\nbuffer_compress_percentage=75",
    );
    lab.sweep(
        1,
        "matrix: {filesystem: btrfs, compression: lzo, mount_options: [defaults, nobarrier]}
        benchmark: {size: 1M, repeats: 1, workloads: [{name: a, fio: log.fio}, {name: b, fio: text.fio},
        {command: dd if=/dev/urandom of=log bs=4k count=20 oflag=dsync}]}",
    );
    lab.measure();
    for row in lab.rows("results/sweep") {
        let syncs = row["workload"] != "b-text:write";
        assert_eq!(
            has_flag(&row, "unflushed"),
            syncs && row["mount_options"] == "nobarrier",
            "{row}"
        );
        assert!(!has_flag(&row, "cached"), "{row}");
        assert!(syncs || number(&row["write_amplification"]) < 0.7, "{row}");
    }
}
