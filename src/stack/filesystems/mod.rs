//! The filesystems. Each is one file that declares what it supports, and one line in `driver`.

pub(super) mod btrfs;
mod ext;
mod f2fs;
mod getopt;
mod jfs;
mod limits;
mod reiserfs;
mod xfs;
pub mod zfs;

use std::path::Path;

use getopt::{Grammar, Setting};
use limits::Limits;
pub use limits::limit_exceeded;

use super::{Spec, layer::Base, shell_word};
use crate::model::{Arg, Check, Filesystem, Phase, Size, Step, Stride, Token};

pub fn driver(filesystem: Filesystem) -> Option<&'static Driver> {
    Some(match filesystem {
        Filesystem::Ext2 => &ext::EXT2,
        Filesystem::Ext3 => &ext::EXT3,
        Filesystem::Ext4 => &ext::EXT4,
        Filesystem::Xfs => &xfs::XFS,
        Filesystem::Reiserfs => &reiserfs::REISERFS,
        Filesystem::Jfs => &jfs::JFS,
        Filesystem::Btrfs => &btrfs::BTRFS,
        Filesystem::F2fs => &f2fs::F2FS,
        Filesystem::Zfs => &zfs::ZFS,
        Filesystem::None => return None,
    })
}

/// A stripe's unit and width; zero for none.
pub type Stripe = (Size, Size);
type StripeReader = fn(superblock: &[u8]) -> Option<Stripe>;

pub struct Driver {
    pub program: &'static str,
    pub package: &'static str,
    /// The smallest device that mkfs takes.
    pub smallest: Size,
    /// The same once it is told of a stripe, if that is more.
    pub smallest_striped: Option<Size>,
    /// What the journal and other metadata take of a small device.
    pub reserved: Size,
    /// Reads the start of the device. `None` where the filesystem knows of no stripes.
    pub read_stripe: Option<StripeReader>,
    /// Mount options that it takes and ignores.
    pub ignored_options: &'static [&'static str],
    limits: Limits,
    grammar: Grammar,
    mkfs: fn(Request) -> Result<Mkfs, String>,
    /// Mount options that the kernel lists just as they were given. `key=` stands for any value.
    shown_options: &'static [&'static str],
    /// Mount options that now fail the mount, and the kernel that dropped them.
    removed_options: &'static [(&'static str, &'static str)],
    /// A mount option that keeps background work out of the test.
    pub(super) quiet_option: Option<&'static str>,
}

struct Request<'a> {
    spec: &'a Spec,
    token: Token,
    device: Arg,
    /// The stride asked for, the chunk size, and the chunks in a stripe.
    stride: Option<(Stride, Size, u64)>,
    settings: Vec<Setting>,
    /// How much of the device to use, if not all.
    limit: Option<Size>,
}

struct Mkfs {
    args: Vec<Arg>,
    /// What the superblock must then say.
    stripe: Option<Stripe>,
}

/// The mount options that stop a filesystem from flushing the drives' caches.
pub const NO_BARRIERS: [&str; 4] =
    ["nobarrier", "barrier=0", "barrier=none", "fsync_mode=nobarrier"];

/// Those that every filesystem shows.
const SHOWN_BY_ALL: [&str; 9] = [
    "noatime",
    "nodiratime",
    "relatime",
    "lazytime",
    "sync",
    "dirsync",
    "nodev",
    "nosuid",
    "noexec",
];

