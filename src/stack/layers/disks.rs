//! The members themselves, and their settings.

use crate::{
    model::{Step, Undo},
    stack::{
        CACHE_TYPE, Needs, Spec,
        layer::{Base, Job, Layer},
        setting::tune,
    },
};

const NR_REQUESTS: &str = "queue/nr_requests";

pub struct Disks;

impl Layer for Disks {
    fn is_in(&self, _: &Spec) -> bool {
        true
    }

    fn needs(&self, spec: &Spec) -> Needs {
        let scheduler = spec.scheduler.clone().filter(|scheduler| scheduler != "none");
        Needs { drivers: scheduler.into_iter().collect(), programs: Vec::new() }
    }

    fn build(&self, base: &Base, _: Job) -> Result<Vec<Step>, String> {
        let spec = base.spec;
        let cache = |on| if on { "write back" } else { "write through" }.to_owned();
        let settings = [
            ("queue/scheduler", spec.scheduler.clone()),
            (NR_REQUESTS, spec.nr_requests.map(|requests| requests.to_string())),
            (CACHE_TYPE, spec.write_cache.map(cache)),
        ];
        let mut steps = tune(base.target, settings);
        // A new scheduler resets nr_requests, so it is set first and put back first.
        if let Some(scheduler) = steps.first_mut().filter(|_| spec.scheduler.is_some()) {
            scheduler.undo.insert(0, Undo::Restore(NR_REQUESTS.into()));
        }
        Ok(steps)
    }
}
