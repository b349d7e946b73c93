//! From a verdict to a server: build.sh, a reboot, and verify.

use crate::harness::{Desk, RAIDSWEEP, assert_has, manual};

/// The results and the files of /etc outlive the boot on a disk of their own.
const START: &str = r#"
set -e
PATH=$(dirname "$1"):$PATH
disk() { dirname "$(grep -lx "$1" /sys/block/vd?/serial)" | sed 's|/sys/block|/dev|'; }
blkid "$(disk home)" >/dev/null || mkfs.ext4 -q "$(disk home)"
mkdir -p /run/home
mount "$(disk home)" /run/home
cd /run/home
modprobe -a raid456 dm-mod bfq
udev() {
    /lib/systemd/systemd-udevd --daemon >/dev/null 2>&1
    udevadm trigger --action=add --subsystem-match=block --settle
    udevadm settle
}
attempt() { "$@" 2>&1 && echo "exit 0" || echo "exit $?"; }
"#;

const BUILD: &str = r#"
disks="$(disk one) $(disk two) $(disk three)"
cat >sweep.yaml <<END
devices: {disks: [$(echo $disks | tr ' ' ,)]}
matrix:
  {level: raid5, chunk: 64K, bitmap: internal, stripe_cache_size: 512, lvm: linear, read_ahead: 64K,
   scheduler: bfq, write_cache: off, filesystem: ext4, mount_options: noatime, zone: inner, member_size: 16M}
benchmark: {size: 1M, duration: 10ms, repeats: 1, workloads: [block_write]}
END
raidsweep claim --yes $disks >/dev/null
raidsweep run sweep.yaml --out results >/dev/null
raidsweep release $(disk one)
udev
attempt results/build.sh $(disk one) $(disk two) $(disk home)
echo precious | dd of=$(disk other) bs=1M seek=3 status=none
attempt results/build.sh $(disk one) $(disk two) $(disk other)
attempt results/build.sh $(disk one) $(disk two) $(disk two)
echo "written: $(wipefs $disks)."
results/build.sh $disks >&2
echo "size: $(lsblk -dnbo SIZE /dev/data/data) $(raidsweep report results --format json | grep -m1 '"usable"')"
tar cf etc.tar /etc/fstab /etc/mdadm/mdadm.conf /etc/udev/rules.d 2>/dev/null
umount /srv/data
sync
"#;

const VERIFY: &str = r#"
tar xf etc.tar -C /
udev
vgchange --activate y data >/dev/null
udevadm settle
mkdir -p /srv/data
mount /srv/data
attempt raidsweep verify results /srv/data
echo "bystander: $(grep -c '\[bfq' /sys/block/$(basename $(disk other))/queue/scheduler)"
echo 256 >/sys/block/$(basename $(realpath /dev/md/data))/md/stripe_cache_size
mount -o remount,strictatime,sync /srv/data
attempt raidsweep verify results /srv/data | tee said
mount -o remount,async /srv/data
grep '^    ' said | sh -e
echo "mended: $(attempt raidsweep verify results /srv/data)"
attempt raidsweep verify results /run/home
"#;

#[test]
fn what_build_sh_builds_passes_verify_after_a_reboot_until_a_setting_is_changed() {
    let desk = Desk::new();
    desk.shell("truncate -s 64M home one two three other").ok();
    let boot = |script: &str, disks: [&str; 5]| {
        desk.write("boot", format!("{START}{script}"));
        desk.run(&format!("guest --image {} -- sh boot '{RAIDSWEEP}'", disks.join(" --image ")))
            .ok()
    };
    let said = boot(BUILD, ["home", "one", "two", "three", "other"]);
    for part in [
        "holds ext4. Nothing was written. exit 3",
        "holds data without a signature",
        "is named twice. Nothing was written. exit 3 written: .",
        "size: 130023424 \"usable\": 130023424",
    ] {
        assert_has(&said, part);
    }
    let said = boot(VERIFY, ["three", "other", "two", "home", "one"]);
    for part in [
        "/srv/data is built as recommended: RAID5 of 3 disks, 64K chunk, linear LVM, ext4 with noatime. exit 0 bystander: 0",
        "it reads 256, not 512",
        "the mount option `noatime`",
        "the mount option `sync`: it was not measured",
        "differs in 3 ways from the recommended RAID5 of 3 disks, 64K chunk, linear LVM, ext4 with noatime exit 1",
        "mended: /srv/data is built as recommended",
        "the number of md arrays: the stack has 0, not 1",
    ] {
        assert_has(&said, part);
    }
}

#[test]
fn the_guide_leads_from_a_live_load_to_a_verified_array_and_its_recipes_run() {
    let guide = std::fs::read_to_string(crate::project("docs/guide.md")).unwrap();
    let mut blocks = manual::blocks(&guide, "sh");
    // The lab's recipe needs the disks before they are built on.
    let place = |word| blocks.iter().position(|block| block.contains(word)).unwrap();
    let (building, lab) = (place("build.sh"), place("--shard"));
    blocks[building..=lab].rotate_right(1);
    let mut steps = blocks.concat();
    let shorten = "sed -i -E 's/^( *level:).*/\\1 raid6/; s/^( *chunk:).*/\\1 [64K, 256K]/
        s/^( *filesystem:).*/\\1 ext4/; s/^( *duration:).*/\\1 100ms/; s/repeats: auto/repeats: 1/' sweep.yaml";
    for (written, here) in [
        ("sudo ", ""),
        ("/dev/disk/by-id/ata-[A-H]", "/dev/vd[b-e]"),
        (" /dev/disk/by-id/nvme-[AB]", ""),
        // Passes this short are too noisy to pass it.
        ("--fail-if-slower 10%", "--fail-if-slower 10% || [ $? = 1 ]"),
        ("claim", "claim --yes"),
        ("1h", "4s"),
        ("raidsweep plan", &format!("{shorten}\nraidsweep plan")),
    ] {
        assert_has(&steps, written);
        steps = steps.replace(written, here);
    }
    let server = r#"set -e; PATH=$(dirname "$1"):$PATH
        mkfs.ext2 -q /dev/vda; mkdir -p /srv/old; mount /dev/vda /srv/old
        /lib/systemd/systemd-udevd --daemon 2>/dev/null
        for chunk in 64 512; do mkdir -p old/chunk$chunk
            fio --name=db --size=1m --rw=randread >old/chunk$chunk/fio.txt; done
        timeout 15 sh -c 'while dd if=/dev/zero of=/srv/old/log bs=8K count=200 oflag=direct; do :; done' 2>/dev/null &"#;
    let desk = Desk::new();
    desk.write("steps", format!("{server}\n{steps}"));
    let check = manual::blocks(&guide, "yaml").concat();
    desk.write("check.yaml", check.replace("2G", "2M").replace("10s", "50ms"));
    let said = desk.run(&format!("guest --disks 5 --size 32M -- sh steps '{RAIDSWEEP}'")).ok();
    for part in ["the recorded peak", "/srv/data is built as recommended", "512K chunk"] {
        assert_has(&said, part);
    }
}
