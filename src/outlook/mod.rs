//! What a configuration gives beside speed: space, rebuild time, the risk of losing data, and price.
//! docs/method.md has the formulas.

mod hours;
mod partial;
mod risk;

pub use partial::{drops_flushes, redundancy, survives};
use risk::{Chances, Exposure};
use serde::Serialize;

use crate::{
    model::{
        Assumptions, Average, Configuration, Disk, Flag, Machine, Measurement, Metric, Role, Size,
        Task, Trial, Workload,
    },
    stack::{Stack, Usage},
};

/// Chances that differ by less are alike, given how rough the model is.
const SAFER: f64 = 2.0;
/// Copying one SSD to another takes about so long, which is little beside the wait for it.
const FAST_REBUILD_HOURS: f64 = 1.0;
/// Metadata and rounding take different shares of like stacks.
const ABOUT_AS_LARGE: f64 = 0.99;

/// What is unknown is `None`.
#[derive(Debug, Default, Clone, PartialEq, Serialize)]
pub struct Outlook {
    /// With whole disks as members.
    pub usable_bytes: Option<Size>,
    pub survives: Option<u64>,
    /// For one whole disk on an idle array.
    pub rebuild_hours: Option<f64>,
    pub rebuild_is_measured: bool,
    /// The yearly chance of losing everything.
    pub array_loss: Option<f64>,
    /// The yearly chance of that, or of some unreadable sectors in a rebuild.
    pub data_loss: Option<f64>,
    pub price: Option<f64>,
    pub price_per_tb: Option<f64>,
    /// Of the most written SSD.
    pub ssd_life_years: Option<f64>,
    #[serde(skip)]
    pub fast_devices: u64,
    #[serde(skip)]
    wears_nothing: bool,
}

/// What all the outlooks of a sweep rest on.
#[derive(Clone, Copy)]
pub struct Grounds<'a> {
    /// Imported results have none.
    pub machine: Option<&'a Machine>,
    pub assumed: &'a Assumptions,
    pub workloads: &'a [Workload],
}

impl Outlook {
    /// Above this yearly chance of losing data, a configuration is not recommended by default.
    pub const USUAL_LIMIT: f64 = 0.03;
    /// A rule on one of these takes the place of the usual limit.
    pub const RISKS: [Metric; 3] = [Metric::Survives, Metric::ArrayLoss, Metric::DataLoss];

    /// One of the metrics that belong to a configuration.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        match metric {
            Metric::Survives => self.survives.map(|count| count as f64),
            Metric::Usable => self.usable_bytes.map(|size| size.0 as f64),
            Metric::RebuildTime => self.rebuild_hours,
            Metric::ArrayLoss => self.array_loss,
            Metric::DataLoss => self.data_loss,
            Metric::Price => self.price,
            Metric::PricePerTb => self.price_per_tb,
            Metric::SsdLife if self.wears_nothing => Some(f64::INFINITY),
            Metric::SsdLife => self.ssd_life_years,
            _ => None,
        }
    }

    pub fn is_over_the_usual_limit(&self) -> bool {
        self.data_loss > Some(Self::USUAL_LIMIT)
    }

    /// By the chance of losing data where that is known of both, and else by the failures survived.
    pub fn is_safer_than(&self, other: &Self) -> bool {
        match (self.data_loss.zip(other.data_loss), self.survives.zip(other.survives)) {
            (Some((own, theirs)), _) => SAFER * own < theirs,
            (None, survived) => survived.is_some_and(|(own, theirs)| own > theirs),
        }
    }

    /// Whether it does with fewer fast devices than the other, and is about as safe or safer.
    pub fn spares_ssds_of(&self, other: &Self) -> bool {
        self.fast_devices < other.fast_devices && !other.is_safer_than(self)
    }

    /// Orders outlooks from the safest on, and is the same for those that are about as safe.
    pub fn risk_class(&self) -> i64 {
        match self.data_loss {
            Some(chance) => chance.log(SAFER).floor().max(-1e4) as i64,
            None => -(self.survives.unwrap_or(0) as i64),
        }
    }

    /// Whether it is about as safe, as large and as cheap as the other, or better.
    pub fn offers_all_of(&self, other: &Self) -> bool {
        let space = |outlook: &Self| outlook.usable_bytes.map_or(0.0, |size| size.0 as f64);
        !other.is_safer_than(self)
            && space(self) >= ABOUT_AS_LARGE * space(other)
            && self.price <= other.price
            && self.fast_devices <= other.fast_devices
    }
}

