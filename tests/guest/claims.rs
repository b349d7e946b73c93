//! Never the wrong disk.

use crate::{
    harness::{assert_has, text},
    lab::{BRIEF, Lab},
};

const SWEEP: &str = "matrix: {filesystem: ext2}";
const PARTITION: &str = "echo ,40M | sfdisk -q /dev/vdg";
const NO_UDEV: &str = "export DM_DISABLE_UDEV=1";
const LVM: &str = "vgcreate -q other /dev/vdg; lvcreate -q -L 8M -n home other";
const RAID1: &str = "mdadm --create /dev/md9 --run --level=1 --raid-devices=2";
const LUKS: &str = "echo key | cryptsetup luksFormat -q --type luks1 --pbkdf-force-iterations 1000";

/// The kernel's count of sectors written or discarded, and both ends of the disk.
fn contents(lab: &Lab) -> String {
    let ends = "{ head -c 1M /dev/vdg; dd if=/dev/vdg bs=1M skip=159 status=none; } | cksum";
    lab.shell(&format!("awk '{{ print $7, $14 }}' /sys/block/vd[gh]/stat; {ends}")).ok()
}

/// Each case is what occupies /dev/vdg, what undoes that, and the cause that must be named.
fn assert_all_refused(claim: &str, cases: &[(&str, &str, &str)]) {
    let lab = Lab::new();
    for (occupy, vacate, cause) in cases {
        lab.shell(&format!("{NO_UDEV}; mkdir -p /run/mnt; {occupy}; sync")).ok();
        let before = contents(&lab);
        lab.run(claim).exits(3, cause);
        assert_eq!(contents(&lab), before, "{occupy}");
        lab.shell(&format!("{NO_UDEV}; {vacate}")).ok();
        lab.shell("blkdiscard -f /dev/vdg; blockdev --rereadpt /dev/vdg").ok();
    }
}

#[test]
fn a_disk_in_use_is_refused_even_with_erase() {
    let holder = |command: &str| {
        format!(
            "{command} >/dev/null 2>&1 & echo $! >pid; until [ -e ready ]; do sleep 0.1; done; rm ready"
        )
    };
    let hidden =
        holder("unshare -m sh -c 'mount -o ro /dev/vdg /run/mnt; touch ready; exec sleep 99'");
    let stop = "kill $(cat pid); while [ -e /proc/$(cat pid)/ns/mnt ]; do sleep 0.1; done";
    assert_all_refused(
        "claim --yes --erase scratch7 /dev/vdg",
        &[
            (
                "mkfs.ext2 -q /dev/vdg; mount -o ro /dev/vdg /run/mnt",
                "umount /run/mnt",
                "mounted on /run/mnt",
            ),
            (&format!("mkfs.ext2 -q /dev/vdg; {hidden}"), stop, "another namespace"),
            ("mkswap -q /dev/vdg; swapon /dev/vdg", "swapoff /dev/vdg", "active swap"),
            (
                &format!(
                    "{RAID1} /dev/vdg missing; until grep -qx clean /sys/block/md9/md/array_state; do sleep 0.1; done"
                ),
                "mdadm --stop /dev/md9",
                "md array /dev/md9",
            ),
            (LVM, "vgremove -qy other", "LVM volume other-home"),
            (
                "echo key | cryptsetup open --type plain /dev/vdg secret",
                "cryptsetup close secret",
                "dm-crypt mapping secret",
            ),
            (
                "modprobe btrfs; mkfs.btrfs -qf /dev/vdh /dev/vdg; mount -o ro /dev/vdh /run/mnt",
                "umount /run/mnt",
                "mounted on /run/mnt as btrfs",
            ),
            (
                &format!("{PARTITION}; mkfs.ext2 -q /dev/vdg1; mount -o ro /dev/vdg1 /run/mnt"),
                "umount /run/mnt",
                "its partition /dev/vdg1",
            ),
            (
                "losetup /dev/loop5 /dev/vdg",
                "losetup -d /dev/loop5",
                "behind the loop device /dev/loop5",
            ),
            (&holder("sh -c 'touch ready; exec sleep 99' </dev/vdg"), stop, "open in process"),
            ("blockdev --setro /dev/vdg", "blockdev --setrw /dev/vdg", "read-only"),
        ],
    );
}

#[test]
fn an_idle_disk_with_data_is_refused_despite_yes() {
    let stopped =
        |metadata| format!("{RAID1} --metadata={metadata} /dev/vdg missing; mdadm --stop /dev/md9");
    assert_all_refused(
        "claim --yes /dev/vdh /dev/vdg",
        &[
            ("mkfs.ext4 -q -L home /dev/vdg", "", "ext4 \"home\""),
            ("mkfs.jfs -q /dev/vdg", "", "jfs"),
            ("mkfs.btrfs -q /dev/vdg", "", "btrfs"),
            ("mkfs.vfat /dev/vdg", "", "vfat"),
            ("mkswap -q /dev/vdg", "", "swap"),
            (&format!("{LUKS} /dev/vdg"), "", "crypto_LUKS"),
            ("pvcreate -q /dev/vdg", "", "LVM2_member"),
            (&stopped("1.2"), "", "linux_raid_member"),
            // These two are at the end of the disk.
            (&stopped("1.0"), "", "linux_raid_member"),
            (&stopped("0.90"), "", "linux_raid_member"),
            (PARTITION, "", "partition table (dos)"),
            ("echo label: gpt | sfdisk -q /dev/vdg", "", "partition table (gpt)"),
            ("echo backup | dd of=/dev/vdg bs=1M seek=77", "", "non-zero data without a signature"),
        ],
    );
}

