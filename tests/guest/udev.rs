//! With udev running, and assembling arrays by itself.

use crate::{
    harness::assert_has,
    lab::{BRIEF, with_udev},
};

#[test]
fn a_sweep_holds_up_under_udev() {
    with_udev(|lab| {
        let disks = "/dev/disk/by-id/virtio-scratch1, /dev/disk/by-id/virtio-scratch2";
        let matrix = "{level: raid1, lvm: [none, linear], filesystem: ext4, scheduler: kyber}";
        lab.sweep_on(
            disks,
            &format!("matrix: {matrix}\n{}", BRIEF.replace("repeats: 1", "repeats: 2")),
        );
        assert_eq!(lab.measure().len(), 4);
        // This would bring back any array whose superblocks were left.
        lab.shell("udevadm trigger --action=add --subsystem-match=block --settle").ok();
        lab.assert_as_before();
    });
}

#[test]
fn build_sh_makes_each_new_stack_as_verify_expects_it() {
    let stacks = [
        (
            "level: raid1, filesystem: zfs, recordsize: 16K, mkfs_options: -O atime=off, scheduler: kyber",
            "zfs set recordsize=64K atime=on data",
            "zfs set atime=off data",
            "zpool destroy data",
        ),
        (
            "level: raid1, groups: 2, encryption: luks, filesystem: ext2, read_ahead: 1M",
            "blockdev --setra 8 /dev/mapper/data_crypt1",
            "it reads 4, not 1024",
            "umount /srv/data; cryptsetup close data_crypt1; udevadm settle; mdadm --stop /dev/md/data /dev/md/data-?",
        ),
        (
            "level: raid5, filesystem: btrfs, raid_by: filesystem",
            "btrfs balance start -dconvert=raid1 /srv/data",
            "btrfs keeps its data as raid1, not as raid5",
            "umount /srv/data; grep -q 'not fit for production' results/sweep/build.sh",
        ),
    ];
    with_udev(|lab| {
        for (matrix, change, finding, undo) in stacks {
            lab.sweep(4, &format!("matrix: {{{matrix}}}\n{BRIEF}"));
            lab.measure();
            lab.shell(
                "cat /sys/block/vda/queue/scheduler >was; results/sweep/build.sh /dev/vd[a-d]",
            )
            .ok();
            assert_has(&lab.run("verify results/sweep /srv/data").ok(), "is built as recommended");
            lab.shell(change).ok();
            assert_has(
                &lab.run("verify results/sweep /srv/data").exits(1, "differs").stdout,
                finding,
            );
            lab.shell(&format!(
                "rm -f /etc/udev/rules.d/99-raidsweep.rules /etc/mdadm/mdadm.conf; udevadm control --reload
                : >/etc/fstab; {undo}; udevadm settle
                for disk in /dev/vd[a-d]; do blkdiscard -f $disk; blockdev --rereadpt $disk; done; udevadm settle
                sed 's/.*\\[\\(.*\\)\\].*/\\1/' was | tee /sys/block/vd[a-d]/queue/scheduler
                raidsweep claim --yes /dev/vd[a-d]"
            ))
            .ok();
        }
    });
}

#[test]
fn build_sh_builds_the_stack_that_was_measured() {
    with_udev(|lab| {
        let matrix = "{level: raid10, layout: f2, chunk: 64K, bitmap: internal, filesystem: ext4, \
                      mount_options: noatime, scheduler: bfq, read_ahead: 2M, member_size: 16M}";
        lab.sweep(2, &format!("matrix: {matrix}\n{BRIEF}"));
        lab.measure();
        let steps =
            lab.json("report results/sweep")["verdicts"][0]["recipe"]["commands"].to_string();
        assert!(!steps.contains("assume-clean") && !steps.contains("--size"), "{steps}");
        let schedulers =
            lab.shell("sed 's/.*\\[\\(.*\\)\\].*/\\1/' /sys/block/vdg/queue/scheduler").ok();
        let built = lab.shell(
            "sh results/sweep/build.sh /dev/vdg /dev/vdh >&2
            umount /srv/data; mount /srv/data
            array=$(basename $(realpath /dev/md/data)); cd /sys/block/$array
            cat md/level md/layout md/chunk_size md/consistency_policy queue/read_ahead_kb
            grep -o '\\[.*\\]' /sys/block/vdh/queue/scheduler
            findmnt -rno FSTYPE,OPTIONS /srv/data",
        );
        assert_eq!(
            built.ok(),
            "raid10\n513\n65536\nbitmap\n2048\n[bfq]\next4 rw,noatime,stripe=32\n"
        );
        lab.shell(&format!(
            "rm /etc/udev/rules.d/99-raidsweep.rules; udevadm control --reload
            : >/etc/fstab; : >/etc/mdadm/mdadm.conf; umount /srv/data; udevadm settle; mdadm --stop /dev/md/data
            echo {} | tee /sys/block/vd[gh]/queue/scheduler",
            schedulers.trim()
        ))
        .ok();
    });
}

#[test]
fn init_waits_for_udev_to_close_a_claimed_disk_and_names_one_that_stays_open() {
    with_udev(|lab| {
        lab.write("probe", "exec </dev/vda; touch /run/probing; sleep 5");
        lab.shell(
            r#"mkdir -p /run/udev/rules.d
            echo "KERNEL==\"vda\", PROGRAM=\"/bin/sh $PWD/probe\"" >/run/udev/rules.d/slow.rules
            udevadm control --reload; udevadm trigger /dev/vda
            until [ -e /run/probing ]; do sleep 0.1; done
            exec 3</dev/vdb; raidsweep init proposed.yaml 3<&-; exit $?"#,
        )
        .exits(0, "in use, and are left out: /dev/disk/by-id/virtio-scratch2 (open in process");
        assert_has(&lab.read("proposed.yaml"), "virtio-scratch1");
    });
}
