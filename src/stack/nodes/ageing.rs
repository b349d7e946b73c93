//! Fills the filesystem with files, and ages it. It serves only the trial.

use crate::{
    model::{Age, AgeingSchedule, Axis, Filesystem, Size},
    stack::{Action, Conditions, Flaw, Job, Node, Output, Population, SlowStep, Step},
};

/// What a guess at the time takes the mean size of the files to be, and the rate of making them.
const FILE_BYTES: f64 = 270e3;
const FILES_PER_S: f64 = 3000.0;

pub struct Ageing {
    pub on: Output,
    pub conditions: Conditions,
    pub filesystem: Filesystem,
    /// Under the earlier method, files are only allocated where the filesystem can do that.
    pub is_current: bool,
}

impl Node for Ageing {
    fn output(&self) -> Output {
        self.on.clone()
    }

    fn flaw(&self) -> Option<Flaw> {
        let axis = if self.conditions.fullness > 0 { Axis::Fullness } else { Axis::Age };
        self.filesystem
            .is_raw()
            .then(|| (axis, "the raw device has no files to fill it or age it with".into()))
    }

    fn slow_step(&self, _: Size, pace: f64) -> Option<SlowStep> {
        let aged = self.conditions.age == Age::Aged;
        let capacity = self.on.sizes.first().map_or(0.0, |size| size.0 as f64);
        let bytes = capacity * AgeingSchedule::of(self.conditions.fullness, aged).added();
        let written = bytes / self.on.data_members.max(1.0);
        let name = if aged { "ageing the filesystem" } else { "filling the filesystem" };
        Some(SlowStep { name, seconds: written / pace + bytes / FILE_BYTES / FILES_PER_S, written })
    }

    fn build(&self, _: Job) -> Result<Vec<Step>, String> {
        let allocates =
            matches!(self.filesystem, Filesystem::Ext4 | Filesystem::Xfs | Filesystem::Btrfs);
        let population = Population {
            percent: self.conditions.fullness,
            aged: self.conditions.age == Age::Aged,
            solid: self.is_current || !allocates,
            // xfs sets space aside after a growing file, and gives it back as a hole. That is age.
            whole: self.is_current && self.conditions.age == Age::Fresh,
        };
        Ok(vec![Step::new(Action::Populate(population)).test_only()])
    }
}
