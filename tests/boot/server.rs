//! A Debian 13 server in QEMU, which boots from its own disk with its own initramfs.

use std::path::Path;

use crate::harness::{Desk, RAIDSWEEP, debian_13_folder};

/// Emulation is slow, and a missing disk is waited for.
const LONGEST_BOOT: &str = "40m";
/// The desk is at /desk, and the script starts once the boot has ended and a login is offered.
const START: &str = r#"
PATH=/program:/usr/sbin:/usr/bin
if [ "${1:-}" != started ]; then exec systemd-run --no-block sh /desk/script started; fi
exec >/desk/said 2>&1
trap 'echo "the script ended with $?"; systemctl poweroff' EXIT
systemctl is-system-running --wait >/dev/null
until grep -qa 'guest login:' /desk/console; do sleep 1; done
set -e
cd /root
disks() { for serial; do echo /dev/disk/by-id/virtio-$serial; done; }
attempt() { "$@" 2>&1 && echo "exit 0" || echo "exit $?"; }
"#;

pub struct Server {
    desk: Desk,
}

impl Server {
    /// With blank disks, each given by its serial number and size.
    pub fn new(disks: &[(&str, &str)]) -> Self {
        let desk = Desk::new();
        desk.shell(&format!("cp --sparse=always '{}/root.img' .", debian_13_folder().display()))
            .ok();
        for (serial, size) in disks {
            desk.shell(&format!("truncate -s {size} {serial}")).ok();
        }
        Self { desk }
    }

    /// Boots with these disks in this order, runs a script as root, and returns what that said.
    pub fn boot(&self, disks: &[&str], script: &str) -> String {
        let desk = &self.desk;
        desk.write("script", format!("{START}{script}"));
        desk.write("said", "");
        // This does a boot loader's work, so that the initramfs is the one that the guest last made.
        desk.shell("for file in vmlinuz initrd.img; do debugfs -R \"dump /boot/$(
            debugfs -R 'ls -p /boot' root.img | cut -d/ -f6 | grep -x \"$file-.*amd64\") $file\" root.img; done")
            .ok();
        let shares =
            [("desk", desk.path("")), ("program", Path::new(RAIDSWEEP).with_file_name(""))];
        let kernel = "root=LABEL=root console=ttyS0 panic=-1 mitigations=off norandmaps no5lvl \
            systemd.mount-extra=desk:/desk:9p:trans=virtio \
            systemd.mount-extra=program:/program:9p:trans=virtio,ro,cache=loose,msize=512000 \
            systemd.run=\"/bin/sh /desk/script\" systemd.run_success_action=none \
            systemd.unit=multi-user.target systemd.wants=kernel-command-line.service";
        let fixed = "qemu-system-x86_64 -nodefaults -no-reboot -display none -nic none -accel tcg \
            -cpu max,-erms -smp 1 -m 1536 -serial file:console -kernel vmlinuz -initrd initrd.img";
        let mut words = vec![LONGEST_BOOT.to_owned()];
        words.extend(fixed.split(' ').chain(["-append", kernel]).map(str::to_owned));
        for (tag, path) in shares {
            let share =
                format!("local,path={},mount_tag={tag},security_model=none", path.display());
            words.extend(["-virtfs".into(), share]);
        }
        for (place, disk) in ["root.img"].iter().chain(disks).enumerate() {
            let drive = format!("if=none,id=d{place},format=raw,cache=unsafe,file={disk}");
            let device = format!("virtio-blk-pci,drive=d{place},serial={disk}");
            words.extend(["-drive".into(), drive, "-device".into(), device]);
        }
        let qemu = desk.program("timeout", &words).run().unwrap();
        let (said, console) =
            (desk.read("said"), std::fs::read(desk.path("console")).unwrap_or_default());
        let [console, complaints] =
            [&console, &qemu.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(said.ends_with("the script ended with 0\n"), "{console}\n{complaints}\n{said}");
        assert!(!console.contains("ordering cycle"), "{console}");
        said
    }
}
