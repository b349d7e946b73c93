//! XFS.

use super::{Driver, ExternalJournal, Grammar, Limits, Mkfs, Request, Stripe};
use crate::{
    model::{Size, Token},
    stack::{Arg, Port, Step},
};

pub static XFS: Driver = Driver {
    program: "mkfs.xfs",
    package: "xfsprogs",
    smallest: Size::mib(301),
    // On a stripe it makes eight allocation groups, and the log of 64M must fit in one.
    smallest_striped: Some(Size::mib(516)),
    reserved: Size::mib(80),
    read_stripe: Some(read_stripe),
    limits: Limits {
        block_flags: &[("-b", "size="), ("-s", "size=")],
        large_blocks_since: Some([6, 12]),
        ..Limits::NONE
    },
    grammar: Grammar {
        switches: "fqCKNV",
        long_switches: &[],
        forbidden: &["-c", "-p", "-r", "-N"],
    },
    mkfs,
    shown_options: &["swalloc", "largeio", "inode32", "inode64", "noalign", "wsync", "logbufs="],
    removed_options: &[
        ("barrier", "4.19"),
        ("nobarrier", "4.19"),
        ("delaylog", "4.0"),
        ("nodelaylog", "4.0"),
        ("ihashsize", "4.0"),
        ("irixsgid", "4.0"),
        ("osyncisdsync", "4.0"),
        ("osyncisosync", "4.0"),
    ],
    external_journal: Some(ExternalJournal { make: make_journal, mount_option: "logdev=" }),
    ..Driver::PLAIN
};

fn mkfs(request: Request) -> Result<Mkfs, String> {
    let mut args = vec!["-q".into()];
    let uuid = format!("uuid={}", request.token.0);
    args.extend(["-f", "-K", "-m", &uuid].map(Arg::test_only));
    let block = request.block_size("size=")?.unwrap_or(Size::kib(4));
    let set_by_user = request
        .values("-d")
        .any(|one| ["su", "sw", "noalign"].iter().any(|geometry| one.starts_with(geometry)));
    let stripe = request.stripe(block, set_by_user)?;
    match stripe {
        Some((Size(0), _)) => args.extend(["-d", "noalign"].map(Arg::from)),
        Some((unit, width)) => {
            args.extend(["-d".into(), format!("su={},sw={}", unit.0, width.0 / unit.0).into()]);
        }
        None => {}
    }
    if let Some(limit) = request.limit {
        args.extend(["-d", &format!("size={}", limit.0)].map(Arg::test_only));
    }
    args.extend(request.users_args().chain([request.device.clone()]));
    Ok(Mkfs { args, stripe })
}

fn make_journal(device: Port, _: Token) -> (Option<Step>, Vec<Arg>) {
    let size = Arg::Computed { test: None, shell: "\"-lsize=$(journal_size)m\"".into() };
    (None, vec![Arg::Each("-llogdev=".into(), device), size])
}

fn read_stripe(start: &[u8]) -> Option<Stripe> {
    let field = |at: usize| Some(u64::from(u32::from_be_bytes(*start.get(at..)?.first_chunk()?)));
    let (block, unit, width) = (field(4)?, field(184)?, field(188)?);
    start.starts_with(b"XFSB").then(|| (Size(unit * block), Size(width * block)))
}
