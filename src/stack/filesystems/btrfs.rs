//! Btrfs.

use super::{Driver, Grammar, Limits, Mkfs, Request, Setting};
use crate::{
    model::{Arg, Compression, Level, Size},
    stack::Spec,
};

const USUAL_LEVEL: u64 = 3;

pub static BTRFS: Driver = Driver {
    program: "mkfs.btrfs",
    package: "btrfs-progs",
    smallest: Size::mib(112),
    smallest_striped: None,
    reserved: Size::mib(96),
    read_stripe: None,
    ignored_options: &[],
    limits: Limits {
        block_flags: &[("-s", ""), ("--sectorsize", "")],
        large_blocks_since: Some([6, 18]),
        ..Limits::NONE
    },
    grammar: Grammar {
        switches: "fqvKMV",
        long_switches: &["--force", "--quiet", "--verbose", "--nodiscard", "--mixed", "--shrink"],
        forbidden: &["-r", "--rootdir", "-U", "--uuid", "-L", "--label"],
    },
    mkfs,
    shown_options: &["nobarrier", "nodatacow", "nodatasum", "autodefrag", "flushoncommit"],
    removed_options: &[],
    quiet_option: None,
};

/// With the compression spelled as the kernel will show it.
pub fn mount_options(spec: &Spec) -> Result<String, String> {
    let given = &spec.mount_options;
    let Some(compression @ Compression { algorithm, level }) = spec.compression else {
        return Ok(given.clone());
    };
    let level = level.unwrap_or(USUAL_LEVEL);
    let own = match algorithm {
        _ if given.contains("compress") => {
            return Err("mount_options set the compression, and so does `compression`".into());
        }
        "off" => return Ok(given.clone()),
        "lzo" => "lzo".into(),
        "on" | "zlib" | "gzip" => format!("zlib:{level}"),
        "zstd" if level <= 15 => format!("zstd:{level}"),
        _ => return Err(format!("btrfs has no {compression}; it has lzo, zlib and zstd up to 15")),
    };
    Ok(format!("{given},compress={own}").trim_start_matches("defaults,").into())
}

/// A long flag may be cut short.
fn is_flag(setting: &Setting, short: &str, long: &str) -> bool {
    setting.flag == short || setting.flag.len() > 2 && long.starts_with(&setting.flag)
}

fn given_metadata(spec: &Spec) -> Option<String> {
    let settings = BTRFS.grammar.read(&spec.mkfs_options).ok()?;
    let last = settings.iter().rfind(|setting| is_flag(setting, "-m", "--metadata"))?;
    Some(last.value.to_lowercase())
}

/// Unless the user says otherwise it is mirrored, as the manual advises, to survive as much as the
/// data does.
pub fn metadata_profile(spec: &Spec) -> String {
    let usual = match spec.level {
        Level::Raid6 => "raid1c3",
        Level::Raid10 => "raid10",
        _ => "raid1",
    };
    given_metadata(spec).unwrap_or(usual.into())
}

/// How many disks may fail before some of the metadata is lost, and the filesystem with it.
pub fn metadata_survives(spec: &Spec) -> u64 {
    match metadata_profile(spec).as_str() {
        "raid1c4" => 3,
        "raid1c3" | "raid6" => 2,
        "raid1" | "raid10" | "raid5" => 1,
        _ => 0,
    }
}

fn mkfs(request: Request) -> Result<Mkfs, String> {
    let mut args = vec!["-q".into(), Arg::test_only("-f"), Arg::test_only("-K")];
    // It refuses a UUID that the array's members bear, so the label tells that this one is ours.
    args.extend([Arg::test_only("-L"), Arg::test_only(request.token.name())]);
    args.extend(request.limit.map(|limit| Arg::test_only(format!("--byte-count={}", limit.0))));
    if request.spec.has_own_raid() {
        if request.settings.iter().any(|setting| is_flag(setting, "-d", "--data")) {
            return Err("mkfs_options set the data profile, and so does `level`; remove it".into());
        }
        args.push(format!("--data={}", request.spec.level).into());
        if given_metadata(request.spec).is_none() {
            args.push(format!("--metadata={}", metadata_profile(request.spec)).into());
        }
    }
    args.extend(request.users_args().chain([request.device.clone()]));
    Ok(Mkfs { args, stripe: None })
}
