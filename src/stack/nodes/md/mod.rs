//! md arrays: on the members, or as a RAID0 over groups of them.

mod boot;
mod create;
mod degrade;
mod shape;
mod stop;

use anyhow::Result;
use itertools::Itertools;
pub use shape::{Arrays, Md};
pub use stop::stop;

use crate::{
    host::{self, BlockDevice},
    model::{ArrayState, Axis, Bitmap, InitialSync, Level, Site, Size, Token},
    stack::{
        Class, Devices, Failure, Flaw, Gauge, Job, Mismatch, Name, Names, Needs, Node, Output,
        Port, Production, Raid, Repair, Review, SlowStep, Standing, Step, Tool,
    },
};

pub const MDADM: Tool = Tool { program: "mdadm", package: "mdadm", used_by: &[] };
/// The largest data offset that mdadm picks.
pub const MOST_METADATA: Size = Size::mib(130);
/// md's default `speed_limit_max`.
const SYNC_BYTES_PER_S: f64 = 200_000.0 * 1024.0;
/// Its default `speed_limit_min`, in KiB/s.
const USUAL_SPEED_MIN: u64 = 1000;

impl Node for Arrays {
    fn output(&self) -> Output {
        self.geometry()
    }

    fn needs(&self) -> Needs {
        self.md.raid.level.driver().map(|driver| Needs::of(driver, &[MDADM])).unwrap_or_default()
    }

    fn flaw(&self) -> Option<Flaw> {
        let Md { raid, layout, bitmap, .. } = self.md;
        if let Some(layout) = layout.filter(|layout| !layout.suits(raid.level)) {
            let name = raid.level.to_string().to_uppercase();
            let reason = format!("{name} has no layout {layout}; `layout` can be keyed by level");
            Some((Axis::Layout, reason))
        } else if bitmap == Some(Bitmap::Ppl) && (raid.level != Level::Raid5 || raid.width() > 64) {
            Some((Axis::Bitmap, "ppl is for RAID5 of up to 64 members only".into()))
        } else {
            raid.too_few(layout?.copies())
        }
    }

    fn review(&self, review: &mut Review) {
        let (raid, page, memory) = (self.md.raid, review.machine.page_size, review.machine.memory);
        if let Some(entries) = self.md.stripe_cache_size {
            let cache = Size(entries * page.0 * raid.members);
            if memory.0 > 0 && cache.0 > memory.0 / 2 {
                let (cache, memory) = (cache.rounded(), memory.rounded());
                let reason = format!(
                    "a stripe cache of {entries} takes {cache}, over half the memory of {memory}; \
                     lower it"
                );
                review.misfits.push((Axis::StripeCacheSize, reason));
            }
            if let Some(chunk) = raid.chunk.filter(|chunk| entries * page.0 < chunk.0) {
                review.notes.push(format!(
                    "a stripe cache of {entries} holds less than one stripe at chunk {chunk}"
                ));
            }
        }
        let unequal = (self.on.sizes.iter().minmax().into_option())
            .is_some_and(|(least, most)| most.0 - least.0 > most.0 / 100);
        if raid.level == Level::Raid0 && unequal && self.on.limit.is_none() {
            review.cautions.push(
                "the members differ in size, so the end of a RAID0 is striped over fewer disks \
                 than its start; `member_size` keeps a trial to the part that has them all"
                    .into(),
            );
        }
        if self.md.state != ArrayState::Healthy {
            review.cautions.push(
                "degraded trials fail a member on purpose, and mdmonitor may mail the \
                 administrator about each one"
                    .into(),
            );
        }
    }

    fn slow_step(&self, member: Size, pace: f64) -> Option<SlowStep> {
        let written = member.0 as f64;
        let seconds = written / pace.min(SYNC_BYTES_PER_S);
        let syncs = self.md.sync == InitialSync::Wait && self.md.raid.level.is_redundant();
        syncs.then_some(SlowStep { name: "the initial sync", seconds, written })
    }

    fn build(&self, job: Job) -> Result<Vec<Step>, String> {
        let mut steps = create::steps(self, job);
        let failure = self.repair().and_then(|repair| repair.rebuild).filter(|_| job.fails_early);
        steps.extend(failure.into_iter().flat_map(|rebuild| rebuild.fail).map(Step::test_only));
        Ok(steps)
    }

    fn condition(&self, _: Job) -> Vec<Step> {
        degrade::condition(self)
    }

    fn repair(&self) -> Option<Repair> {
        let Md { raid: Raid { level, .. }, state, sync, sync_speed_min, .. } = self.md;
        let slice = |work| degrade::with_grown_cache(self, work);
        (level.is_redundant() && !self.is_fast()).then(|| Repair {
            gauge: Gauge::Md,
            rebuild: degrade::rebuild(self).map(slice),
            scrub: (state == ArrayState::Healthy).then(|| slice(degrade::scrub(self))),
            speed_limits: (
                1024.0 * sync_speed_min.unwrap_or(USUAL_SPEED_MIN) as f64,
                SYNC_BYTES_PER_S,
            ),
            needs_early_failure: level.has_parity() && sync == InitialSync::AssumeClean,
        })
    }

    fn path(&self, part: u16, job: Job) -> Option<Name> {
        let array = Port { part: self.are_groups().then_some(part), ..self.port() };
        Some(create::name(self.number(array), job))
    }

    fn recognise(&self, device: &BlockDevice, token: Option<Token>) -> Option<u16> {
        if !host::md::is_array(device) {
            return None;
        }
        let group = match token {
            Some(token) => stop::group_of(device, token),
            None if self.is_fast() => Some(shape::FAST_MIRROR),
            None => device.holders().iter().any(host::md::is_array).then_some(0),
        };
        if self.is_fast() || group == Some(shape::FAST_MIRROR) {
            return (self.is_fast() && group == Some(shape::FAST_MIRROR)).then_some(0);
        }
        (group.is_some() == self.are_groups()).then(|| group.unwrap_or(0))
    }

    fn failure(&self, all: &Devices<BlockDevice>, is_built: bool) -> Option<Failure> {
        degrade::failure(self, all, is_built)
    }

    /// The array on top enters itself and its groups in mdadm.conf together.
    fn production(&self, _: &Site, names: &Names) -> Production {
        let (own, all) =
            (names.devices.of(self.port()), names.devices.of_class(Class::Array).join(" "));
        let mut production = Production {
            functions: vec![include_str!("production.sh")],
            checks: own.iter().map(|one| format!("check_array_name {one}")).collect(),
            undo: own.iter().rev().map(|one| format!("stop_array {one}")).collect(),
            ..Production::default()
        };
        if !self.are_groups() {
            production.checks.push("check_md_at_boot".into());
            production.persistence =
                vec![format!("add_to_mdadm_conf {all}"), "refresh_initramfs".into()];
        }
        if self.md.raid.level.is_redundant() {
            production.upkeep.push(format!("look_after_arrays {all}"));
        }
        if self.md.bitmap == Some(Bitmap::None) && !self.is_fast() {
            production.warnings.push(
                "With no bitmap, every crash means a resync of the whole array. On disks over \
                 100G, measure and build it with `bitmap: internal`."
                    .into(),
            );
        }
        production
    }

    fn check_boot(&self, standing: &Standing) -> Vec<Result<Vec<Mismatch>>> {
        standing.devices.of(self.port()).iter().map(boot::check).collect()
    }
}
