//! A guest that loses power in mid-sweep, and boots again with its disks in another order.

use crate::harness::{Desk, RAIDSWEEP, assert_has, zfs_guest};

/// The disk, and the part of it that a pool stands on.
const PROBE: &str = "wipefs one; blkid -p -O 1048576 -S 81788928 one || true";

/// The claims, the journal and the results are on a disk of their own.
const BOOT: &str = r#"
set -e
PATH=$(dirname "$1"):$PATH
disk() { dirname "$(grep -lx "$1" /sys/block/vd?/serial)" | sed 's|/sys/block|/dev|'; }
ln -s "$(disk one)" /run/one
ln -s "$(disk two)" /run/two
blkid "$(disk home)" || mkfs.ext4 -q "$(disk home)"
mkdir /run/home
mount "$(disk home)" /run/home
export RAIDSWEEP_STATE_DIR=/run/home/state
if [ ! -e /run/home/results ]; then
    raidsweep claim --yes /run/one /run/two
    {
        until [ -s /run/home/results/trials.jsonl ] && ls /run/raidsweep-*/bench/data; do sleep 0.1; done
        echo b >/proc/sysrq-trigger
    } >/dev/null 2>&1 &
fi
raidsweep run sweep.yaml --out /run/home/results
echo "trials: $(raidsweep export /run/home/results | tail -n +2 | grep ,ok, | cut -d, -f1 | xargs)"
echo "left: $(cat /proc/mdstat 2>/dev/null | grep -c ^md) $(ls /run/home/state/runs) $(wipefs /run/one /run/two) $(grep -c raidsweep- /proc/mounts)."
"#;

/// Returns what is on the first disk while the power is off.
fn cut_and_resume(desk: &Desk, matrix: &str) -> String {
    desk.write("boot", BOOT);
    desk.write(
        "sweep.yaml",
        format!(
            "devices: {{disks: [/run/one, /run/two]}}
matrix: {{level: raid1, {matrix}}}
benchmark: {{size: 1M, duration: 2s, repeats: 2, workloads: [seeks]}}"
        ),
    );
    desk.shell("truncate -s 80M home one two").ok();
    let guest = if matrix.contains("zfs") { zfs_guest() } else { String::new() };
    let boot =
        |disks| desk.shell(&format!("{guest} raidsweep guest {disks} -- sh boot '{RAIDSWEEP}'"));
    boot("--image home --image one --image two").exits(1, "the guest stopped");
    let left = desk.shell(PROBE).ok();
    let said = boot("--image two --image one --image home").ok();
    for part in ["after 1 trial", "Cleaned up after 1 killed run", "trials: 1 2 left: 0 0."] {
        assert_has(&said, part);
    }
    left
}

#[test]
fn a_sweep_resumes_after_a_power_cut() {
    assert_has(
        &cut_and_resume(&Desk::new(), "filesystem: ext4, scheduler: bfq"),
        "linux_raid_member",
    );
}

#[test]
fn a_pools_labels_are_erased_after_a_power_cut() {
    let desk = Desk::new();
    assert_has(&cut_and_resume(&desk, "filesystem: zfs"), "zfs_member");
    assert_eq!(desk.shell(PROBE).ok(), "");
}