impl Request<'_> {
    fn users_args(&self) -> impl Iterator<Item = Arg> {
        self.settings.iter().flat_map(|setting| &setting.words).map(Arg::from)
    }

    /// The comma-separated values that the user gave to a flag.
    fn values(&self, flag: &str) -> impl Iterator<Item = &str> + Clone {
        let given = self.settings.iter().filter(move |setting| setting.flag == flag);
        given.flat_map(|setting| setting.value.split(','))
    }

    /// `None` where mkfs is left to decide.
    fn stripe(&self, block: Size, set_by_user: bool) -> Result<Option<Stripe>, String> {
        let Some((stride, chunk, width)) = self.stride else { return Ok(None) };
        let unit = match stride {
            Stride::Default => return Ok(None),
            Stride::Aligned => chunk,
            Stride::None => Size(0),
            Stride::Blocks(blocks) => Size(blocks * block.0),
        };
        if set_by_user {
            return Err(
                "mkfs_options set the stripe, and so does `stride`; add `stride: default`".into()
            );
        }
        Ok(Some((unit, Size(unit.0 * width))))
    }

    fn test_only_uuid(&self, flag: &str) -> [Arg; 2] {
        [Arg::test_only(flag), Arg::test_only(self.token.0.to_string())]
    }

    /// The device, and after it the size in `unit`s, as most mkfs programs take them.
    fn device_and_size(&self, unit: Size) -> impl Iterator<Item = Arg> {
        let count = self.limit.map(|limit| Arg::test_only((limit.0 / unit.0).to_string()));
        std::iter::once(self.device.clone()).chain(count)
    }

    fn block_size(&self, prefix: &str) -> Result<Option<Size>, String> {
        let Some(text) = self.values("-b").filter_map(|value| value.strip_prefix(prefix)).last()
        else {
            return Ok(None);
        };
        let size = text.parse().map(Size).or_else(|_| text.parse::<Size>()).ok();
        let size = size.filter(|size| size.0.is_power_of_two() && *size <= Size::kib(64));
        size.map(Some).ok_or_else(|| format!("`{text}` is no block size"))
    }
}

/// Refuses mkfs options that would defeat a safety check or name a second device.
pub fn check_options(filesystem: Filesystem, options: &str) -> Result<(), String> {
    let Some(driver) = driver(filesystem) else { return Ok(()) };
    let settings = driver.grammar.read(options)?;
    if filesystem == Filesystem::Zfs { zfs::check(&settings) } else { Ok(()) }
}

/// The user's, and those that other axes come to.
pub fn mount_options(spec: &Spec) -> Result<String, String> {
    match spec.filesystem {
        Filesystem::Btrfs => btrfs::mount_options(spec),
        _ => Ok(spec.mount_options.clone()),
    }
}

pub(super) fn removed_option(spec: &Spec) -> Option<String> {
    let removed = driver(spec.filesystem)?.removed_options;
    let mut keys = spec.mount_options.split(',').filter_map(|option| option.split('=').next());
    let (option, version) = keys.find_map(|key| removed.iter().find(|(name, _)| *name == key))?;
    Some(format!("{} lost the mount option `{option}` in Linux {version}", spec.filesystem))
}

/// The command that switches on an option of a mounted filesystem, where that can be done.
pub fn remount(option: &str, point: &Path) -> Option<String> {
    let is_fixed =
        ["data=", "journal_", "logbufs=", "dirsync", "noalign", "wsync", "largeio", "swalloc"];
    let point = point.to_string_lossy();
    (!is_fixed.iter().any(|fixed| option.starts_with(fixed)))
        .then(|| format!("mount -o remount,{} {}", shell_word(option), shell_word(&point)))
}

/// Whether it ignores its device's read-ahead, and has a setting of its own.
pub(super) fn reads_ahead_itself(filesystem: Filesystem) -> bool {
    filesystem == Filesystem::Btrfs
}

impl Driver {
    /// Whether the kernel lists this mount option just as it was given.
    pub fn shows(&self, option: &str) -> bool {
        let matches =
            |known: &&str| *known == option || known.ends_with('=') && option.starts_with(known);
        SHOWN_BY_ALL.iter().chain(self.shown_options).any(matches)
    }

    fn mkfs(&self, base: &Base, token: Token) -> Result<Mkfs, String> {
        let (spec, target) = (base.spec, base.target);
        let stride = spec.stride.zip(base.geometry.stripe);
        (self.mkfs)(Request {
            spec,
            token,
            device: Arg::Device(target),
            stride: stride.map(|(stride, stripe)| (stride, stripe.chunk, stripe.width)),
            settings: self.grammar.read(&spec.mkfs_options)?,
            limit: base.limit(),
        })
    }

    pub(super) fn arguments(&self, base: &Base, token: Token) -> Result<Vec<Arg>, String> {
        self.mkfs(base, token).map(|mkfs| mkfs.args)
    }

    pub(super) fn make(&self, base: &Base, token: Token) -> Result<Step, String> {
        let (spec, target) = (base.spec, base.target);
        let Mkfs { args, stripe } = self.mkfs(base, token)?;
        let mut mkfs = Step::run(Phase::Mkfs, self.program, args);
        let check = Check::Stripe { target, filesystem: spec.filesystem, expected: stripe };
        mkfs.checks.extend(self.read_stripe.map(|_| check));
        Ok(mkfs)
    }
}
