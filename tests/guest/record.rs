//! `record` on a real array under fio, and its load file played back.

use std::{fs, io::Write, path::Path};

use itertools::Itertools;
use nix::sys::signal::Signal;
use serde_json::Value;

use crate::{
    fio_jobs::{COMMON, JOBS},
    harness::{Running, assert_has, wait_until},
    lab::Lab,
};

const TRACEFS: &str = "/sys/kernel/tracing";

/// Someone's RAID10 on the two spare disks, with a file on it.
struct Server(Lab);

impl Server {
    fn new() -> Self {
        let lab = Lab::new();
        lab.shell(
            "rm -f *.load; mkdir -p /run/server
            mdadm --create /dev/md0 --run --level=10 -n 2 --chunk=1M --assume-clean /dev/vd[gh]
            mkfs.ext4 -q -b 4096 -E lazy_itable_init=0 /dev/md0
            mount -o lazytime,noatime /dev/md0 /run/server
            dd if=/dev/zero of=/run/server/file bs=1M count=32 conv=fsync",
        )
        .ok();
        Self(lab)
    }

    /// Returns once it is watching.
    fn record(&self, arguments: &str) -> Running {
        fs::remove_file(self.0.path("said")).ok();
        let script = format!("exec raidsweep record {arguments} 2>said");
        let recorder = Running(self.0.program("sh", &["-c", &script]).start().unwrap());
        wait_until(|| fs::read(self.0.path("said")).is_ok_and(|said| said.ends_with(b"\n")));
        assert_has(&self.0.read("said"), "Recording /dev/");
        recorder
    }

    fn load(&self, name: &str) -> Value {
        serde_yaml::from_str(&self.0.read(name)).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0
            .shell(&format!("umount /run/server; mdadm --stop /dev/md0; umount {TRACEFS} || true"));
    }
}

/// What the kernel's counters say of a load.
#[derive(Debug)]
struct Shape {
    read_percent: f64,
    request_bytes: f64,
    flushes_per_write: f64,
}

impl Shape {
    /// Over so many requests, from the first reads on: before them a load lays out its file.
    fn of_the_next(requests: f64) -> Self {
        let counters = || {
            let [array, member] = ["md0", "vdg"].map(|device| {
                let stat = fs::read_to_string(format!("/sys/block/{device}/stat")).unwrap();
                stat.split_whitespace().map(|field| field.parse::<f64>().unwrap()).collect_vec()
            });
            [array[0], array[4], 512.0 * (array[2] + array[6]), member[15]]
        };
        let since = |start: [f64; 4]| {
            let now = counters();
            [0, 1, 2, 3].map(|index| now[index] - start[index])
        };
        let idle = counters();
        wait_until(|| since(idle)[0] > 50.0);
        let start = counters();
        wait_until(|| since(start)[..2].iter().sum::<f64>() > requests);
        let [reads, writes, bytes, flushes] = since(start);
        Self {
            read_percent: 100.0 * reads / (reads + writes),
            request_bytes: bytes / (reads + writes),
            flushes_per_write: flushes / writes,
        }
    }
}

#[test]
fn playing_a_recording_of_fio_moves_the_kernels_counters_as_fio_did() {
    let server = Server::new();
    let lab = &server.0;
    // Only a member counts flushes, and how many of two jobs' flushes reach it varies by chance.
    // So the load of two jobs is also run with one, and its flushes are compared there.
    let [.., (_, of_two_jobs)] = JOBS;
    let of_one_job = format!("{of_two_jobs} --numjobs=1");
    for (name, job) in JOBS.into_iter().chain([("alone", &*of_one_job)]) {
        let fio = format!("--name={name} --filename=/run/server/file --runtime=1h {COMMON} {job}");
        let recorder = server.record(&format!("/run/server --duration 1h --output {name}.load"));
        let fio = Running(lab.program("fio", &fio.split(' ').collect_vec()).start().unwrap());
        let theirs = Shape::of_the_next(3000.0);
        recorder.signal(Signal::SIGINT).wait().exits(130, "");
        fio.signal(Signal::SIGKILL).wait();

        let workload = format!("--workload '{{recorded: {name}.load}}'");
        let bench = lab.start(&format!("bench /run/server --duration 30m {workload}"));
        let ours = Shape::of_the_next(3000.0);
        bench.signal(Signal::SIGINT).wait().exits(130, "");

        let both =
            format!("fio {theirs:?}\nplayed {ours:?}\n{}", lab.read(&format!("{name}.load")));
        writeln!(std::io::stdout(), "{both}").unwrap();
        assert!((ours.read_percent - theirs.read_percent).abs() < 5.0, "{both}");
        assert!((ours.request_bytes / theirs.request_bytes - 1.0).abs() < 0.1, "{both}");
        if job != of_two_jobs {
            // The journal's own few flushes are no tenth of nothing.
            let allowed = (0.1 * theirs.flushes_per_write).max(0.005);
            assert!((ours.flushes_per_write - theirs.flushes_per_write).abs() < allowed, "{both}");
        }
    }
}

fn instances() -> Vec<String> {
    let entries = fs::read_dir(Path::new(TRACEFS).join("instances")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).sorted().collect()
}

