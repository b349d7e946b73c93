//! Btrfs.

use super::{Driver, Grammar, Limits, Mkfs, MkfsOption, Request};
use crate::{
    model::{Compression, Level, Size},
    stack::Arg,
};

const USUAL_LEVEL: u64 = 3;

pub static BTRFS: Driver = Driver {
    program: "mkfs.btrfs",
    package: "btrfs-progs",
    smallest: Size::mib(112),
    reserved: Size::mib(96),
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
    ..Driver::PLAIN
};

/// With the compression spelled as the kernel will show it.
pub fn mount_options(given: &str, compression: Compression) -> Result<String, String> {
    let Compression { algorithm, level } = compression;
    let level = level.unwrap_or(USUAL_LEVEL);
    let own = match algorithm {
        _ if given.contains("compress") => {
            return Err("mount_options set the compression, and so does `compression`".into());
        }
        "off" => return Ok(given.into()),
        "lzo" => "lzo".into(),
        "on" | "zlib" | "gzip" => format!("zlib:{level}"),
        "zstd" if level <= 15 => format!("zstd:{level}"),
        _ => return Err(format!("btrfs has no {compression}; it has lzo, zlib and zstd up to 15")),
    };
    Ok(format!("{given},compress={own}").trim_start_matches("defaults,").into())
}

/// A long flag may be cut short.
fn is_flag(setting: &MkfsOption, short: &str, long: &str) -> bool {
    setting.flag == short || setting.flag.len() > 2 && long.starts_with(&setting.flag)
}

fn given_metadata(settings: &[MkfsOption]) -> Option<String> {
    let last = settings.iter().rfind(|setting| is_flag(setting, "-m", "--metadata"))?;
    Some(last.value.to_lowercase())
}

/// Unless the user says otherwise it is mirrored, as the manual advises, to survive as much as the
/// data does.
pub fn metadata_profile(level: Level, settings: &[MkfsOption]) -> String {
    let usual = match level {
        Level::Raid6 => "raid1c3",
        Level::Raid10 => "raid10",
        _ => "raid1",
    };
    given_metadata(settings).unwrap_or(usual.into())
}

fn mkfs(request: Request) -> Result<Mkfs, String> {
    let mut args = vec!["-q".into(), Arg::test_only("-f"), Arg::test_only("-K")];
    // It refuses a UUID that the array's members bear, so the label tells that this one is ours.
    args.extend([Arg::test_only("-L"), Arg::test_only(request.token.name())]);
    args.extend(request.limit.map(|limit| Arg::test_only(format!("--byte-count={}", limit.0))));
    if let Some(level) = request.own_raid {
        if request.settings.iter().any(|setting| is_flag(setting, "-d", "--data")) {
            return Err("mkfs_options set the data profile, and so does `level`; remove it".into());
        }
        args.push(format!("--data={level}").into());
        if given_metadata(&request.settings).is_none() {
            args.push(format!("--metadata={}", metadata_profile(level, &request.settings)).into());
        }
    }
    args.extend(request.users_args().chain([request.device.clone()]));
    Ok(Mkfs { args, stripe: None })
}
