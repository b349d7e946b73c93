//! Btrfs.

use super::{Driver, Grammar, Limits, Mkfs, Request};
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

fn mkfs(request: Request) -> Result<Mkfs, String> {
    let mut args = vec!["-q".into(), Arg::test_only("-f"), Arg::test_only("-K")];
    // It refuses a UUID that the array's members bear, so the label tells that this one is ours.
    args.extend([Arg::test_only("-L"), Arg::test_only(request.token.name())]);
    args.extend(request.limit.map(|limit| Arg::test_only(format!("--byte-count={}", limit.0))));
    if request.spec.has_own_raid() {
        let is_given = |flags: [&str; 2]| flags.iter().any(|flag| request.values(flag).count() > 0);
        if is_given(["-d", "--data"]) {
            return Err("mkfs_options set the data profile, and so does `level`; remove it".into());
        }
        // Metadata is mirrored, as its manual advises, to survive as much as the data does.
        let metadata = match request.spec.level {
            Level::Raid6 => "raid1c3",
            Level::Raid10 => "raid10",
            _ => "raid1",
        };
        args.push(format!("--data={}", request.spec.level).into());
        args.extend(
            (!is_given(["-m", "--metadata"])).then(|| format!("--metadata={metadata}").into()),
        );
    }
    args.extend(request.users_args().chain([request.device.clone()]));
    Ok(Mkfs { args, stripe: None })
}