impl Grounds<'_> {
    /// `trials` are the configuration's own. Without any, a rebuild's rate is assumed or guessed.
    pub fn outlook(self, configuration: &Configuration, trials: &[&Trial]) -> Outlook {
        let survives = survives(configuration, self.machine);
        let Some((stack, disks)) = partial::whole_stack(configuration, self.machine) else {
            return Outlook { survives, ..Outlook::default() };
        };
        let members = stack.disks(&disks);
        let usable_bytes =
            Some(stack.capacity()).filter(|size| size.0 > 0 && Disk::smallest(&members).is_some());
        let measured =
            self.idle_rebuild().and_then(|workload| self.hours(configuration, trials, workload));
        let rebuild_hours = measured.or_else(|| hours::guessed(&stack, &members, self.assumed));
        let bytes = hours::bytes_to_rebuild(&stack, &members, self.assumed);
        let rebuild =
            if survives == Some(0) && stack.repair().is_none_or(|one| one.rebuild.is_none()) {
                Some((0.0, 0.0))
            } else {
                rebuild_hours.zip(bytes)
            };
        let (fast, wait) = (stack.fast(&disks), self.assumed.replacement.as_secs_f64() / 3600.0);
        let chances = rebuild.map(|(hours, bytes)| {
            // Nobody has to bring a disk before a distributed spare is rebuilt.
            let has_spare = stack.raid.spare_speedup().is_some();
            let members = Exposure { hours: if has_spare { hours } else { wait + hours }, bytes };
            let bytes = Disk::smallest(&fast).map_or(0.0, |size| size.0 as f64);
            let fast = Exposure { hours: wait + FAST_REBUILD_HOURS, bytes };
            Chances::of(&stack.reliance(), self.assumed, members, fast)
        });
        let price = self.price(&stack);
        let has_ssd = members.iter().any(|disk| disk.is_ssd());
        let lives =
            [has_ssd.then(|| self.ssd_life(&stack, trials)), self.fast_life(&stack, trials)];
        let lives: Option<Vec<_>> = lives.into_iter().flatten().collect();
        Outlook {
            usable_bytes,
            survives,
            rebuild_hours,
            rebuild_is_measured: measured.is_some(),
            array_loss: chances.map(|chances| chances.array_loss),
            data_loss: chances.map(|chances| chances.data_loss),
            price,
            price_per_tb: price.zip(usable_bytes).map(|(price, size)| price * 1e12 / size.0 as f64),
            ssd_life_years: lives.and_then(|lives| lives.into_iter().reduce(f64::min)),
            fast_devices: stack.tiering.as_ref().map_or(0, |tiering| tiering.count()),
            wears_nothing: !has_ssd
                && stack.tiering.is_none()
                && members.iter().any(|disk| disk.sector > Size(0)),
        }
    }

    /// `None` unless each role that it uses has a price.
    fn price(&self, stack: &Stack) -> Option<f64> {
        let members = stack.reliance().only(Role::Member).drives().count() as f64;
        let fast = stack.tiering.as_ref().map(|tiering| tiering.count() as f64);
        let of_fast = fast.map_or(Some(0.0), |count| Some(count * self.assumed.fast.price?));
        Some(members * self.assumed.disks.price? + of_fast?)
    }

    fn idle_rebuild(&self) -> Option<&Workload> {
        self.workloads.iter().find(|one| one.task() == Some(Task::Rebuild) && one.beside.is_none())
    }

    /// How long a rebuild or a scrub takes on whole disks, going by the slices that were measured.
    pub fn hours(
        self,
        configuration: &Configuration,
        trials: &[&Trial],
        workload: &Workload,
    ) -> Option<f64> {
        let is_slice = |one: &&Measurement| {
            one.workload == workload.name && !one.flags.contains(&Flag::TooShort)
        };
        let slices: Vec<_> = sound(trials).filter(is_slice).collect();
        let disks: &[Disk] = &self.machine.filter(|_| !slices.is_empty())?.disks;
        let stack = Stack::of(configuration, disks, Usage::TRIAL)?;
        let scaled = |slice| hours::scaled(&stack, &stack.disks(disks), self.assumed, slice);
        Average::Geometric.of(slices.into_iter().filter_map(scaled))
    }

    /// The members share the writes evenly. Where their amplification was not measured, it is that
    /// of whole stripes.
    fn ssd_life(&self, stack: &Stack, trials: &[&Trial]) -> Option<f64> {
        let members = stack.raid.members as f64;
        let measured = self.amplification(Metric::Amplification, trials);
        let amplification = measured.unwrap_or(members / stack.redundancy().data_members);
        let endurance = self.assumed.disks.endurance.or(self.assumed.fast.endurance)?;
        self.years(endurance, amplification / members)
    }

    /// `None` without fast devices. How much of a load reaches them can only be measured.
    fn fast_life(&self, stack: &Stack, trials: &[&Trial]) -> Option<Option<f64>> {
        let count = stack.tiering.as_ref()?.count() as f64;
        let measured = self.amplification(Metric::FastAmplification, trials);
        Some(
            self.assumed.fast.endurance.zip(measured).and_then(|(endurance, amplification)| {
                self.years(endurance, amplification / count)
            }),
        )
    }

    /// As measured, by the recorded load if there is one.
    fn amplification(&self, metric: Metric, trials: &[&Trial]) -> Option<f64> {
        let recorded = self.workloads.iter().find(|one| one.recording().is_some());
        let typical = sound(trials).filter(|one| recorded.is_none_or(|it| it.name == one.workload));
        Average::Geometric.of(typical.filter_map(|one| metric.value(one)))
    }

    /// Of an SSD that takes so many bytes for each byte that the server writes.
    fn years(&self, endurance: Size, amplification: f64) -> Option<f64> {
        let yearly = 365.25 * self.assumed.daily_writes(self.workloads)? * amplification;
        Some(endurance.0 as f64 / yearly).filter(|years| years.is_finite())
    }
}

/// The measurements that no flag disqualifies.
fn sound<'a>(trials: &[&'a Trial]) -> impl Iterator<Item = &'a Measurement> {
    trials
        .iter()
        .flat_map(|trial| trial.measurements.iter().filter(|one| trial.disqualifier(one).is_none()))
}
