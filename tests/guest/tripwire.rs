//! Kills a run after each of its programs in turn.

use itertools::Itertools;

use crate::lab::Lab;

/// Stands before each program that a trial runs. After the real one, the call whose number is in
/// the file `fuse` kills raidsweep.
const TRIPWIRE: &str = r#"#!/bin/sh
PATH=${PATH#*:}
"${0##*/}" "$@" || exit
case $1 in -V | --version | --no-act | status | get | sync) exit ;; esac
read -r left <"$FUSE"
echo $((left - 1)) >"$FUSE"
[ "$left" != 1 ] || { echo "${0##*/}" >>"$FUSE.log"; kill -9 $PPID; }
"#;

/// Kills a trial after its first program, the next one after its second, and so on, with
/// `recover` after each. Returns the programs.
pub fn kill_after_each_step(lab: &Lab, prepare: impl Fn(usize), recover: impl Fn(usize)) -> String {
    lab.write("tripwire/any", TRIPWIRE);
    lab.shell(
        "cd tripwire; chmod +x any
        for name in mdadm wipefs vgcreate lvcreate mkfs.ext2 mkfs.btrfs mount umount dmsetup cryptsetup zpool make-bcache; do ln -sf any $name; done
        rm -f ../fuse.log",
    )
    .ok();
    for step in 1.. {
        prepare(step);
        lab.write("fuse", format!("{step}\n"));
        let ran =
            lab.shell("FUSE=$PWD/fuse PATH=$PWD/tripwire:$PATH exec raidsweep run sweep.yaml");
        if ran.status == Some(0) {
            break;
        }
        assert_eq!(ran.status, None, "{}", ran.stderr);
        recover(step);
        lab.assert_as_before();
    }
    lab.read("fuse.log").lines().join(" ")
}
