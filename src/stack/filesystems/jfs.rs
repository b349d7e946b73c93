//! JFS.

use super::{Driver, Mkfs, Request, getopt::Grammar, limits::Limits};
use crate::{model::Size, stack::Arg};

pub static JFS: Driver = Driver {
    program: "mkfs.jfs",
    package: "jfsutils",
    smallest: Size::mib(16),
    smallest_striped: None,
    reserved: Size::mib(2),
    read_stripe: None,
    ignored_options: &[],
    limits: Limits::NONE,
    grammar: Grammar { switches: "cfqOV", long_switches: &[], forbidden: &["-j", "-J", "-L"] },
    mkfs,
    shown_options: &["nointegrity"],
    removed_options: &[],
    quiet_option: None,
};

fn mkfs(request: Request) -> Result<Mkfs, String> {
    // It takes no UUID, so the label tells that this one is ours.
    let mut args = vec!["-q".into(), Arg::test_only("-L"), Arg::test_only(request.token.name())];
    args.extend(request.users_args().chain(request.device_and_size(Size::kib(4))));
    Ok(Mkfs { args, stripe: None })
}
