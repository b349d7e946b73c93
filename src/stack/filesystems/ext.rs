//! ext2, ext3 and ext4.

use itertools::Itertools;

use super::{Driver, ExternalJournal, Grammar, Limits, Mkfs, Request, Stripe};
use crate::{
    model::{Size, Token},
    stack::{Arg, Port, Step},
};

pub static EXT2: Driver = Driver { program: "mkfs.ext2", shown_options: &[], ..EXT };
pub static EXT3: Driver = Driver { program: "mkfs.ext3", ..EXT };
pub static EXT4: Driver = Driver {
    limits: Limits { most_blocks: None, ..EXT.limits },
    // Otherwise a kernel thread zeroes the inode tables all through the test.
    quiet_option: Some("noinit_itable"),
    ..EXT
};

const EXT: Driver = Driver {
    program: "mkfs.ext4",
    package: "e2fsprogs",
    smallest: Size::mib(12),
    reserved: Size::mib(6),
    read_stripe: Some(read_stripe),
    ignored_options: &["nobh", "bh", "oldalloc", "orlov", "reservation"],
    limits: Limits {
        block_flags: &[("-b", "")],
        large_blocks_since: Some([6, 19]),
        ..Limits::NARROW
    },
    grammar: Grammar {
        switches: "cjnqvDFKSV",
        long_switches: &[],
        forbidden: &["-F", "-n", "-S", "-t", "-U", "-d", "-l", "-z"],
    },
    mkfs,
    shown_options: &["data=", "barrier", "nobarrier", "nodelalloc", "journal_async_commit"],
    // The superblock has only the journal's device number, which changes from boot to boot.
    external_journal: Some(ExternalJournal { make: make_journal, mount_option: "journal_path=" }),
    ..Driver::PLAIN
};

fn mkfs(mut request: Request) -> Result<Mkfs, String> {
    // One -F: a second would override mke2fs's own check for a mounted device.
    let mut args = vec!["-q".into(), Arg::test_only("-F")];
    args.extend(request.test_only_uuid("-U"));
    let users_block = request.block_size("")?;
    let block = users_block.unwrap_or(Size::kib(4));
    if users_block.is_none() {
        // On a small device the default is 1K, which changes what a stride means.
        args.extend(["-b", "4096"].map(Arg::from));
    }
    // Before 1.47.4 only the last -E counts, so all go into one.
    let mut extended = request.values("-E").map(str::to_owned).collect_vec();
    request.settings.retain(|setting| setting.flag != "-E");
    let set_by_user =
        extended.iter().any(|one| one.starts_with("stride") || one.starts_with("stripe"));
    let stripe = request.stripe(block, set_by_user)?;
    if let Some((unit, width)) = stripe {
        if unit.0 / block.0 > u16::MAX.into() {
            return Err(format!("a stride of {unit} does not fit ext's superblock"));
        }
        extended
            .insert(0, format!("stride={},stripe_width={}", unit.0 / block.0, width.0 / block.0));
    }
    let production = Some(extended.join(",")).filter(|joined| !joined.is_empty());
    extended.insert(0, "nodiscard".into());
    args.push(Arg::Either {
        test: Some("-E".into()),
        production: production.as_ref().map(|_| "-E".into()),
    });
    args.push(Arg::Either { test: Some(extended.join(",")), production });
    args.extend(request.users_args().chain(request.device_and_size(block)));
    Ok(Mkfs { args, stripe })
}

fn make_journal(device: Port, token: Token) -> (Option<Step>, Vec<Arg>) {
    let mut args = ["-q", "-O", "journal_dev", "-b", "4096"].map(Arg::from).to_vec();
    args.extend(["-F", "-E", "nodiscard", "-L", &token.name()].map(Arg::test_only));
    let size = Arg::Computed { test: None, shell: "\"$(journal_size)M\"".into() };
    args.extend([Arg::Device(device), size]);
    (Some(Step::run("mke2fs", args)), vec![Arg::Each("-Jdevice=".into(), device)])
}

fn read_stripe(start: &[u8]) -> Option<Stripe> {
    let superblock = start.get(1024..)?;
    let field = |at: usize| Some(u32::from_le_bytes(*superblock.get(at..)?.first_chunk()?));
    let block = 1024_u64.checked_shl(field(0x18)?)?;
    let (magic, stride, width) = (field(0x38)? as u16, field(0x164)? as u16, field(0x170)?);
    (magic == 0xEF53).then(|| (Size(u64::from(stride) * block), Size(u64::from(width) * block)))
}
