//! The guest as a lab machine: six claimed disks, two spare ones, and someone else's array.

use std::{fs, ops::Deref, sync::LazyLock};

use itertools::Itertools;
use serde_json::Value;

use crate::harness::{Desk, text};

const CLAIMED: [&str; 6] = ["/dev/vda", "/dev/vdb", "/dev/vdc", "/dev/vdd", "/dev/vde", "/dev/vdf"];
/// As little as still touches the disks.
pub const BRIEF: &str =
    "benchmark: {size: 1M, duration: 10ms, repeats: 1, workloads: [block_write]}";

/// What a run could leave behind, and the state of the bystander.
const INVENTORY: &str = "
    grep -v /tmp /proc/mounts
    grep ^md /proc/mdstat
    ls -d /sys/block/dm-* /sys/block/loop*/loop /run/raidsweep-* /dev/rs* /dev/md/rs* /dev/md1* /sys/block/zd* /sys/block/bcache* /sys/fs/bcache/*-* /proc/spl/kstat/zfs/rs* state/runs/* 2>/dev/null || true
    grep . /sys/block/vd?/queue/scheduler /sys/block/vd?/queue/nr_requests /sys/block/vd?/queue/read_ahead_kb /sys/block/vd?/cache_type
    awk '{ print $7 }' /sys/block/vdi/stat /sys/block/vdj/stat
    dd if=/run/bystander/precious iflag=direct bs=64K status=none | cksum";

static DESK: LazyLock<Desk> = LazyLock::new(|| {
    let boot = fs::read_to_string("/proc/cmdline").unwrap();
    assert!(boot.contains("raidsweep.guest"), "these tests erase disks; use `make test-guest`");
    fs::create_dir_all(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let desk = Desk::new();
    desk.shell(
        "modprobe -a loop dm-mod bfq kyber-iosched raid456
        # virtio has no SMART, and asking takes time. This removes it in the guest only.
        rm -f /usr/sbin/smartctl
        # This guest boots from no initramfs of its own, and making one takes minutes.
        rm -f /usr/sbin/update-initramfs
        # The package of the ZFS tools would make this, and a guest may have them only unpacked.
        mkdir -p /etc/zfs
        mkdir -p /run/bystander /run/files
        head -c 256K /dev/urandom >/run/files/precious
        mdadm --create /dev/md127 --run --level=1 --raid-devices=2 --assume-clean /dev/vdi /dev/vdj
        mkfs.ext4 -q -d /run/files /dev/md127
        mount -o ro /dev/md127 /run/bystander
        until grep -qx clean /sys/block/md127/md/array_state; do sleep 0.1; done",
    )
    .ok();
    desk
});

/// When it is dropped, the machine must be as it was.
pub struct Lab {
    before: String,
}

impl Lab {
    pub fn new() -> Self {
        DESK.shell("rm -rf results; blkdiscard -f /dev/vdg; blkdiscard -f /dev/vdh").ok();
        DESK.run(&format!("claim --yes {}", CLAIMED.join(" "))).ok();
        Self { before: DESK.shell(INVENTORY).ok() }
    }

    #[track_caller]
    pub fn assert_as_before(&self) {
        let now = self.shell(INVENTORY).ok();
        let lines = self.before.lines().zip_longest(now.lines());
        let mut changes = lines.filter(|pair| pair.both().is_none_or(|(was, is)| was != is));
        assert_eq!(changes.next(), None);
    }

    /// Not even through a device like the one that the pool stood on.
    #[track_caller]
    pub fn assert_no_pool_labels(&self) {
        let probe = |disk| {
            format!(
                "wipefs {disk}; blkid -p -O 1048576 -S 165675008 -o value -s TYPE {disk} | grep zfs || true"
            )
        };
        assert_eq!(self.shell(&CLAIMED.map(probe).join("\n")).ok(), "");
    }

    /// Writes sweep.yaml for the first `disks` of the claimed disks.
    pub fn sweep(&self, disks: usize, rest: &str) {
        self.sweep_on(&CLAIMED[..disks].join(", "), rest);
    }
}

impl Desk {
    pub fn sweep_on(&self, disks: &str, rest: &str) {
        let rest = rest.lines().map(str::trim).join("\n");
        self.write("sweep.yaml", format!("devices: {{disks: [{disks}]}}\n{rest}\n"));
    }

    /// Runs sweep.yaml afresh, and returns its trials as the result folder has them.
    pub fn measure(&self) -> Vec<Value> {
        self.shell("rm -rf results; raidsweep run sweep.yaml").ok();
        let lines = self.read("results/sweep/trials.jsonl");
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Deref for Lab {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &DESK
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.assert_as_before();
        }
    }
}

pub fn with_udev(test: impl FnOnce(&Lab)) {
    let lab = Lab::new();
    lab.shell("/lib/systemd/systemd-udevd --daemon >/dev/null 2>&1; udevadm trigger --action=add --subsystem-match=block --settle").ok();
    test(&lab);
    lab.shell("udevadm settle; udevadm control --exit; rm -rf /run/udev").ok();
}

/// For each trial, its label and what was in force, sorted.
pub fn in_force(trials: &[Value], keys: &[&str]) -> Vec<String> {
    let line = |trial: &Value| {
        let values = keys.iter().map(|key| trial["effective"][key].as_str().unwrap_or("-"));
        format!("{}: {}", text(&trial["label"]), values.format(" "))
    };
    trials.iter().map(line).sorted().collect()
}

/// Whether some trial is in its workloads.
pub fn is_measuring() -> bool {
    let mut folders = fs::read_dir("/run").unwrap().flatten();
    folders.any(|folder| folder.path().join("bench/data").exists())
}
