//! The axes of a sweep. Each is declared once, below; parsing, labels, columns and the schema
//! follow from the declaration.

use std::{str::FromStr, sync::Arc};

use derive_more::Display;
use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use strum::VariantNames;

use super::{
    Age, ArrayState, Bitmap, Compression, Encryption, Filesystem, InitialSync, Layout, Level, Lvm,
    Precondition, RaidBy, Size, Stride, Tier, TierMode, Zone, options, spelling,
};

/// What values an axis takes.
#[derive(Clone, Copy)]
pub enum Domain {
    Words(&'static [&'static str]),
    /// A number in this range, or the axis's default.
    Count(u64, u64),
    /// Text that the function checks and makes canonical.
    Parsed(fn(&str) -> Result<String, String>),
    /// The same, or the word `default` for the axis's default.
    Setting(fn(&str) -> Result<String, String>),
}

/// What sets an axis apart from the common run.
#[derive(PartialEq)]
enum Trait {
    /// It gets a verdict for each of its values, instead of being recommended.
    Condition,
    /// Its values speak for themselves in a label.
    Bare,
    /// It came after format 1. Its default is what was done before, so older trials have that.
    Added,
    /// The same for one that came after format 2. Its column follows all of that format's.
    Later,
}

macro_rules! axes {
    ($($axis:ident $name:literal [$($trait:ident),*], $default:literal, $domain:expr, $help:literal;)+) => {
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
        #[display("{}", self.short_name())]
        pub enum Axis {
            $($axis,)+
            /// One of the user's own, by its whole column name: `param_NAME`.
            Param(Arc<str>),
        }

        impl Axis {
            pub const BUILT_IN: &[Self] = &[$(Self::$axis),+];

            pub fn name(&self) -> &str {
                match self { $(Self::$axis => $name,)+ Self::Param(name) => name }
            }

            /// Empty where it depends on the sweep, or where the setting is left alone.
            pub fn default(&self) -> &'static str {
                match self { $(Self::$axis => $default,)+ Self::Param(_) => "" }
            }

            pub fn domain(&self) -> Domain {
                use Domain::{Count, Parsed, Setting, Words};
                match self { $(Self::$axis => $domain,)+ Self::Param(_) => Parsed(line) }
            }

            fn is(&self, wanted: Trait) -> bool {
                let traits: &[Trait] =
                    match self { $(Self::$axis => &[$(Trait::$trait),*],)+ Self::Param(_) => &[] };
                traits.contains(&wanted)
            }

            pub fn help(&self) -> &'static str {
                match self { $(Self::$axis => $help,)+ Self::Param(_) => "Passed to the hooks" }
            }
        }
    };
}

