//! A stack's nodes in the order of building, and what follows from all of them together.

use anyhow::Result;
use itertools::Itertools;

use super::{
    Conditions, Devices, Failure, Flaw, Job, Mismatch, Name, Names, Needs, Node, Output, Port,
    Production, Purpose, Raid, Reliance, Repair, Review, SlowStep, Standing, Step, Tiering,
    filesystems::Options, nodes::mapping,
};
use crate::{
    host::BlockDevice,
    model::{Axis, Level, Machine, Redundancy, Role, Site, Size, Task, Token, Workload},
};

pub struct Stack {
    pub raid: Raid,
    pub filesystem: Options,
    pub conditions: Conditions,
    pub tiering: Option<Tiering>,
    /// What the drives' write cache is set to, unless it is left alone.
    pub(super) write_cache: Option<bool>,
    /// The places of its disks among the machine's.
    pub(super) disks: Vec<usize>,
    /// Each node comes after those that it stands on.
    pub(super) nodes: Vec<(Box<dyn Node>, Output)>,
    pub(super) top: Output,
}

impl Stack {
    fn nodes(&self) -> impl DoubleEndedIterator<Item = &dyn Node> {
        self.nodes.iter().map(|(node, _)| &**node)
    }

    /// Its members out of `all`, which is in the order of the machine's.
    pub fn disks<'a, T>(&self, all: &'a [T]) -> Vec<&'a T> {
        self.disks.iter().filter_map(|place| all.get(*place)).collect()
    }

    /// The same for its fast devices.
    pub fn fast<'a, T>(&self, all: &'a [T]) -> Vec<&'a T> {
        let places = self.tiering.iter().flat_map(|tiering| &tiering.places);
        places.filter_map(|place| all.get(*place)).collect()
    }

    /// Its members, and then its fast devices.
    pub fn drives<'a, T>(&self, all: &'a [T]) -> Vec<&'a T> {
        [self.disks(all), self.fast(all)].concat()
    }

    /// Something for each of its drives, by their ports.
    pub fn by_role<T>(&self, mut drives: Vec<T>) -> [(Port, Vec<T>); 2] {
        let fast = drives.split_off(self.disks.len().min(drives.len()));
        [(Port::MEMBERS, drives), (Port::FAST, fast)]
    }

    /// The devices that are measured, or that hold the filesystem.
    pub fn top(&self) -> Port {
        self.top.port
    }

    /// Its ports from the bottom up, each with the number of its devices.
    pub fn ports(&self) -> impl Iterator<Item = (Port, usize)> {
        let outputs = self.nodes.iter().map(|(_, output)| (output.port, output.count() as usize));
        outputs.unique_by(|(port, _)| *port)
    }

    /// The whole stack for people, such as `RAID6 of 8 disks, 256K chunk, xfs`.
    pub fn in_words(&self) -> String {
        let above = self.nodes().filter_map(Node::words);
        std::iter::once(self.raid.in_words()).chain(above).join(", ")
    }

    pub fn reliance(&self) -> Reliance {
        Reliance::on_all(&*self.top.reliances)
    }

    pub fn redundancy(&self) -> Redundancy {
        let failures_survived = self.reliance().survives();
        Redundancy { data_members: self.top.data_members, failures_survived }
    }

    /// The size of the top device, or what a filesystem's own RAID offers. It is 0 without disks.
    pub fn capacity(&self) -> Size {
        self.top.sizes.first().copied().unwrap_or_default()
    }

    /// The stripe that a write must cover whole to need no parity reads.
    pub fn parity_stripe(&self) -> Option<Size> {
        self.top.stripe?.parity_row
    }

    /// Why what a program has synced can be lost at a power cut.
    pub fn drops_flushes(&self, has_volatile_cache: bool) -> Option<String> {
        self.filesystem.drops_flushes(self.write_cache.unwrap_or(has_volatile_cache))
    }

    /// A sentence for each choice that trades safety for speed.
    pub fn risks(&self) -> Vec<String> {
        let mut risks = Vec::new();
        if self.raid.members > 1 && self.reliance().only(Role::Member).survives() == 0 {
            let cause = match self.raid.level {
                Level::Raid0 => "RAID0",
                Level::None => "Striped LVM",
                _ => "Its metadata",
            };
            risks.push(format!("{cause} has no redundancy: one failed disk loses everything."));
        }
        risks.extend(self.filesystem.risks(self.write_cache != Some(false)));
        risks.extend(self.tiering.iter().flat_map(|tiering| tiering.cautions(self.raid)));
        risks
    }

    /// Why no machine could build it from so many devices.
    pub fn flaw(&self, devices: usize) -> Option<Flaw> {
        (self.raid.flaw(self.conditions.state, devices))
            .or_else(|| self.nodes().find_map(Node::flaw))
            .or_else(|| Some((Axis::MkfsOptions, self.steps(Token::NIL, Size(0)).err()?)))
    }

    pub fn needs(&self) -> Needs {
        let each = self.nodes().map(Node::needs).collect_vec();
        Needs {
            drivers: each.iter().flat_map(|one| one.drivers.clone()).unique().collect(),
            programs: each.iter().flat_map(|one| one.programs.clone()).unique().collect(),
            space: Size(each.iter().map(|one| one.space.0).sum()),
        }
    }

    pub fn review<'a>(&self, machine: &'a Machine) -> Review<'a> {
        let mut review =
            Review::new(machine, self.disks(&machine.disks), self.fast(&machine.disks));
        self.nodes().for_each(|node| node.review(&mut review));
        review
    }

    /// The space that a trial with so much data uses of a disk, unless it uses all.
    pub fn member_size(&self, data: Size, disk: Size) -> Option<Size> {
        let Conditions { member_size, zone, .. } = self.conditions;
        member_size.or_else(|| mapping::zone_size(zone, self.share_of(data), disk))
    }

    pub fn slow_steps(&self, member: Size, pace: f64) -> Vec<SlowStep> {
        self.nodes().filter_map(|node| node.slow_step(member, pace)).collect()
    }

    fn share_of(&self, data: Size) -> Size {
        Size((data.0 as f64 / self.top.data_members) as u64)
    }

    /// Everything between marked, blank members and a stack that is ready to measure `data` on.
    pub fn steps(&self, token: Token, data: Size) -> Result<Vec<Step>, String> {
        self.steps_for(self.job(token, data, data, &Site::default()))
    }

    pub fn trial_job<'a>(&self, token: Token, workloads: &[Workload], site: &'a Site) -> Job<'a> {
        let data = Workload::space_for(workloads);
        self.job(token, data, Workload::space_behind_tier(workloads), site)
    }

    fn job<'a>(&self, token: Token, data: Size, behind_tier: Size, site: &'a Site) -> Job<'a> {
        Job { data, share: self.share_of(data), behind_tier, ..Job::new(token, site) }
    }

    /// The same with the names that the stack has at `site`.
    pub fn steps_at(&self, site: &Site) -> Result<Vec<Step>, String> {
        self.steps_for(Job::new(Token::NIL, site))
    }

    /// A node is tuned before the next is built, which may go by what it finds.
    pub fn steps_for(&self, job: Job) -> Result<Vec<Step>, String> {
        let mut steps: Vec<_> =
            self.nodes().map(|node| node.build(job)).flatten_ok().try_collect()?;
        steps.extend(self.nodes().flat_map(|node| node.condition(job)));
        Ok(steps)
    }

    pub fn repair(&self) -> Option<Repair> {
        self.nodes().find_map(Node::repair)
    }

    /// Whether a trial of this stack runs the workload. It leaves out the others.
    pub fn can_run(&self, workload: &Workload) -> bool {
        let can_do = |task| self.repair().is_some_and(|repair| repair.procedure(task).is_some());
        (!self.filesystem.kind.is_raw() || !workload.needs_filesystem())
            && workload.task().is_none_or(can_do)
    }

    /// Whether the workload needs a build of its own. See [`Repair::needs_early_failure`].
    pub fn needs_early_failure(&self, workload: &Workload) -> bool {
        workload.task() == Some(Task::Rebuild)
            && self.repair().is_some_and(|repair| repair.needs_early_failure)
    }

    /// Under `zone: all`, how much of a member lies on one round of the disk's bands.
    pub fn lap(&self, data: Size) -> Option<Size> {
        mapping::lap(self.conditions.zone, self.conditions.member_size, self.share_of(data))
    }

    /// Makes every node forget what it has cached.
    pub fn eviction(&self) -> Vec<Step> {
        self.nodes().rev().flat_map(Node::eviction).collect()
    }

    /// Keeps files' data out of the nodes' own caches, or lets it back in.
    pub fn caching(&self, is_off: bool) -> Vec<Step> {
        self.nodes().flat_map(|node| node.caching(is_off)).collect()
    }

    /// See [`Node::resting`].
    pub fn resting(&self, rests: bool, token: Token) -> Vec<Step> {
        let site = Site::default();
        self.nodes().flat_map(|node| node.resting(rests, Job::new(token, &site))).collect()
    }

    /// A trial's steps as lines for people. `disks` has a word for each of its drives.
    pub fn describe(&self, steps: &[Step], token: Token, disks: Vec<String>) -> Vec<String> {
        let site = Site::default();
        let job = Job::new(token, &site);
        let names = Names::in_trial(token, self.paths(job, disks, |name| name.test), Purpose::Show);
        steps.iter().filter_map(|step| names.describe(step)).collect()
    }

    /// What build.sh calls everything. `disks` has a word for each of its drives.
    pub fn names_at(&self, site: &Site, disks: Vec<String>) -> Names {
        let job = Job::new(Token::NIL, site);
        Names::in_production(site, self.paths(job, disks, |name| name.production))
    }

    fn paths(&self, job: Job, disks: Vec<String>, pick: fn(Name) -> String) -> Devices<String> {
        let made = self.nodes.iter().filter_map(|(node, output)| {
            let paths = (0..output.count() as u16).map(|part| node.path(part, job).map(pick));
            Some((output.port, paths.collect::<Option<_>>()?))
        });
        made.chain(self.by_role(disks)).collect()
    }

    /// The port that a trial's device belongs to, and its place there.
    pub fn recognise(&self, device: &BlockDevice, token: Token) -> Option<(Port, u16)> {
        let mut nodes = self.nodes.iter();
        nodes.find_map(|(node, output)| Some((output.port, node.recognise(device, Some(token))?)))
    }

    /// The port that a device in production belongs to, going by its kind and its role.
    pub fn port_of(&self, device: &BlockDevice, role: Role) -> Option<Port> {
        let mut nodes = self.nodes.iter().filter(|(_, output)| output.role == role);
        nodes.find_map(|(node, output)| node.recognise(device, None).map(|_| output.port))
    }

    pub fn failure(&self, devices: &Devices<BlockDevice>, is_built: bool) -> Option<Failure> {
        self.nodes().find_map(|node| node.failure(devices, is_built))
    }

    pub fn production(&self, site: &Site, names: &Names) -> Production {
        let each = self.nodes().map(|node| node.production(site, names));
        each.fold(Production::default(), Production::under)
    }

    pub fn check_boot(&self, standing: &Standing) -> Vec<Result<Vec<Mismatch>>> {
        self.nodes().rev().flat_map(|node| node.check_boot(standing)).collect()
    }
}
