//! The imported ZFS pools, and the ARC's statistics. Everything here only reads.

use std::{collections::BTreeMap, fmt, fs, path::Path, time::Duration};

use anyhow::Result;
use itertools::Itertools;

use super::{BlockDevice, Program, files, signals};
use crate::model::Size;

const STATISTICS: &str = "/proc/spl/kstat/zfs";

pub struct Pool {
    pub name: String,
    pub is_degraded: bool,
    /// A scrub or a resilver is under way.
    pub is_scanning: bool,
    /// So far, by a resilver that is under way.
    pub resilvered: Option<Size>,
    /// The bytes and the whole seconds of dRAID's last rebuild, once that has ended.
    pub rebuilt: Option<(Size, u64)>,
    /// What a scrub that is under way has read so far.
    pub scrubbed: Option<Size>,
    /// The pool itself, its vdevs and their devices, and then its logs, caches and spares.
    rows: Vec<Row>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Vdev {
    pub kind: VdevKind,
    pub width: u64,
}

/// It is shown as zpool names it.
#[derive(Debug, Clone, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum VdevKind {
    Disk,
    Mirror,
    /// With so many parity disks.
    #[strum(to_string = "raidz{0}")]
    Raidz(u64),
    #[strum(to_string = "draid{parity}:{data}d:{children}c:{spares}s")]
    Draid {
        parity: u64,
        data: u64,
        children: u64,
        spares: u64,
    },
    /// Any other, such as `logs mirror`.
    #[strum(to_string = "{0}")]
    Other(String),
}

impl VdevKind {
    fn named(name: &str) -> Self {
        let raidz = name.strip_prefix("raidz").and_then(|parity| parity.parse().ok());
        match name {
            "" => Self::Disk,
            "mirror" => Self::Mirror,
            _ => raidz.map_or_else(|| Self::Other(name.into()), Self::Raidz),
        }
    }
}

impl fmt::Display for Vdev {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            VdevKind::Disk => self.kind.fmt(f),
            kind => write!(f, "{kind} of {}", self.width),
        }
    }
}

struct Row {
    depth: usize,
    name: String,
    is_online: bool,
    has_errors: bool,
}

/// Known from the kernel, so that zpool is never made to load the module.
pub fn is_imported(name: &str) -> bool {
    Path::new(STATISTICS).join(name).is_dir()
}

/// Empty where zpool cannot tell. The kernel still refuses a device that a pool has open.
pub fn pools() -> Vec<Pool> {
    let has_any = files::paths_in(Path::new(STATISTICS)).any(|path| path.is_dir());
    if has_any { status(None).unwrap_or_default() } else { vec![] }
}

fn status(name: Option<&str>) -> Result<Vec<Pool>> {
    let args = ["status", "-PL"].into_iter().chain(name);
    let text = Program::new("zpool", args).uninterruptible().run()?;
    Ok(text.split("  pool: ").filter_map(Pool::parse).collect())
}

/// Those of a pool if `program` is zpool, and of a dataset if it is zfs. Sizes are in bytes.
pub fn properties(program: &str, name: &str) -> Result<BTreeMap<String, String>> {
    let listing =
        Program::new(program, ["get", "-Hp", "-o", "property,value", "all", name]).run()?;
    let pairs = listing.lines().filter_map(|line| line.split_once('\t'));
    Ok(pairs.map(|(property, value)| (property.into(), value.into())).collect())
}

/// The kernel stops all I/O to a pool that has lost more than it can spare.
pub fn is_suspended(name: &str) -> bool {
    let state = fs::read_to_string(Path::new(STATISTICS).join(name).join("state"));
    // With `failmode=continue`, OpenZFS 2.1 says so only by this code in the pool's status.
    let has_failed = || {
        let status = Program::new("zpool", ["status", name]).uninterruptible().run();
        status.is_ok_and(|status| status.contains("ZFS-8000-JQ"))
    };
    state.is_ok_and(|state| state.trim() == "SUSPENDED" || has_failed())
}

/// Returns once all that the pool has in memory is in its place on the disks.
pub fn sync(pool: &str, limit: Duration) -> Result<()> {
    Program::new("zpool", ["sync", pool]).limit(limit).run().map(drop)
}