// An axis comes after those that decide whether it applies.
axes! {
    Level "level" [Bare], "", Parsed(typed::<Level>),
        "`raid0` `raid1` `raid4` `raid5` `raid6` `raid10`, for ZFS `raidz3` and `draid1` to \
         `draid3`, or `none`. Required with several devices";
    Members "members" [], "", Count(1, 256),
        "How many of the devices to use, from the first. The default is all";
    Groups "groups" [Added], "1", Count(1, 128),
        "Stripes over this many equal groups of the level: RAID50, RAID60, or several vdevs";
    Spares "spares" [Later], "", Count(0, 100),
        "The distributed spares of each dRAID vdev. The default is 1";
    DataDisks "data_disks" [Later], "", Count(1, 254),
        "The data disks in a stripe of dRAID. The default is 8, or as many as fit";
    Lvm "lvm" [], "none", Words(Lvm::VARIANTS),
        "A logical volume: on one disk or on the array, striped across the disks, or in a thin \
         pool";
    Chunk "chunk" [Bare], "512K", Parsed(chunk),
        "md's chunk size, or LVM's stripe size: a power of two from 4K to 128M";
    Layout "layout" [Bare], "", Setting(typed::<Layout>),
        "On RAID5 and 6, mdadm's names or `la` `ra` `ls` `rs`. On RAID10, `n2` `f2` `o2`, or more \
         copies";
    Bitmap "bitmap" [], "none", Words(Bitmap::VARIANTS),
        "How md tracks unfinished writes; `ppl` is for RAID5. The default is `internal` on disks \
         over 100G, else `none`";
    BitmapChunk "bitmap_chunk" [Added], "", Setting(bitmap_chunk),
        "The span of one bit of an internal bitmap: a power of two from 4K to 2G. A larger one \
         costs writes less, and resyncs more";
    StripeCacheSize "stripe_cache_size" [], "default", Count(17, 32768),
        "The minimum stripe cache of RAID4, 5 and 6. It may take half the RAM at most";
    GroupThreadCnt "group_thread_cnt" [], "default", Count(0, 8192),
        "Worker threads of RAID4, 5 and 6, for each NUMA node";
    SyncSpeedMin "sync_speed_min" [], "default", Count(1, 100_000_000),
        "The KiB/s that a rebuild keeps up against other I/O, under `state: rebuilding`";
    ReadAhead "read_ahead" [], "default", Setting(read_ahead),
        "The read-ahead of the device that holds the filesystem";
    NrRequests "nr_requests" [], "default", Count(4, 1_000_000), "The queue length of each member";
    Scheduler "scheduler" [Bare], "", Setting(scheduler),
        "`none` `mq-deadline` `kyber` `bfq`, on each member";
    WriteCache "write_cache" [], "", Setting(write_cache),
        "`on` `off`. The drives' own write cache. Linux has no such switch for NVMe";
    Filesystem "filesystem" [Bare], "", Words(Filesystem::VARIANTS),
        "Required. `none` is the raw device, and `zvol` a raw ZFS volume";
    RaidBy "raid_by" [Added], "", Words(RaidBy::VARIANTS),
        "What provides the level. The default is `filesystem` for ZFS, and else `md`";
    Encryption "encryption" [Added], "none", Words(Encryption::VARIANTS),
        "LUKS2 with its default cipher, on the array and below LVM, or on each disk where there \
         is no array";
    Tier "tier" [Bare, Later], "none", Parsed(typed::<Tier>),
        "What the fast devices do: `bcache` `lvmcache` `writecache` `md_journal` `log` `special` \
         `l2arc`. ZFS's can be joined, as in `log+special`";
    TierMode "tier_mode" [Bare, Later], "", Words(TierMode::VARIANTS),
        "For `bcache`, `lvmcache` and `md_journal`. The default is `writethrough`";
    FastMembers "fast_members" [Later], "", Count(1, 16),
        "How many of the fast devices to use, from the first. The default is all";
    SpecialSmallBlocks "special_small_blocks" [Later], "", Setting(small_blocks),
        "The largest blocks of data that join the metadata on a special vdev; less than \
         `recordsize`";
    Recordsize "recordsize" [Added], "", Setting(recordsize),
        "ZFS's largest block, or a zvol's volblocksize (16K by default): a power of two from 512B \
         to 16M";
    Ashift "ashift" [Added], "", Count(9, 16),
        "ZFS's sector size, as a power of two. Left out, it is 12 or what the drives need. \
         `default` lets ZFS guess";
    Compression "compression" [Added], "", Setting(typed::<Compression>),
        "`off` `lz4` `zstd` `zstd-9`, or another that ZFS or btrfs has. Give the workloads a \
         `compressible`";
    Stride "stride" [], "aligned", Parsed(typed::<Stride>),
        "What ext and xfs are told of the stripe: `aligned`, `none`, `default` (mkfs decides), or \
         a number of blocks";
    MkfsOptions "mkfs_options" [Bare], "", Parsed(options::mkfs_options),
        "Further arguments for mkfs. For ZFS, `-O` sets a property of the dataset and `-o` one of \
         the pool";
    MountOptions "mount_options" [Bare], "defaults", Parsed(options::mount_options),
        "As for `mount -o`";
    State "state" [Condition, Bare], "healthy", Words(ArrayState::VARIANTS),
        "Unless it is `healthy`, one data disk is failed after a real sync";
    Sync "sync" [Condition], "assume-clean", Words(InitialSync::VARIANTS),
        "`wait` runs a real initial sync";
    MemberSize "member_size" [Condition], "all", Parsed(member_size),
        "The space used on each member, to keep syncs and fills short. With `fullness` or `age`, \
         disks over 100G default to 50G";
    Precondition "precondition" [Condition], "none", Words(Precondition::VARIANTS),
        "What is done to the members before each trial";
    Zone "zone" [Condition, Added], "any", Words(Zone::VARIANTS),
        "The tracks in use. `outer` and `inner` take `member_size`, or a tenth. `all` spreads the \
         data over the whole disk. That is the default where every disk rotates and names its \
         model, else `any`";
    Fullness "fullness" [Condition, Added], "0%", Parsed(fullness),
        "How full the filesystem is before the workloads, up to 95%";
    Age "age" [Condition, Bare, Added], "fresh", Words(Age::VARIANTS),
        "`aged` churns the filesystem until its free space is broken up";
    TierShare "tier_share" [Condition, Later], "", Setting(tier_share),
        "A cache's size in the test, as a share of the largest workload's data. The default is \
         25%; with a recording, the SSD's size divided by the footprint";
    Directory "directory" [Bare], "", Parsed(line),
        "A mounted directory to measure in, as listed under `devices`";
}

