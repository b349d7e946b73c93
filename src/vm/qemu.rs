//! A running QEMU. Its files have no names, so nothing is left of them however we end.

use std::{
    fs::{self, File},
    os::fd::AsRawFd,
    path::{Path, PathBuf},
};

use anyhow::{Context, Error, Result, anyhow, ensure};
use itertools::Itertools;

use super::{Kernel, hdd, initramfs};
use crate::{
    host::{ChildChannel, Program, machine},
    model::{Role, Size, spelling},
    sweep::{Pace, VirtualDisks},
};

const QEMU: &str = "qemu-system-x86_64";
/// Under emulation, a program at a random address is translated anew each time that it starts, and
/// a fifth level of page tables slows every miss of the TLB.
const QUICK: &str = "mitigations=off norandmaps no5lvl";
const CONSOLE_LINES: usize = 15;

pub struct Disks {
    pub shape: VirtualDisks,
    /// Images that outlive the guest, each with its file's name for a serial number. They take
    /// the place of the blank disks.
    pub images: Vec<PathBuf>,
    /// Words for QEMU's command line that add disks of other kinds.
    pub others: Vec<String>,
}

pub struct Qemu {
    pub line: ChildChannel,
    console: File,
    complaints: File,
    _files: Vec<File>,
}

fn path_of(file: &File) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}

impl Disks {
    pub fn serial(number: u64) -> String {
        format!("scratch{number}")
    }

    fn open(&self) -> Result<Vec<(String, File, Pace)>> {
        let kept = |path: &PathBuf| {
            let file = File::options().read(true).write(true).open(path)?;
            ensure!(file.metadata()?.is_file(), "{} is not a plain file", path.display());
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            Ok((spelling::identifier(&name).map_err(Error::msg)?, file, self.shape.pace))
        };
        let blank = |(number, (_, size, pace)): (u64, (Role, Size, Pace))| {
            // /tmp is often in RAM.
            let folder = std::env::var_os("TMPDIR").unwrap_or("/var/tmp".into());
            let file = tempfile::tempfile_in(folder).context("cannot create a virtual disk")?;
            file.set_len(size.0)?;
            Ok((Self::serial(number), file, pace))
        };
        if self.images.is_empty() {
            (1..).zip(self.shape.each()).map(blank).collect()
        } else {
            self.images.iter().map(kept).collect()
        }
    }
}

/// QEMU's options for one disk, and the file that they name.
struct Backend {
    drive: String,
    device: &'static str,
    file: File,
}

impl Backend {
    fn new(pace: Pace, image: File) -> Result<Self> {
        match pace {
            Pace::Throttled { iops, bandwidth } => {
                let iops = iops.map(|iops| format!("throttling.iops-total={iops}"));
                let bandwidth = bandwidth.map(|rate| format!("throttling.bps-total={}", rate.0));
                let plain = format!("file={},cache=unsafe,discard=unmap", path_of(&image));
                let drive = [plain].into_iter().chain(iops).chain(bandwidth).join(",");
                Ok(Self { drive, device: "", file: image })
            }
            Pace::HardDisk(disk) => {
                let socket = hdd::spin_up(disk, image)?;
                let drive = format!("file=nbd+unix://?socket={}", path_of(&socket));
                Ok(Self { drive, device: ",discard=off,write-zeroes=off", file: socket })
            }
        }
    }
}

impl Qemu {
    pub fn cores() -> usize {
        machine::cores().min(4)
    }

    pub fn accelerator() -> &'static str {
        if machine::has_kvm() { "kvm" } else { "tcg" }
    }

    /// Boots a guest that runs the shell script `command`, whose descriptor 3 is our `line`.
    pub fn boot(kernel: &Kernel, disks: &Disks, command: &str) -> Result<Self> {
        ensure!(cfg!(target_arch = "x86_64"), "`vm` devices need an x86-64 machine");
        Program::find(QEMU)
            .context("`vm` devices need QEMU: install the package qemu-system-x86")?;
        let initramfs = initramfs::build(kernel, command)?;
        let (console, complaints) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut args = ["-nodefaults", "-no-user-config", "-no-reboot"].map(String::from).to_vec();
        let mut option = |name: &str, value: &str| args.extend([name.into(), value.into()]);
        // An emulated `rep movsb` copies a byte at a time, so the guest is better off without it.
        option("-cpu", if machine::has_kvm() { "max" } else { "max,-erms" });
        option("-smp", &Self::cores().to_string());
        option("-m", &format!("{}M", disks.shape.memory.0 >> 20));
        option("-display", "none");
        option("-nic", "none");
        option("-kernel", &kernel.image.to_string_lossy());
        option("-initrd", &path_of(&initramfs));
        option(
            "-append",
            &format!("console=ttyS0 loglevel=4 panic=-1 maxcpus=1 {QUICK} {}", machine::GUEST_MARK),
        );
        option("-serial", &format!("file:{}", path_of(&console)));
        option("-chardev", "stdio,id=line,signal=off");
        option("-device", "virtio-serial-pci");
        option("-device", "virtserialport,chardev=line,nr=1");
        let system =
            kernel.system().map(|root| ("system", root.to_string_lossy().replace(',', ",,")));
        for (tag, path) in [("host", "/".into())].into_iter().chain(system) {
            let manner = "security_model=none,readonly=on,multidevs=remap";
            option("-virtfs", &format!("local,path={path},mount_tag={tag},{manner}"));
        }
        let mut files = vec![initramfs];
        for (index, (serial, image, pace)) in disks.open()?.into_iter().enumerate() {
            let Backend { drive, device, file } = Backend::new(pace, image)?;
            option("-drive", &format!("if=none,id=disk{index},format=raw,{drive}"));
            option("-device", &format!("virtio-blk-pci,drive=disk{index},serial={serial}{device}"));
            files.push(file);
        }
        args.extend(disks.others.iter().cloned());
        // QEMU takes the first that works, so one among the caller's words comes before ours.
        args.extend(["-accel", Self::accelerator()].map(String::from));
        let line =
            ChildChannel::start(&Program::new(QEMU, args), Some(Path::new(&path_of(&complaints))))?;
        Ok(Self { line, console, complaints, _files: files })
    }

    /// An error that ends with the last of what QEMU and the guest's console said.
    pub fn failure(&self, what: &str) -> Error {
        let read = |file| {
            String::from_utf8_lossy(&fs::read(path_of(file)).unwrap_or_default()).into_owned()
        };
        let said = read(&self.console) + &read(&self.complaints);
        // A panic ends in a dump of the stack and registers, which would crowd out its cause.
        let (before, panic) = said.split_once("Kernel panic").unwrap_or((&said, ""));
        let panic = panic.lines().next().map(|cause| format!("Kernel panic{cause}"));
        let lines =
            before.lines().map(str::to_owned).chain(panic).map(|line| spelling::printable(&line));
        let tail = lines.filter(|line| !line.trim().is_empty()).tail(CONSOLE_LINES).join("\n  ");
        anyhow!(
            "{what}. The end of its console:\n  {}",
            if tail.is_empty() { "(nothing)" } else { &tail }
        )
    }
}
