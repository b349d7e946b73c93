//! build.sh as an installer: what it refuses, what it leaves alone, and what it undoes.

use std::ops::Deref;

use crate::{
    harness::{Ran, assert_has},
    lab::{BRIEF, Lab},
};

const DISKS: &str = "/dev/vda /dev/vdb";
/// All that a refusal or an undo must leave as it was.
const MACHINE: &str =
    "grep -r '' /etc/fstab* /etc/crypttab* /etc/mdadm /etc/udev/rules.d 2>/dev/null || true
    ls -d /srv/* /dev/md/* /dev/mapper/* /etc/cryptsetup-keys.d 2>/dev/null || true
    grep ^md /proc/mdstat; cat /sys/block/vda/queue/scheduler";
const WRITTEN: &str = "awk '{ print $7 }' /sys/block/vd[ab]/stat";

/// With a result folder of imported figures, whose decision is a given stack.
struct Site(Lab);

impl Site {
    fn new(axes: &str, values: &str) -> Self {
        let lab = Lab::new();
        lab.write(
            "table.csv",
            format!("trial,workload,ops_per_s,members,{axes}\n1,w,9,2,{values}\n"),
        );
        lab.shell(": >/etc/fstab; raidsweep import table.csv --out results").ok();
        Self(lab)
    }

    fn build(&self, arguments: &str) -> Ran {
        self.shell(&format!("PATH=$PWD/results/bin:$PATH sh results/build.sh {arguments}"))
    }

    #[track_caller]
    fn assert_refuses(&self, disks: &str, complaint: &str) {
        let state = || self.shell(&format!("{MACHINE}; {WRITTEN}")).ok();
        let before = state();
        self.build(disks).exits(3, complaint);
        assert_eq!(state(), before);
    }

    fn take_down(&self) {
        self.shell(&format!(
            "umount /srv/data; DM_DISABLE_UDEV=1 vgremove -f data || true; cryptsetup close data_crypt1 || true
            mdadm --stop /dev/md/data; rm -f /dev/md/data; for disk in {DISKS}; do blkdiscard -f $disk; done"
        ))
        .ok();
    }
}

impl Deref for Site {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.0
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.shell("for disk in /dev/vd[ab]; do blkdiscard -f $disk; done");
        self.shell("rm -rf /dev/md126 /dev/data /etc/fstab* /etc/crypttab* /etc/mdadm/* /etc/udev/rules.d/* /etc/cryptsetup-keys.d /srv/data");
    }
}

#[test]
fn nothing_is_written_where_a_name_is_taken_or_the_mount_would_hide_something() {
    let site = Site::new("level,encryption,lvm,filesystem", "raid1,luks,linear,ext4");
    let generator = "/lib/systemd/system-generators/systemd-cryptsetup-generator";
    let stopped = "mdadm -q --create /dev/md/data -R -e1.2 -l1 -n2 --assume-clean /dev/vd[gh]
        mdadm --stop /dev/md/data; rm -f /dev/md/data /dev/md126";
    for (setup, complaint, undo) in [
        ("mkdir -p /srv/data; touch /srv/data/.thesis", "would hide the files", "rm -r /srv/data"),
        ("ln -s /run/bystander /srv/data", "leads through a link", "rm /srv/data"),
        (
            "mkdir /srv/data; mount -t tmpfs x /srv/data",
            "is mounted on",
            "umount /srv/data; rmdir /srv/data",
        ),
        (
            "echo 'LABEL=a /srv//data/ ext4 noauto' >/etc/fstab",
            "has the mount point",
            ": >/etc/fstab",
        ),
        ("echo 'LABEL=a /srv/data/mail ext4' >/etc/fstab", "has the mount point", ": >/etc/fstab"),
        (stopped, "belongs to an array named data", "wipefs -a /dev/vd[gh]"),
        (
            "printf 'ARRAY /dev/md9\\n  name=old:data' >/etc/mdadm/mdadm.conf",
            "has an array named data",
            "rm /etc/mdadm/mdadm.conf",
        ),
        (
            "echo 'ARRAY /dev/md/data UUID=1' >/etc/mdadm.conf",
            "/etc/mdadm.conf has an array named data",
            "rm /etc/mdadm.conf",
        ),
        (
            "vgcreate data /dev/vdg",
            "the volume group data exists",
            "vgremove data; wipefs -a /dev/vdg",
        ),
        ("echo 'data_crypt1 UUID=1 none' >/etc/crypttab", "has data_crypt1", "rm /etc/crypttab"),
        (
            "mkdir /etc/cryptsetup-keys.d; echo a >/etc/cryptsetup-keys.d/data.key",
            "the key file",
            "rm -r /etc/cryptsetup-keys.d",
        ),
        (
            &format!("mv {generator} /run"),
            "install the package systemd-cryptsetup",
            &format!("mv /run/systemd-cryptsetup-generator {generator}"),
        ),
    ] {
        site.shell(setup).ok();
        site.assert_refuses(DISKS, complaint);
        site.shell(undo).ok();
    }
}

#[test]
fn only_disks_that_are_blank_or_still_scratch_pass_and_each_only_once() {
    let site = Site::new("level,filesystem", "raid1,ext4");
    site.shell("mknod results/twin b $(tr : ' ' </sys/block/vda/dev); ln -s /dev/vda results/link")
        .ok();
    site.assert_refuses("/dev/vda results/twin", "named twice");
    site.assert_refuses("results/link /dev/vda", "named twice");
    site.assert_refuses("/dev/vda /dev/vdi", "something is built on it");
    site.assert_refuses("/dev/vda /dev/vdg 3</dev/vdg", "has /dev/vdg open");

    // What the trials leave behind is no reason to refuse, also where a reboot has reset the counts.
    site.sweep(
        2,
        &format!("matrix: {{level: raid1, filesystem: ext4, member_size: 16M}}\n{BRIEF}"),
    );
    let (reboot, write) = (
        "sed -i 's/boot_id\": \"./boot_id\": \"x/' state/claims/*",
        "echo precious | dd of=/dev/vdb bs=1K seek=41001 conv=fsync status=none",
    );
    site.shell(&format!(
        "raidsweep run sweep.yaml --out results/sweep; cp -r state/claims results; {reboot}"
    ))
    .ok();
    let before = site.shell(WRITTEN).ok();
    assert_has(&site.build(&format!("--dry-run {DISKS}")).ok(), "mdadm --create /dev/md/data");
    assert_eq!(site.shell(WRITTEN).ok(), before);
    site.shell(write).ok();
    site.assert_refuses(DISKS, "the claim on /dev/vdb is void: its contents have changed");
    site.shell("cp results/claims/* state/claims").ok();
    site.assert_refuses(DISKS, "the claim on /dev/vdb is void: the kernel has counted writes");
    site.shell("rm state/claims/*").ok();
    site.assert_refuses(DISKS, "this machine has no claim on it");
    site.shell("for disk in /dev/vd[a-f]; do blkdiscard -f $disk; done").ok();
}

#[test]
fn it_asks_on_a_terminal_keeps_others_lines_and_replaces_its_own() {
    let site = Site::new("level,filesystem", "raid5,ext4");
    let (home, array) = ("UUID=1111 /home ext4 defaults 0 2", "ARRAY /dev/md/home UUID=1:2:3:4");
    site.shell(&format!("printf '{home}' >/etc/fstab; printf '{array}' >/etc/mdadm/mdadm.conf; echo 1 >/proc/sys/dev/raid/speed_limit_max")).ok();
    let typing = |answer| {
        site.shell(&format!("echo {answer} | script -qec 'sh results/build.sh {DISKS}' /dev/null"))
    };
    assert_has(&typing("y").exits(3, "").stdout, "the answer was not yes");
    let said = typing("yes").ok();
    for part in ["It erases these disks", "First sync: about", "Scrubs: OFF", "raidsweep verify"] {
        assert_has(&said, part);
    }
    assert_has(&site.run("verify results").ok(), "% of its first sync");
    assert_eq!(site.shell("cat /etc/fstab.before-raidsweep-*").ok(), home);
    site.shell("echo 200000 >/proc/sys/dev/raid/speed_limit_max").ok();

    // While the stack exists its entries stay, even if it is stopped.
    site.shell("umount /srv/data; mdadm --stop /dev/md/data; rm /dev/md/data").ok();
    site.assert_refuses("/dev/vdg /dev/vdh", "an earlier stack named data is still on /dev/vd");
    site.shell(&format!("for disk in {DISKS}; do blkdiscard -f $disk; done")).ok();
    site.build(DISKS).ok();
    for (file, others, own) in
        [("/etc/fstab", home, "/srv/data"), ("/etc/mdadm/mdadm.conf", array, "/dev/md/data")]
    {
        let text = site.read(file);
        let lines: Vec<_> = text.lines().collect();
        assert!(
            lines.len() == 3
                && lines[0] == others
                && lines[2].contains(own)
                && !text.contains("spares"),
            "{text}"
        );
    }

    site.shell("mdadm --wait /dev/md/data || true; mdadm /dev/md/data --fail /dev/vdb; sed -i s/nofail/nobarrier/ /etc/fstab").ok();
    let said = site.run("verify results").exits(1, "differs in 3 ways").stdout;
    for part in ["md has marked it faulty", "lacks `nofail`", "has `nobarrier`"] {
        assert_has(&said, part);
    }
    site.take_down();
    site.assert_refuses(DISKS, "has the mount point /srv/data already");
}

#[test]
fn after_a_failure_or_ctrl_c_all_is_undone_and_a_second_run_succeeds() {
    let site =
        Site::new("level,encryption,lvm,scheduler,filesystem", "raid1,luks,linear,kyber,ext4");
    let scheduler =
        site.shell("sed 's/.*\\[\\(.*\\)\\].*/\\1/' /sys/block/vda/queue/scheduler").ok();
    site.shell("echo '# mine' >/etc/fstab; modprobe dm-crypt").ok();
    let before = site.shell(MACHINE).ok();
    for (program, fault, status) in [("mkfs.ext4", "kill -INT $PPID", 130), ("mount", "exit 32", 1)]
    {
        site.write(&format!("results/bin/{program}"), format!("#!/bin/sh\n{fault}\n"));
        site.shell("chmod +x results/bin/*").ok();
        site.build(DISKS).exits(status, "all is undone");
        assert_eq!(site.shell(MACHINE).ok(), before);
        site.shell("rm results/bin/*").ok();
    }
    site.build(DISKS).ok();
    site.run("verify results").ok();
    site.take_down();
    site.shell(&format!("echo {} | tee /sys/block/vd[ab]/queue/scheduler", scheduler.trim())).ok();
}
