//! A volume in a pool, in the place of its dataset.

use crate::{
    model::Size,
    stack::{Action, Arg, Class, Job, Name, NodeId, Port, Step},
};

const NAME: &str = "volume";
/// Of the pool's space. A pool that is fuller slows down, and a volume cannot give space back.
const SHARE: f64 = 0.8;
/// Every block size divides this.
const UNIT: Size = Size::mib(16);

#[derive(Clone, Copy)]
pub struct Zvol {
    pub id: NodeId,
    /// Its `volblocksize`.
    pub block: Size,
}

impl Zvol {
    /// OpenZFS's own from 2.2 on.
    pub const USUAL_BLOCK: Size = Size::kib(16);

    pub(super) fn port(self) -> Port {
        Port::new(Class::Zvol, self.id)
    }

    /// It is sparse, so that other volumes can be made beside it. `fit` is how much of what the pool
    /// calls available it can fill, once its blocks are padded.
    pub(super) fn create(self, pool: Port, fit: f64, job: Job) -> [Step; 2] {
        let size = Arg::Computed {
            test: Some((job.data.0 + UNIT.0).next_multiple_of(UNIT.0).to_string()),
            shell: format!("\"$(volume_size {} {:.3})\"", job.site.name, SHARE * fit),
        };
        let words = ["create", "-s", "-b", &self.block.0.to_string(), "-V"];
        [
            // This hides the partitions that a guest makes. The volume inherits it: given a mode of
            // its own, its device would be made twice, and udev's probe of the first would fail.
            Step::run("zfs", ["set".into(), "volmode=dev".into(), Arg::Pool(pool)]),
            Step::run("zfs", words.map(Arg::from).into_iter().chain([size, Arg::Zvol(pool, NAME)])),
        ]
    }

    /// It has another number each time that its pool is imported.
    pub(super) fn link(self) -> Step {
        Step::new(Action::Link(self.port())).test_only()
    }

    pub(super) fn path(job: Job) -> Name {
        let path = |pool: String| format!("/dev/zvol/{pool}/{NAME}");
        Name { test: path(job.token.name()), production: path(job.site.name.to_string()) }
    }
}
