//! ReiserFS, which left Linux in 6.13.

use super::{Driver, Grammar, Limits, Mkfs, Request};
use crate::model::Size;

pub static REISERFS: Driver = Driver {
    program: "mkfs.reiserfs",
    package: "reiserfsprogs",
    smallest: Size::mib(40),
    reserved: Size::mib(33),
    limits: Limits { block_flags: &[("-b", ""), ("--block-size", "")], ..Limits::NARROW },
    grammar: Grammar {
        switches: "dfqV",
        long_switches: &[],
        forbidden: &[
            "-j",
            "--journal-device",
            "-o",
            "--journal-offset",
            "-u",
            "--uuid",
            "-B",
            "--badblocks",
            "-f",
        ],
    },
    mkfs,
    shown_options: &["notail", "data=journal", "data=writeback", "barrier=none"],
    ..Driver::PLAIN
};

fn mkfs(request: Request) -> Result<Mkfs, String> {
    let block = request.block_size("")?.unwrap_or(Size::kib(4));
    let mut args = vec!["-q".into()];
    args.extend(request.test_only_uuid("-u"));
    args.extend(request.users_args().chain(request.device_and_size(block)));
    Ok(Mkfs { args, stripe: None })
}