/// The sum of these counters in a file of statistics.
fn counted(path: &Path, names: &[&str]) -> Option<u64> {
    let table = fs::read_to_string(path).ok()?;
    let rows = table.lines().filter_map(|line| line.split_whitespace().collect_tuple());
    let wanted = rows.filter(|(name, _, _)| names.contains(name));
    wanted.map(|(.., count)| count.parse::<u64>().ok()).sum()
}

/// The sum of these counters of the ARC, which all pools share.
pub fn arc_counters(names: &[&str]) -> Option<u64> {
    counted(&Path::new(STATISTICS).join("arcstats"), names)
}

/// How many records of files have been read from the disks, of any pool. From OpenZFS 2.3 on, direct
/// reads go past the ARC, and each pool counts them.
pub fn records_fetched() -> Option<u64> {
    let pools = fs::read_dir(STATISTICS).ok()?.flatten();
    let direct =
        pools.filter_map(|pool| counted(&pool.path().join("iostats"), &["direct_read_count"]));
    Some(arc_counters(&["demand_data_misses", "prefetch_data_misses"])? + direct.sum::<u64>())
}

/// From OpenZFS 2.2 on, data that the ARC was told not to keep stays in it for up to two seconds.
pub fn await_eviction() {
    let is_gone = || {
        anyhow::ensure!(arc_counters(&["uncached_evictable_data"]).unwrap_or(0) == 0);
        Ok(())
    };
    // Another pool's traffic can keep the counter above zero, but ours has gone by then.
    signals::retry(Duration::from_secs(3), is_gone).ok();
}

impl Pool {
    pub fn named(name: &str) -> Result<Self> {
        status(Some(name))?.pop().ok_or_else(|| anyhow::anyhow!("zpool has no status of {name}"))
    }

    fn parse(status: &str) -> Option<Self> {
        let (head, config) = status.split_once("\nconfig:")?;
        let table = config.lines().filter_map(|line| line.strip_prefix('\t')).skip(1);
        let row = |line: &str| {
            let mut words = line.split_whitespace();
            Some(Row {
                depth: (line.len() - line.trim_start().len()) / 2,
                name: words.next()?.into(),
                is_online: words.next().is_none_or(|state| ["ONLINE", "AVAIL"].contains(&state)),
                has_errors: (words.take(3))
                    .any(|count| count.starts_with(|first| ('1'..='9').contains(&first))),
            })
        };
        let amount =
            head.split_whitespace().tuple_windows().find(|(_, word)| *word == "resilvered,");
        // A sequential one names its vdev between the words.
        let resilvers =
            head.lines().any(|line| line.contains("resilver ") && line.contains("in progress"));
        let issued = head.split([',', '\t']).find(|part| part.contains(" issued"));
        let issued = issued.and_then(|part| part.split_whitespace().next()?.parse().ok());
        Some(Self {
            scrubbed: head.contains("scrub in progress").then(|| issued.unwrap_or_default()),
            name: head.lines().next()?.into(),
            is_degraded: !head.contains("state: ONLINE"),
            is_scanning: head.contains(" in progress"),
            resilvered: resilvers
                .then(|| amount.and_then(|(size, _)| size.parse().ok()).unwrap_or_default()),
            rebuilt: head.lines().find_map(Self::parse_rebuilt),
            rows: table.filter_map(row).collect(),
        })
    }

    /// Such as `scan: resilvered (draid2:4d:12c:1s-0) 86.5M in 00:00:44 with 0 errors`.
    fn parse_rebuilt(line: &str) -> Option<(Size, u64)> {
        let (_, size, _, time) = line.split_once("resilvered (")?.1.split(' ').next_tuple()?;
        let (hours, minutes, seconds) = time.split(':').flat_map(str::parse::<u64>).next_tuple()?;
        Some((size.parse().ok()?, (hours * 60 + minutes) * 60 + seconds))
    }

    fn devices_where(&self, wanted: fn(&Row) -> bool) -> impl Iterator<Item = BlockDevice> {
        let paths = self.rows.iter().filter(move |row| row.name.starts_with('/') && wanted(row));
        paths.filter_map(|row| BlockDevice::at(Path::new(&row.name)).ok()).unique()
    }

    /// With its spares, and those that are offline.
    pub fn devices(&self) -> Vec<BlockDevice> {
        self.devices_where(|_| true).collect()
    }

