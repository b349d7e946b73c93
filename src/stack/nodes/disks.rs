//! The disks themselves, and their settings.

use itertools::Itertools;

use crate::{
    host::{BlockDevice, md},
    model::{Disk, Role, Size, Token},
    stack::{CACHE_TYPE, Job, Needs, Node, Output, Port, Reliance, Review, Step, Undo, tune},
};

const NR_REQUESTS: &str = "queue/nr_requests";
/// The kernel's ceiling for a scheduler's queue.
const LONGEST_QUEUE: u64 = 2048;

pub struct Disks {
    pub output: Output,
    pub scheduler: Option<String>,
    pub nr_requests: Option<u64>,
    pub write_cache: Option<bool>,
}

impl Disks {
    /// The disks at these places of the inventory.
    pub fn output_of(
        role: Role,
        places: &[usize],
        inventory: &[Disk],
        limit: Option<Size>,
    ) -> Output {
        // Partitions of one drive fail together.
        let drive = |place: usize| {
            let whole = inventory.get(place)?.part_of.as_ref()?;
            inventory.iter().position(|other| other.part_of.as_ref() == Some(whole))
        };
        let reliances =
            places.iter().map(|place| Reliance::on(drive(*place).unwrap_or(*place), role));
        Output {
            port: if role == Role::Fast { Port::FAST } else { Port::MEMBERS },
            role,
            reliances: reliances.collect(),
            sizes: places.iter().filter_map(|place| Some(inventory.get(*place)?.size)).collect(),
            limit,
            stripe: None,
            data_members: 1.0,
        }
    }

    fn queue_limit(&self, disk: &Disk) -> Option<String> {
        let (length, queue, path) = (self.nr_requests?, disk.queue?, &disk.path);
        let is_scheduled =
            self.scheduler.as_ref().map_or(queue.is_scheduled, |name| name != "none");
        if is_scheduled {
            (length > LONGEST_QUEUE)
                .then(|| format!("nr_requests is {LONGEST_QUEUE} at most under a scheduler"))
        } else if length > queue.tags {
            Some(format!(
                "without a scheduler, nr_requests is at most the {} tags of {path}; lower it, or set \
             `scheduler`",
                queue.tags
            ))
        } else {
            queue.shares_tags.then(|| {
            format!(
                "without a scheduler, nr_requests would resize the tags that {path} shares with \
                 the other disks of its controller; set `scheduler`"
            )
        })
        }
    }
}

impl Node for Disks {
    fn output(&self) -> Output {
        self.output.clone()
    }

    fn needs(&self) -> Needs {
        let scheduler = self.scheduler.clone().filter(|scheduler| scheduler != "none");
        Needs { drivers: scheduler.into_iter().collect(), ..Needs::default() }
    }

    fn review(&self, review: &mut Review) {
        if self.scheduler.is_some() || self.nr_requests.is_some() {
            review.require_of_disks(|disk| disk.has_queue, "has no request queue to tune");
        }
        if self.write_cache.is_some() {
            review.require_of_disks(
                |disk| disk.cache_attribute.is_some(),
                "has no write cache that Linux can switch; a hook can call its vendor's tool",
            );
        }
        for disk in &review.disks {
            review.limits.extend(self.queue_limit(disk));
            review.sectors.push((disk.sector, format!("{} has sectors of", disk.path)));
        }
        if let Some((small, large)) =
            review.disks.iter().minmax_by_key(|disk| disk.size).into_option()
            && small.size > Size(0)
            && !small.is_as_large_as(large)
        {
            review.notes.push(format!(
                "the members differ in size, from {} ({}) to {} ({}), and most levels use only as \
                 much of each as the smallest has",
                small.size.as_capacity(),
                small.path,
                large.size.as_capacity(),
                large.path
            ));
        }
        let find = |is_it: fn(&&&Disk) -> bool| review.disks.iter().find(is_it);
        if let Some((slow, fast)) = find(|disk| disk.rotates).zip(find(|disk| disk.is_ssd())) {
            review.notes.push(format!(
                "the members differ in kind: {} is a hard disk and {} an SSD, so the array goes at \
                 the pace of the hard disk",
                slow.path, fast.path
            ));
        }
        let partitions =
            review.disks.iter().filter_map(|one| Some((one.part_of.as_ref()?, &one.path)));
        for (_, paths) in partitions.into_group_map().into_iter().sorted() {
            if paths.len() > 1 {
                review.notes.push(format!(
                    "{} are partitions of one disk, so they share its speed and fail together",
                    paths.iter().join(" and ")
                ));
            }
        }
    }

    fn build(&self, _: Job) -> Result<Vec<Step>, String> {
        let cache = |on| if on { "write back" } else { "write through" }.to_owned();
        let settings = [
            ("queue/scheduler", self.scheduler.clone()),
            (NR_REQUESTS, self.nr_requests.map(|requests| requests.to_string())),
            (CACHE_TYPE, self.write_cache.map(cache)),
        ];
        let mut steps = tune(self.output.port, settings);
        // A new scheduler resets nr_requests, so it is set first and put back first.
        if let Some(scheduler) = steps.first_mut().filter(|_| self.scheduler.is_some()) {
            scheduler.undo.insert(0, Undo::Restore(NR_REQUESTS.into()));
        }
        Ok(steps)
    }

    /// A trial is handed its disks, so it need not look for them.
    fn recognise(&self, device: &BlockDevice, token: Option<Token>) -> Option<u16> {
        (token.is_none() && device.slaves().is_empty() && !md::is_array(device)).then_some(0)
    }
}
