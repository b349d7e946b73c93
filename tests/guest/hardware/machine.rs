//! The guest's disks by name, whatever the kernel calls them at the moment.

use std::{
    collections::BTreeMap,
    fs,
    ops::Deref,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use itertools::Itertools;

use crate::harness::{Desk, wait_until};

const SCSI_AND_SATA: usize = 21;
const NAMESPACES: usize = 7;

/// Where a disk is attached, which outlasts its name.
enum Bay {
    /// Host, channel, target and unit.
    Scsi(String),
    Namespace(String),
}

static BAYS: LazyLock<BTreeMap<String, Bay>> = LazyLock::new(|| {
    let boot = fs::read_to_string("/proc/cmdline").unwrap();
    assert!(boot.contains("raidsweep.guest"), "these tests erase disks; use `make test-guest`");
    fs::create_dir_all(env!("CARGO_TARGET_TMPDIR")).unwrap();
    Desk::new().shell("modprobe -a virtio_scsi ahci sd_mod nvme dm-mod raid456").ok();
    let shown = || entries("/sys/block").into_iter().filter(|disk| is_there(disk)).collect_vec();
    wait_until(|| shown().len() == SCSI_AND_SATA + NAMESPACES);
    let mut bays = shown().iter().map(|disk| bay_of(disk)).collect_vec();
    for (number, (name, _)) in (1..).zip(bays.iter_mut().filter(|(name, _)| name == "dock")) {
        *name = format!("dock{number}");
    }
    bays.into_iter().collect()
});

fn entries(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().into_string().unwrap()).sorted().collect()
}

/// The kernel makes the node first, and the link in /sys/block a moment later.
fn is_there(disk: &str) -> bool {
    ["/dev", "/sys/block"].iter().all(|folder| Path::new(folder).join(disk).exists())
}

fn bay_of(disk: &str) -> (String, Bay) {
    let folder = Path::new("/sys/block").join(disk);
    let read = |file| fs::read(folder.join(file)).unwrap();
    let word = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if disk.starts_with("nvme") {
        return (word(&read("device/serial")) + &word(&read("nsid")), Bay::Namespace(disk.into()));
    }
    let address = entries(folder.join("device/scsi_disk")).remove(0);
    (word(&read("device/vpd_pg80")[4..]), Bay::Scsi(address))
}

/// A desk with no claims yet, and every disk in its bay with its cache on.
pub struct Machine(Desk);

impl Machine {
    pub fn new() -> Self {
        LazyLock::force(&BAYS);
        let machine = Self(Desk::new());
        for (name, _) in BAYS.iter().filter(|(_, bay)| matches!(bay, Bay::Scsi(_))) {
            if machine.kernel_name(name).is_none() {
                machine.plug(name);
            }
            if machine.write_cache(name) != "write back" {
                machine.set_write_cache(name, "write back");
            }
        }
        machine
    }

    /// `None` while it is pulled.
    fn kernel_name(&self, name: &str) -> Option<String> {
        match &BAYS[name] {
            Bay::Scsi(address) => entries(format!("/sys/bus/scsi/devices/{address}/block")).pop(),
            Bay::Namespace(disk) => Some(disk.clone()),
        }
    }

    /// Like /dev/sdc.
    pub fn node(&self, name: &str) -> String {
        format!("/dev/{}", self.kernel_name(name).unwrap())
    }

    /// Its folder under /sys/block.
    pub fn sysfs(&self, name: &str) -> PathBuf {
        Path::new("/sys/block").join(self.kernel_name(name).unwrap())
    }

    pub fn attribute(&self, name: &str, attribute: &str) -> String {
        fs::read_to_string(self.sysfs(name).join(attribute)).unwrap().trim().into()
    }

    /// Makes the disks read as zeros, and returns their nodes.
    pub fn blank(&self, names: &[&str]) -> Vec<String> {
        let nodes = names.iter().map(|name| self.node(name)).collect_vec();
        self.shell(&nodes.iter().map(|node| format!("blkdiscard -f {node}")).join("\n")).ok();
        nodes
    }

    /// Blanks and claims the disks, and returns them as `sweep_on` takes them.
    pub fn claim(&self, names: &[&str]) -> String {
        let nodes = self.blank(names);
        self.run(&format!("claim --yes {}", nodes.join(" "))).ok();
        nodes.join(", ")
    }

    fn address(name: &str) -> &'static str {
        let Bay::Scsi(address) = &BAYS[name] else { panic!("{name} is no SCSI or SATA disk") };
        address
    }

    fn cache_file(name: &str) -> String {
        format!("/sys/class/scsi_disk/{}/cache_type", Self::address(name))
    }

    /// `write back` or `write through`.
    pub fn write_cache(&self, name: &str) -> String {
        fs::read_to_string(Self::cache_file(name)).unwrap().trim().into()
    }

    pub fn set_write_cache(&self, name: &str, mode: &str) {
        fs::write(Self::cache_file(name), mode).unwrap();
    }

    pub fn pull(&self, name: &str) {
        fs::write(self.sysfs(name).join("device/delete"), "1").unwrap();
        wait_until(|| self.kernel_name(name).is_none());
    }

    /// It gets the first name that is free, as a disk does that takes another's place in a dock.
    pub fn plug(&self, name: &str) {
        let (host, target) = Self::address(name).split_once(':').unwrap();
        let scan = format!("/sys/class/scsi_host/host{host}/scan");
        fs::write(scan, target.replace(':', " ")).unwrap();
        wait_until(|| self.kernel_name(name).is_some_and(|disk| is_there(&disk)));
    }

    /// Brings a pulled disk back under another name than the node `former`.
    pub fn plug_renamed(&self, name: &str, former: &str) {
        self.pull("spare");
        self.plug(name);
        if self.node(name) == former {
            self.pull(name);
            self.plug("spare");
            self.plug(name);
        } else {
            self.plug("spare");
        }
        assert_ne!(self.node(name), former);
    }

    /// Runs udev until the test ends, and has it make these disks' links. It slows all else.
    pub fn start_udev(&self, names: &[&str]) {
        let nodes = names.iter().map(|name| self.node(name)).join(" ");
        self.shell(&format!(
            "/lib/systemd/systemd-udevd --daemon >/dev/null 2>&1
            udevadm trigger --action=add --settle {nodes}"
        ))
        .ok();
    }
}

impl Deref for Machine {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.0
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        if Path::new("/run/udev/control").exists() {
            self.shell("udevadm settle; udevadm control --exit; rm -rf /run/udev /dev/disk");
        }
        if !std::thread::panicking() {
            let stacked = |disk: &String| disk.starts_with("md") || disk.starts_with("dm-");
            let is_up = |disk: &String| !entries(format!("/sys/block/{disk}/slaves")).is_empty();
            let left = entries("/sys/block").into_iter().filter(stacked).find(is_up);
            assert_eq!(left, None, "the test left an array or a volume");
        }
    }
}