impl Axis {
    const PARAM_PREFIX: &str = "param_";

    pub fn param(name: &str) -> Self {
        Self::Param(format!("{}{name}", Self::PARAM_PREFIX).into())
    }

    /// The name without `param_`, as the sweep file has it.
    pub fn short_name(&self) -> &str {
        let name = self.name();
        name.strip_prefix(Self::PARAM_PREFIX).unwrap_or(name)
    }

    /// The axis that a column holds.
    pub fn from_column(name: &str) -> Option<Self> {
        let mut built_in = Self::BUILT_IN.iter();
        let known = built_in.find(|axis| spelling::same_name(axis.name(), name));
        known.cloned().or_else(|| {
            let (prefix, own) = name.split_at_checked(Self::PARAM_PREFIX.len())?;
            spelling::same_name(prefix, Self::PARAM_PREFIX).then(|| Self::param(own))
        })
    }

    pub fn is_condition(&self) -> bool {
        self.is(Trait::Condition)
    }

    pub fn is_added(&self) -> bool {
        self.is(Trait::Added) || self.is_later()
    }

    pub fn is_later(&self) -> bool {
        self.is(Trait::Later)
    }

    /// The canonical text of a typed value. Empty means "as when left out".
    pub fn parse(&self, text: &str) -> Result<String, String> {
        match self.domain() {
            Domain::Words(words) => spelling::word(text, words).map(str::to_owned),
            Domain::Count(..) | Domain::Setting(_) if is_default(text) => Ok(self.default().into()),
            Domain::Count(..) if *self == Self::Members && text.eq_ignore_ascii_case("all") => {
                Ok(String::new())
            }
            Domain::Count(least, most) => Ok(spelling::count(text, least..=most)?.to_string()),
            Domain::Parsed(parse) | Domain::Setting(parse) => parse(text),
        }
    }

    /// The number behind a value, where there is one.
    pub fn magnitude(&self, value: &str) -> Option<f64> {
        let size = || value.parse::<Size>().ok().map(|size| size.0 as f64);
        let level = || value.strip_prefix("raid")?.replace("z3", "7").parse().ok();
        match self {
            Self::Level => level(),
            Self::Fullness | Self::TierShare => value.strip_suffix('%')?.parse().ok(),
            _ => value.parse().ok().filter(|number: &f64| number.is_finite()).or_else(size),
        }
    }

    /// The distinct values: words in alphabetical order, then numbers from the smallest.
    pub fn sorted<'a>(&self, values: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let mut values: Vec<_> = values.unique().sorted().collect();
        let key = |value: &str| self.magnitude(value).unwrap_or(f64::NEG_INFINITY);
        values.sort_by(|one, other| key(one).total_cmp(&key(other)));
        values
    }

    /// A value as it reads in a label: bare where it speaks for itself.
    pub fn label(&self, value: &str) -> String {
        if self.is(Trait::Bare) && value != "none" {
            value.to_owned()
        } else {
            format!("{}={value}", self.short_name())
        }
    }
}

