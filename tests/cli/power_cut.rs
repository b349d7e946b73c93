//! A guest that loses power in mid-sweep, and boots again with its disks in another order.

use crate::harness::{Desk, RAIDSWEEP, assert_has};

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
echo "left: $(grep -c ^md /proc/mdstat) $(ls /run/home/state/runs) $(wipefs /run/one /run/two) $(grep -c raidsweep- /proc/mounts)."
"#;

#[test]
fn a_sweep_resumes_after_a_power_cut() {
    let desk = Desk::new();
    desk.write("boot", BOOT);
    desk.write(
        "sweep.yaml",
        "devices: {disks: [/run/one, /run/two]}
matrix: {level: raid1, filesystem: ext4, scheduler: bfq}
benchmark: {size: 1M, duration: 2s, repeats: 3, workloads: [seeks]}",
    );
    desk.shell("truncate -s 32M home one two").ok();
    let boot = |disks| desk.run(&format!("guest {disks} -- sh boot '{RAIDSWEEP}'"));
    boot("--image home --image one --image two").exits(1, "the guest stopped");
    assert_has(&desk.shell("wipefs one").ok(), "linux_raid_member");
    let said = boot("--image two --image one --image home").ok();
    for part in ["after 1 trial", "Cleaned up after 1 killed run", "trials: 1 2 3 left: 0 0."] {
        assert_has(&said, part);
    }
}