#[test]
fn a_disk_named_twice_is_refused() {
    assert_all_refused(
        "claim --yes /dev/vdg /run/alias",
        &[
            ("ln -s /dev/vdg /run/alias", "rm /run/alias", "named twice"),
            (&format!("{PARTITION}; ln -s /dev/vdg1 /run/alias"), "rm /run/alias", "named twice"),
        ],
    );
}

#[test]
fn data_is_given_up_only_by_the_disks_own_identity() {
    let lab = Lab::new();
    lab.shell("mkfs.ext4 -q /dev/vdg").ok();
    lab.run("claim --erase scratch8 /dev/vdg").exits(3, "identity of none");
    lab.run("claim --erase vdg /dev/vdg").exits(3, "identity of none");
    lab.shell("echo scratch7 | raidsweep claim /dev/vdg").exits(3, "--erase scratch7");
    let typed = |answer| {
        lab.shell(&format!("echo {answer} | script -qec 'raidsweep claim /dev/vdg' /dev/null"))
    };
    assert_has(&typed("yes").exits(3, "").stdout, "type its identity");
    typed("scratch7").ok();
    assert_eq!(lab.shell("wipefs /dev/vdg").ok(), "");
    lab.run("release /dev/vdg").ok();
}

#[test]
fn a_blank_disk_is_claimed_listed_and_released() {
    let lab = Lab::new();
    let standing = |name: &str| {
        let disks = lab.json("disks");
        let disk = disks.as_array().unwrap().iter().find(|disk| disk["name"] == name).unwrap();
        text(&disk["standing"]).to_owned()
    };
    lab.sweep_on("/dev/vdg", &format!("{SWEEP}\n{BRIEF}"));
    lab.run("run sweep.yaml").exits(3, "not claimed");
    lab.run("claim /dev/vdg").exits(3, "--yes");
    assert_eq!([standing("vdg"), standing("vdi")], ["free", "in_use"]);
    lab.run("claim --yes /dev/vdg").ok();
    assert_eq!(standing("vdg"), "claimed");
    assert_has(&lab.run("init -").ok(), "/dev/vdg");
    lab.run("release /dev/vdg").ok();
    lab.run("run sweep.yaml").exits(3, "not claimed");
    lab.shell("cmp -n 2M /dev/vdg /dev/zero").ok();
}

#[test]
fn a_partition_is_scratch_beside_one_in_use() {
    let lab = Lab::new();
    lab.shell(
        "printf ',40M\\n,40M\\n' | sfdisk -q /dev/vdg
        mkfs.ext2 -q /dev/vdg2; mkdir -p /run/mnt; mount -o ro /dev/vdg2 /run/mnt",
    )
    .ok();
    let neighbour =
        || lab.shell("awk '{ print $7 }' /sys/block/vdg/vdg2/stat; sfdisk -d /dev/vdg").ok();
    let before = neighbour();
    lab.run("claim --yes /dev/vdg1").ok();
    lab.sweep_on(
        "/dev/vdg1",
        &format!("matrix: {{filesystem: [ext2, none], scheduler: bfq}}\n{BRIEF}"),
    );
    assert_eq!(lab.measure().len(), 2);
    assert_eq!(neighbour(), before);
    lab.shell("raidsweep release /dev/vdg1; umount /run/mnt; sfdisk -q --delete /dev/vdg").ok();
}

#[test]
fn a_disk_put_to_use_after_its_claim_is_refused() {
    let lab = Lab::new();
    lab.sweep_on("/dev/vdg", &format!("{SWEEP}\n{BRIEF}"));
    // The second leaves the mark and every signature as they were.
    for write in ["mkfs.jfs -q /dev/vdg", "echo backup | dd of=/dev/vdg bs=4K seek=9999 conv=fsync"]
    {
        lab.shell(&format!("raidsweep claim --erase scratch7 /dev/vdg; {write}")).ok();
        let before = contents(&lab);
        lab.run("run sweep.yaml").exits(3, "is void");
        lab.run("run sweep.yaml").exits(3, "not claimed");
        assert_eq!(contents(&lab), before);
    }
}

#[test]
fn a_disk_put_to_use_between_trials_is_refused() {
    let lab = Lab::new();
    lab.run("claim --yes /dev/vdg").ok();
    let hook = "hooks: {after_trial: 'blkid /dev/vdg || mkfs.ext4 -q -L theirs /dev/vdg'}";
    lab.sweep_on("/dev/vdg", &format!("matrix: {{filesystem: [ext2, jfs]}}\n{hook}\n{BRIEF}"));
    lab.run("run sweep.yaml").exits(3, "is void");
    assert_has(&lab.shell("blkid -p /dev/vdg").ok(), "theirs");
}

#[test]
fn the_disk_under_the_result_folder_is_refused() {
    let lab = Lab::new();
    lab.sweep_on("/dev/vdg", &format!("{SWEEP}\n{BRIEF}"));
    lab.shell("mkfs.ext2 -q /dev/vdg; mkdir -p /run/mnt; mount /dev/vdg /run/mnt").ok();
    lab.run("run sweep.yaml --out /run/mnt/results").exits(3, "holds the result folder");
    lab.shell("umount /run/mnt").ok();
}
