//! A thin pool with one volume, which is no larger than the pool.

use num_integer::lcm;

use crate::{
    model::{Axis, Size},
    stack::{Arg, Job, Output, Port, Step, Tool},
};

/// Without it LVM activates a pool unchecked.
pub const THIN_CHECK: Tool = Tool {
    program: "thin_check",
    package: "thin-provisioning-tools",
    used_by: &[(Axis::Lvm, "thin")],
};

#[derive(Clone, Copy)]
pub struct Thin {
    pub chunk: Size,
}

impl Thin {
    /// A chunk is a whole number of stripes, so that provisioning one needs no parity reads.
    pub fn on(device: &Output) -> Self {
        Self { chunk: Size(lcm(device.aligned(Size(1)), Size::kib(64).0)) }
    }

    /// LVM puts some extents of metadata before the pool's data, so they must be whole chunks too.
    pub(super) fn extent(self, least: Size) -> Size {
        Size(least.0.next_multiple_of(lcm(self.chunk.0, Size::kib(128).0)))
    }

    /// What the metadata and its spare leave of a volume group.
    pub(super) fn room(group: Size, extent: Size) -> Size {
        let metadata = (group.0 / 1000).max(1).next_multiple_of(extent.0);
        Size(group.0.saturating_sub(2 * metadata))
    }

    pub(super) fn pool_arguments(self) -> Vec<Arg> {
        let chunk = format!("--chunksize={}k", self.chunk.in_kib());
        vec!["--type=thin-pool".into(), "--name=thin_pool".into(), chunk.into(), unwatched()]
    }

    /// LVM is asked how large the pool is, since a zone may take only a part of each disk.
    pub(super) fn volume_arguments(self, below: Port, job: Job) -> Vec<Arg> {
        let pool = format!("{}/thin_pool", job.token.name());
        let words = ["--noheadings", "--units=k", "--options=lv_size", &pool].map(Arg::from);
        let lvs = Step::run("lvs", [Arg::Among(below)].into_iter().chain(words));
        let shell = format!("\"$(size_of_volume {}/thin_pool)\"", job.site.name);
        let size = [Arg::Printed(lvs.action.into()), Arg::Computed { test: None, shell }];
        let words = ["--type=thin", "--thinpool=thin_pool", "--virtualsize"].map(Arg::from);
        words.into_iter().chain(size).chain([unwatched()]).collect()
    }
}

/// dmeventd would hold the pool against the teardown.
fn unwatched() -> Arg {
    Arg::test_only("--monitor=n")
}
