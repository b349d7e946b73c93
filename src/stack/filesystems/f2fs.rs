//! F2FS.

use super::{Driver, Grammar, Limits, Mkfs, Request};
use crate::{model::Size, stack::Arg};

pub static F2FS: Driver = Driver {
    program: "mkfs.f2fs",
    package: "f2fs-tools",
    smallest: Size::mib(64),
    reserved: Size::mib(56),
    limits: Limits::NARROW,
    grammar: Grammar { switches: "fimqrSV", long_switches: &[], forbidden: &["-c", "-U", "-S"] },
    mkfs,
    shown_options: &["nobarrier", "background_gc=", "fsync_mode=", "mode="],
    ..Driver::PLAIN
};

fn mkfs(request: Request) -> Result<Mkfs, String> {
    let mut args = vec!["-q".into()];
    args.extend(["-f", "-t", "0"].map(Arg::test_only));
    args.extend(request.test_only_uuid("-U"));
    if request.limit.is_some() {
        // Otherwise the size would count in the device's own sectors.
        args.extend(["-w", "512"].map(Arg::test_only));
    }
    args.extend(request.users_args().chain(request.device_and_size(Size(Size::SECTOR))));
    Ok(Mkfs { args, stripe: None })
}