fn is_default(text: &str) -> bool {
    text.eq_ignore_ascii_case("default")
}

fn typed<T: FromStr<Err = String> + ToString>(text: &str) -> Result<String, String> {
    text.parse::<T>().map(|value| value.to_string())
}

fn line(text: &str) -> Result<String, String> {
    if text.contains(char::is_control) {
        return Err(format!("{text:?} should be one line of plain text"));
    }
    Ok(text.to_owned())
}

fn chunk(text: &str) -> Result<String, String> {
    power_of_two(text, Size::parse_bare_as_kib(text)?, Size::kib(4)..=Size::mib(128), "chunk")
}

fn bitmap_chunk(text: &str) -> Result<String, String> {
    let sizes = Size::kib(4)..=Size::mib(2048);
    power_of_two(text, Size::parse_bare_as_kib(text)?, sizes, "bitmap chunk")
}

fn recordsize(text: &str) -> Result<String, String> {
    let size = text.parse().map(Size).or_else(|_| text.parse())?;
    power_of_two(text, size, Size(512)..=Size::mib(16), "record")
}

fn small_blocks(text: &str) -> Result<String, String> {
    if text == "0" { Ok(String::new()) } else { recordsize(text) }
}

fn tier_share(text: &str) -> Result<String, String> {
    let share = text.strip_suffix('%').and_then(|number| number.trim().parse().ok());
    let share = share.filter(|share: &f64| (0.1..=10_000.0).contains(share));
    let invalid =
        || format!("`{text}` should be a share of the data from 0.1% to 10000%, like 25%");
    share.map(|share| format!("{share}%")).ok_or_else(invalid)
}

fn fullness(text: &str) -> Result<String, String> {
    match spelling::percentage(text)? {
        share if share.fract() != 0.0 => Err(format!("`{text}` should be whole percent, like 80%")),
        share if share > 95.0 => Err(format!("`{text}` leaves no room to measure; 95% at most")),
        share => Ok(format!("{share}%")),
    }
}

fn power_of_two(
    text: &str,
    size: Size,
    sizes: std::ops::RangeInclusive<Size>,
    kind: &str,
) -> Result<String, String> {
    if !sizes.contains(&size) {
        let (least, most) = sizes.into_inner();
        return Err(format!("`{text}` is outside the {kind} sizes from {least} to {most}"));
    }
    if !size.0.is_power_of_two() {
        let above = size.0.next_power_of_two();
        let (below, above) = (Size(above / 2), Size(above));
        return Err(format!("`{text}` is not a power of two; the nearest are {below} and {above}"));
    }
    Ok(size.to_string())
}

fn read_ahead(text: &str) -> Result<String, String> {
    match Size::parse_bare_as_kib(text)? {
        size if size.0 % 4096 == 0 && size <= Size::mib(1024) => Ok(size.to_string()),
        _ => Err(format!("`{text}` should be a multiple of 4K, and 1G at most")),
    }
}

fn scheduler(text: &str) -> Result<String, String> {
    let gone =
        |nearest| Err(format!("`{text}` is gone from Linux; the nearest today is `{nearest}`"));
    match text.to_ascii_lowercase().as_str() {
        // The kernel still takes this name, and reads it back as the new one.
        "deadline" => Ok("mq-deadline".into()),
        "cfq" | "anticipatory" => gone("bfq"),
        "noop" => gone("none"),
        _ => spelling::word(text, &["none", "mq-deadline", "kyber", "bfq"]).map(str::to_owned),
    }
}

fn write_cache(text: &str) -> Result<String, String> {
    Ok(if spelling::switch(text)? { "on" } else { "off" }.into())
}

fn member_size(text: &str) -> Result<String, String> {
    if text.eq_ignore_ascii_case("all") {
        return Ok("all".into());
    }
    match text.parse::<Size>()?.round_down(Size::mib(1)) {
        size if size >= Size::mib(8) => Ok(size.to_string()),
        _ => Err(format!("`{text}` is too small for a member; give 8M or more")),
    }
}

impl Serialize for Axis {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Axis {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::from_column(&name).ok_or_else(|| D::Error::custom(format!("unknown axis `{name}`")))
    }
}
