//! A thin pool with one volume, which is no larger than the pool.

use num_integer::lcm;

use crate::{
    model::{Axis, Size},
    stack::{Arg, Output, Tool},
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

    /// What the metadata and its spare leave of a volume group. `thin_size` in build.sh agrees.
    pub(super) fn room(group: Size, extent: Size) -> Size {
        let metadata = (group.0 / 1000).max(1).next_multiple_of(extent.0);
        Size(group.0.saturating_sub(2 * metadata))
    }

    /// For `lvcreate`. The trial's `size` is unknown where its disks are.
    pub(super) fn arguments(self, size: Option<Size>, group: &str) -> Vec<Arg> {
        let size = Arg::Computed {
            test: Some(size.map_or("SIZE".into(), |size| format!("{}k", size.in_kib()))),
            shell: format!("\"$(thin_size {group})\""),
        };
        let chunk = format!("--chunksize={}k", self.chunk.in_kib());
        let words = ["--type=thin", "--thinpool=thin_pool", &chunk, "--virtualsize"].map(Arg::from);
        // dmeventd would hold the pool against the teardown.
        words.into_iter().chain([size, Arg::test_only("--monitor=n")]).collect()
    }
}
