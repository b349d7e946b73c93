//! What a filesystem declares about itself, and what its mkfs is asked for.

use super::{Grammar, Limits, MkfsOption};
use crate::{
    model::{Filesystem, Level, Size, Stride, Token},
    stack::{Arg, Needs, Port, Step, Tool},
};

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
    pub limits: Limits,
    pub grammar: Grammar,
    pub mkfs: fn(Request) -> Result<Mkfs, String>,
    /// Mount options that the kernel lists just as they were given. `key=` stands for any value.
    pub shown_options: &'static [&'static str],
    /// Mount options that now fail the mount, and the kernel that dropped them.
    pub removed_options: &'static [(&'static str, &'static str)],
    /// A mount option that keeps background work out of the test.
    pub quiet_option: Option<&'static str>,
    pub external_journal: Option<ExternalJournal>,
}

/// How a filesystem keeps its journal on another device.
pub struct ExternalJournal {
    /// The step that must come before mkfs, if any, and the further arguments for mkfs.
    pub make: fn(Port, Token) -> (Option<Step>, Vec<Arg>),
    /// The mount option that names the device, with its `=`.
    pub mount_option: &'static str,
}

pub struct Request {
    /// The level, where the filesystem itself provides it.
    pub own_raid: Option<Level>,
    pub token: Token,
    pub device: Arg,
    /// The stride asked for, the chunk size, and the chunks in a stripe.
    pub stride: Option<(Stride, Size, u64)>,
    pub settings: Vec<MkfsOption>,
    /// How much of the device to use, if not all.
    pub limit: Option<Size>,
}

pub struct Mkfs {
    pub args: Vec<Arg>,
    /// What the superblock must then say.
    pub stripe: Option<Stripe>,
}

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

impl Request {
    pub fn users_args(&self) -> impl Iterator<Item = Arg> {
        self.settings.iter().flat_map(|setting| &setting.words).map(Arg::from)
    }

    /// The comma-separated values that the user gave to a flag.
    pub fn values(&self, flag: &str) -> impl Iterator<Item = &str> + Clone {
        let given = self.settings.iter().filter(move |setting| setting.flag == flag);
        given.flat_map(|setting| setting.value.split(','))
    }

    /// `None` where mkfs is left to decide.
    pub fn stripe(&self, block: Size, set_by_user: bool) -> Result<Option<Stripe>, String> {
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

    pub fn test_only_uuid(&self, flag: &str) -> [Arg; 2] {
        [Arg::test_only(flag), Arg::test_only(self.token.0.to_string())]
    }

    /// The device, and after it the size in `unit`s, as most mkfs programs take them.
    pub fn device_and_size(&self, unit: Size) -> impl Iterator<Item = Arg> {
        let count = self.limit.map(|limit| Arg::test_only((limit.0 / unit.0).to_string()));
        std::iter::once(self.device.clone()).chain(count)
    }

    pub fn block_size(&self, prefix: &str) -> Result<Option<Size>, String> {
        let Some(text) = self.values("-b").filter_map(|value| value.strip_prefix(prefix)).last()
        else {
            return Ok(None);
        };
        let size = text.parse().map(Size).or_else(|_| text.parse::<Size>()).ok();
        let size = size.filter(|size| size.0.is_power_of_two() && *size <= Size::kib(64));
        size.map(Some).ok_or_else(|| format!("`{text}` is no block size"))
    }
}

impl Driver {
    /// What a filesystem has where it declares nothing else.
    pub const PLAIN: Self = Self {
        program: "mkfs",
        package: "util-linux",
        smallest: Size(0),
        smallest_striped: None,
        reserved: Size(0),
        read_stripe: None,
        ignored_options: &[],
        limits: Limits::NONE,
        grammar: Grammar { switches: "", long_switches: &[], forbidden: &[] },
        mkfs: |request| Ok(Mkfs { args: request.users_args().collect(), stripe: None }),
        shown_options: &[],
        removed_options: &[],
        quiet_option: None,
        external_journal: None,
    };

    pub fn needs(&self, filesystem: Filesystem) -> Needs {
        let (program, package) = (self.program, self.package);
        Needs::of(filesystem, &[Tool { program, package, used_by: &[] }])
    }

    /// Whether the kernel lists this mount option just as it was given.
    pub fn shows(&self, option: &str) -> bool {
        let matches =
            |known: &&str| *known == option || known.ends_with('=') && option.starts_with(known);
        SHOWN_BY_ALL.iter().chain(self.shown_options).any(matches)
    }
}