#[test]
fn tracing_is_undone_on_every_exit_and_others_is_left_alone() {
    let server = Server::new();
    let lab = &server.0;
    let theirs = format!("cd {TRACEFS}; grep . set_event tracing_on instances/theirs/set_event");
    lab.shell(&format!(
        "mount -t tracefs none {TRACEFS}; cd {TRACEFS}; mkdir instances/theirs
        echo block:block_bio_queue >instances/theirs/set_event"
    ))
    .ok();
    let before = lab.shell(&theirs).ok();

    lab.run("record /dev/vda --duration 200ms --output idle.load").exits(1, "/dev/vda was idle");
    assert!(!lab.path("idle.load").exists());
    assert_eq!(instances(), ["theirs"]);

    let recorder = server.record("/run/server --duration 1h --output killed.load");
    assert_eq!(instances().len(), 2);
    recorder.signal(Signal::SIGKILL).wait();
    wait_until(|| instances() == ["theirs"]);

    // With the janitor killed as well, the kernel stops the tracing and `clean` does the rest.
    let recorder = server.record("/run/server --duration 1h --output killed.load");
    lab.shell("kill -9 $(pgrep -f '[j]anitor raidsweep-')").ok();
    recorder.signal(Signal::SIGKILL).wait();
    assert_eq!(lab.shell(&format!("cat {TRACEFS}/instances/raidsweep-*/tracing_on")).ok(), "0\n");
    lab.run("clean").ok();
    assert_eq!(instances(), ["theirs"]);
    assert_eq!(lab.shell(&theirs).ok(), before);
    lab.shell(&format!("rmdir {TRACEFS}/instances/theirs")).ok();
}

#[test]
fn a_partition_is_told_from_its_neighbour_and_lost_events_are_counted() {
    let server = Server::new();
    let lab = &server.0;
    lab.shell(&format!(
        "mount -t tracefs none {TRACEFS}; truncate -s 16M /run/image
        printf ',4M\\n,4M\\n' | sfdisk -q /run/image; losetup -P /dev/loop7 /run/image"
    ))
    .ok();
    let read = |part, options| {
        lab.shell(&format!("dd if=/dev/loop7p{part} of=/dev/null iflag=direct {options}")).ok()
    };
    let traced = server.record("/dev/loop7p2 --duration 1h --output traced.load");
    let coarse = server.record("/dev/loop7p2 --duration 1h --output coarse.load --coarse");
    read(1, "bs=4K count=50");
    read(2, "bs=64K count=40");
    for (recorder, file) in [(traced, "traced.load"), (coarse, "coarse.load")] {
        recorder.signal(Signal::SIGINT).wait().exits(130, "");
        assert_has(&lab.read(file), "got 40 requests: 100% reads");
        assert_eq!(server.load(file)["requests"][0]["read"], "64K");
    }
    assert_eq!(server.load("traced.load")["requests"][0]["sequential"], "97.5%");
    assert_has(&lab.read("coarse.load"), "cannot tell how much is sequential");

    // Two events for each request, into buffers that hold a few hundred.
    let recorder = server.record("/dev/loop7p2 --duration 1h --output lossy.load");
    lab.shell(&format!("echo 8 | tee {TRACEFS}/instances/raidsweep-*/buffer_size_kb")).ok();
    recorder.signal(Signal::SIGSTOP);
    read(2, "bs=4K count=1000");
    recorder.signal(Signal::SIGCONT).signal(Signal::SIGTERM).wait();
    lab.shell("losetup -d /dev/loop7; rm /run/image").ok();
    let said = lab.read("said");
    let lost = said.split_once("The kernel lost ").unwrap().1.split(' ').next().unwrap();
    assert!((1000..2000).contains(&lost.parse().unwrap()), "{said}");
    assert_has(&lab.read("lossy.load"), &format!("lost {lost} events"));
}

#[test]
fn a_mapped_device_is_recorded_from_its_counters() {
    let server = Server::new();
    let lab = &server.0;
    lab.shell(
        "modprobe dm-mod; truncate -s 4M /run/image; losetup /dev/loop7 /run/image
        dmsetup create mapped --table '0 8192 linear /dev/loop7 0'; dmsetup mknodes",
    )
    .ok();
    let recorder = server.record("/dev/mapper/mapped --duration 1h --output mapped.load --coarse");
    lab.shell("dd if=/dev/mapper/mapped of=/dev/null iflag=direct bs=64K count=40").ok();
    recorder.signal(Signal::SIGINT).wait().exits(130, "");
    lab.shell("dmsetup remove mapped; losetup -d /dev/loop7; rm /run/image").ok();
    assert_has(&lab.read("mapped.load"), "got 40 requests: 100% reads");
}

#[test]
fn one_member_of_an_array_has_no_peak() {
    let server = Server::new();
    let recorder = server.record("/dev/vdi --duration 1h --output member.load --coarse");
    server.0.shell("dd if=/dev/vdi of=/dev/null iflag=direct bs=4K count=50").ok();
    recorder.signal(Signal::SIGINT).wait().exits(130, "");
    assert_has(&server.0.read("said"), "/dev/vdi is one member of /dev/md127");
    let load = server.load("member.load");
    assert!(load["peak"].is_null() && !load["mean"].is_null(), "{load}");
}
