//! Btrfs, on one device.

use super::{Driver, Grammar, Limits, Mkfs, Request};
use crate::model::{Arg, Size};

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

fn mkfs(request: Request) -> Result<Mkfs, String> {
    let mut args = vec!["-q".into(), Arg::test_only("-f"), Arg::test_only("-K")];
    // It refuses a UUID that the array's members bear, so the label tells that this one is ours.
    args.extend([Arg::test_only("-L"), Arg::test_only(request.token.name())]);
    args.extend(request.limit.map(|limit| Arg::test_only(format!("--byte-count={}", limit.0))));
    args.extend(request.users_args().chain([request.device.clone()]));
    Ok(Mkfs { args, stripe: None })
}