    /// Those of its log, special and cache vdevs.
    pub fn fast_devices(&self) -> Vec<BlockDevice> {
        let (mut class, mut fast) = ("", Vec::new());
        for Row { depth, name, .. } in self.rows.iter().skip(1) {
            if *depth == 0 {
                class = name;
            } else if ["logs", "special", "cache"].contains(&class) && name.starts_with('/') {
                fast.extend(BlockDevice::at(Path::new(name)));
            }
        }
        fast
    }

    /// Whether it also stands on something that is no block device of this machine.
    pub fn has_files(&self) -> bool {
        self.rows.iter().any(|row| row.name.starts_with('/') && Path::new(&row.name).is_file())
    }

    pub fn erring_device(&self) -> Option<BlockDevice> {
        self.devices_where(|row| row.has_errors).next()
    }

    pub fn absent_device(&self) -> Option<BlockDevice> {
        self.devices_where(|row| !row.is_online).next()
    }

    /// A log, cache or special vdev has that word before its kind. Spares do no work.
    pub fn vdevs(&self) -> Vec<Vdev> {
        let (mut vdevs, mut class) = (Vec::<Vdev>::new(), "");
        for Row { depth, name, .. } in
            self.rows.iter().skip(1).take_while(|row| row.name != "spares")
        {
            match (depth, vdevs.last_mut()) {
                (0, _) => class = name,
                (1, _) => {
                    let kind = name.rsplit_once('-').filter(|_| !name.starts_with('/'));
                    let width = u64::from(kind.is_none());
                    let kind = format!("{class} {}", kind.map_or("", |(kind, _)| kind));
                    vdevs.push(Vdev { kind: VdevKind::named(kind.trim()), width });
                }
                (2, Some(vdev)) => vdev.width += 1,
                _ => {}
            }
        }
        vdevs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scrub_has_come_as_far_as_it_has_issued_reads() {
        for line in [
            "9G scanned at 1G/s, 1.50G issued at 9M/s, 9G total",
            "9G / 9G scanned, 1.50G / 9G issued at 9M/s",
        ] {
            let status = format!("tank\n  scan: scrub in progress since Mon\n\t{line}\nconfig:\n");
            assert_eq!(Pool::parse(&status).unwrap().scrubbed, Some(Size::mib(1536)));
        }
    }

    #[test]
    fn a_draid_tells_how_long_its_rebuild_took_and_a_raidz_is_not_asked() {
        let rebuilt =
            |scan| Pool::parse(&format!("tank\n  scan: {scan}\nconfig:\n")).unwrap().rebuilt;
        let ended =
            rebuilt("resilvered (draid2:2d:12c:1s-0) 144M in 00:01:05 with 0 errors on Wed");
        assert_eq!(ended, Some((Size::mib(144), 65)));
        assert_eq!(rebuilt("resilvered 144M in 00:01:05 with 0 errors on Wed"), None);
    }

    #[test]
    fn a_replacement_is_one_member_and_a_log_is_no_data_vdev() {
        let status = "tank\n state: DEGRADED\n  scan: resilver in progress since Mon\n\
            \t1.50M resilvered, 2.00% done\nconfig:\n\n\tNAME STATE READ WRITE CKSUM\n\
            \ttank DEGRADED 0 0 0\n\t  mirror-0 DEGRADED 0 0 0\n\t    /dev/a ONLINE 0 1.2K 0\n\
            \t    replacing-1 DEGRADED 0 0 0\n\t      /dev/b/old OFFLINE 0 0 0\n\
            \t      /dev/b ONLINE 0 0 0  (resilvering)\n\tlogs\t\n\t  /dev/dm-3 ONLINE 0 0 0\n\
            \tspares\n\t  /dev/d AVAIL\n\nerrors: No known data errors\n";
        let pool = Pool::parse(status).unwrap();
        let vdevs = pool.vdevs().into_iter().map(|vdev| format!("{} {}", vdev.kind, vdev.width));
        assert_eq!(vdevs.collect_vec(), ["mirror 2", "logs 1"]);
        assert_eq!((pool.is_degraded, pool.resilvered), (true, Some(Size::kib(1536))));
        let erring = pool.rows.iter().filter(|row| row.has_errors).map(|row| &row.name);
        assert_eq!(erring.collect_vec(), ["/dev/a"]);
    }
}
