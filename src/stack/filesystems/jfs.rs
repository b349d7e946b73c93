//! JFS.

use super::{Driver, Grammar, Mkfs, Request};
use crate::{model::Size, stack::Arg};

pub static JFS: Driver = Driver {
    program: "mkfs.jfs",
    package: "jfsutils",
    smallest: Size::mib(16),
    reserved: Size::mib(2),
    grammar: Grammar { switches: "cfqOV", long_switches: &[], forbidden: &["-j", "-J", "-L"] },
    mkfs,
    shown_options: &["nointegrity"],
    ..Driver::PLAIN
};

fn mkfs(request: Request) -> Result<Mkfs, String> {
    // It takes no UUID, so the label tells that this one is ours.
    let mut args = vec!["-q".into(), Arg::test_only("-L"), Arg::test_only(request.token.name())];
    args.extend(request.users_args().chain(request.device_and_size(Size::kib(4))));
    Ok(Mkfs { args, stripe: None })
}
