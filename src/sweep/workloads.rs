//! The `benchmark:` section, and the workloads that its lists expand to.

use std::{collections::HashSet, time::Duration};

use anyhow::Result;
use itertools::Itertools;
use strum::VariantNames;

use super::document::{Document, Fields, Node};
use crate::model::{Benchmark, Fsync, Kind, Size, Workload, bad_input, spelling};

pub(super) const OPTIONS: [&str; 9] =
    ["block", "read", "depth", "jobs", "direct", "fsync", "size", "duration", "files"];

const MOST_WORKLOADS: usize = 256;
const MOST_IN_FLIGHT: u64 = 4096;
const LARGEST_BUFFERS: Size = Size::mib(4096);
/// What `sync_write` writes before its fsync, unless told otherwise.
const SYNC_WRITE_SIZE: Size = Size::mib(32);

/// The benchmark as typed. The default data size is settled once the devices are known.
#[derive(Debug, Clone)]
pub struct BenchmarkDraft {
    pub size: Option<Size>,
    pub repeats: u32,
    /// Those of size zero take the benchmark's.
    workloads: Vec<Workload>,
}

#[derive(Clone, Copy)]
struct Defaults {
    duration: Duration,
    files: u64,
}

impl BenchmarkDraft {
    pub const DEFAULT_SIZE: Size = Size::mib(2048);
    const DEFAULTS: Defaults = Defaults { duration: Duration::from_secs(10), files: 16384 };

    pub(super) fn parse(node: Option<&Node>) -> Result<Self> {
        let mut settings = Self { size: None, repeats: 3, workloads: Vec::new() };
        let mut defaults = Self::DEFAULTS;
        let mut listed = Vec::new();
        if let Some(node) = node {
            let fields = node.fields(&["size", "duration", "files", "repeats", "workloads"])?;
            settings.size = fields.parse("size", data_size)?;
            let repeats = fields.parse("repeats", |text| spelling::count(text, 1..=1000))?;
            settings.repeats = repeats.map_or(settings.repeats, |repeats| repeats as u32);
            defaults.duration =
                fields.parse("duration", spelling::duration)?.unwrap_or(defaults.duration);
            defaults.files = fields.parse("files", file_count)?.unwrap_or(defaults.files);
            listed = fields.get("workloads").map(Node::items).transpose()?.unwrap_or_default();
        }
        settings.add_all(&listed, defaults)?;
        Ok(settings)
    }

    /// From the command line, where each workload is a name or a YAML map.
    pub fn from_arguments(
        workloads: &[String],
        size: Option<Size>,
        duration: Option<Duration>,
        files: Option<u64>,
    ) -> Result<Self> {
        let defaults = Defaults {
            duration: duration.unwrap_or(Self::DEFAULTS.duration),
            files: files.unwrap_or(Self::DEFAULTS.files),
        };
        let documents: Vec<_> =
            workloads.iter().map(|text| Document::parse("--workload", text)).try_collect()?;
        let mut settings = Self { size, repeats: 1, workloads: Vec::new() };
        settings.add_all(&documents.iter().map(Document::root).collect_vec(), defaults)?;
        Ok(settings)
    }

    fn add_all(&mut self, nodes: &[Node], defaults: Defaults) -> Result<()> {
        let bonnie = || Kind::BONNIE.map(|kind| built_in(kind, defaults)).to_vec();
        let mut names = HashSet::new();
        for node in nodes {
            let made = match node.is_map() {
                true => own(node, defaults)?,
                false if node.text()?.eq_ignore_ascii_case("bonnie") => bonnie(),
                false => vec![built_in(node.parse(built_in_kind)?, defaults)],
            };
            for workload in made {
                if !names.insert(workload.name.to_lowercase().replace('-', "_")) {
                    return Err(node.error(format!("two workloads are named `{}`", workload.name)));
                }
                self.workloads.push(workload);
            }
            if self.workloads.len() > MOST_WORKLOADS {
                return Err(node.error(format!("the limit is {MOST_WORKLOADS} workloads")));
            }
        }
        if nodes.is_empty() {
            self.workloads = bonnie();
        }
        Ok(())
    }

    pub fn names(&self) -> Vec<&str> {
        self.workloads.iter().map(|workload| workload.name.as_str()).collect()
    }

    pub(super) fn longest_duration(&self) -> Duration {
        self.workloads.iter().map(|workload| workload.duration).max().unwrap_or_default()
    }

    pub fn uses_many_files(&self) -> bool {
        self.workloads.iter().any(|workload| workload.kind.uses_many_files())
    }

    /// The default data size, or the largest power of two that stays within `room`.
    pub fn size_within(room: Size) -> Size {
        Size(1 << room.0.max(Size::mib(1).0).ilog2()).min(Self::DEFAULT_SIZE)
    }

    pub fn with_size(&self, size: Size) -> Result<Benchmark> {
        let mut workloads = self.workloads.clone();
        for workload in &mut workloads {
            workload.size = match (workload.size, workload.kind) {
                (Size(0), Kind::SyncWrite) => size.min(SYNC_WRITE_SIZE).max(workload.least_size()),
                (Size(0), _) => size,
                (own, _) => own,
            };
            let Workload { name, size, .. } = &*workload;
            let least = workload.least_size();
            if *size < least && !workload.kind.is_metadata() {
                return Err(bad_input!(
                    "`{name}` has {size} of data, but its block x depth x jobs is {least}; raise \
                     `size`"
                ));
            }
        }
        Ok(Benchmark { size, repeats: self.repeats, workloads })
    }
}

pub fn data_size(text: &str) -> Result<Size, String> {
    match text.parse()? {
        size if size >= Size::kib(4) => Ok(size),
        _ => Err(format!("`{text}` is too little data; give 4K or more")),
    }
}

pub fn file_count(text: &str) -> Result<u64, String> {
    spelling::count(text, 1..=1_000_000_000)
}

pub(super) fn built_in_names() -> impl Iterator<Item = &'static str> {
    Kind::VARIANTS.iter().copied().filter(|name| !name.parse().is_ok_and(Kind::is_pattern))
}

fn built_in_kind(text: &str) -> Result<Kind, String> {
    spelling::variant(spelling::word(text, &built_in_names().collect_vec())?)
}

fn built_in(kind: Kind, Defaults { duration, files }: Defaults) -> Workload {
    Workload {
        name: kind.to_string(),
        kind,
        read_percent: 100.0,
        block: match kind {
            Kind::CharWrite | Kind::CharRead => Size(1),
            Kind::SyncWrite | Kind::Random => Size::kib(4),
            Kind::SmallFiles => Size::kib(16),
            Kind::Sequential => Size::mib(1),
            _ => Size::kib(8),
        },
        depth: 1,
        jobs: if kind == Kind::Seeks { 5 } else { 1 },
        direct: kind.is_random(),
        fsync: if kind == Kind::SmallFiles { Fsync::Each } else { Fsync::End },
        size: Size(0),
        duration,
        files,
    }
}

fn own_kind(node: &Node, fields: &Fields) -> Result<Kind> {
    match (fields.get("use"), fields.get("pattern")) {
        (Some(varied), None) => varied.parse(built_in_kind),
        (None, Some(pattern)) if fields.get("read").is_some() => pattern
            .parse(|text| spelling::variant(spelling::word(text, &["sequential", "random"])?)),
        (None, Some(_)) => Err(node.error("a pattern needs `read:`, from 0% to 100%")),
        _ => Err(node.error("give either `use:` with a built-in workload, or `pattern:`")),
    }
}

fn own(node: &Node, defaults: Defaults) -> Result<Vec<Workload>> {
    let fields = node.fields(&[&["name", "use", "pattern"][..], &OPTIONS].concat())?;
    let mut first = built_in(own_kind(node, &fields)?, defaults);
    first.name = fields.parse("name", spelling::identifier)?.unwrap_or(first.name);
    let mut workloads = vec![first];
    for (option, values) in OPTIONS.iter().filter_map(|key| Some((*key, fields.get(key)?))) {
        let items = values.items()?;
        if workloads.len() * items.len() > MOST_WORKLOADS {
            return Err(values.error(format!("the limit is {MOST_WORKLOADS} workloads")));
        }
        let vary = |(workload, item): (&Workload, &Node)| -> Result<Workload> {
            let mut workload = workload.clone();
            let suffix = item.parse(|text| set(&mut workload, option, text))?;
            if values.is_list() {
                workload.name = format!("{}-{suffix}", workload.name);
            }
            Ok(workload)
        };
        workloads = workloads.iter().cartesian_product(&items).map(vary).try_collect()?;
    }
    workloads.iter().try_for_each(check).map_err(|cause| node.error(cause))?;
    Ok(workloads)
}

/// Sets one option, and says what it adds to the name when it comes from a list.
fn set(workload: &mut Workload, option: &str, text: &str) -> Result<String, String> {
    let kind = workload.kind;
    let applies = match option {
        "read" => kind.is_pattern(),
        "files" => kind.uses_many_files(),
        "block" | "size" => !kind.is_metadata(),
        "depth" | "direct" => !kind.uses_many_files() && !kind.is_per_character(),
        _ => true,
    };
    if !applies {
        return Err(format!("`{option}` means nothing for {kind}"));
    }
    fn store<T: Copy>(field: &mut T, value: T) -> T {
        *field = value;
        value
    }
    Ok(match option {
        "block" => store(&mut workload.block, text.parse()?).to_string(),
        "read" => format!("read{}", store(&mut workload.read_percent, spelling::percentage(text)?))
            .replace('.', "_"),
        "depth" => format!("depth{}", store(&mut workload.depth, spelling::count(text, 1..=1024)?)),
        "jobs" => format!("jobs{}", store(&mut workload.jobs, spelling::count(text, 1..=256)?)),
        "direct" if store(&mut workload.direct, spelling::switch(text)?) => "direct".into(),
        "direct" => "buffered".into(),
        "fsync" => format!("fsync_{}", store(&mut workload.fsync, fsync(text, kind)?)),
        "size" => format!("size{}", store(&mut workload.size, data_size(text)?)),
        "files" => format!("files{}", store(&mut workload.files, file_count(text)?)),
        _ => {
            let duration = store(&mut workload.duration, spelling::duration(text)?);
            humantime::format_duration(duration).to_string().replace(' ', "")
        }
    })
}

fn fsync(text: &str, kind: Kind) -> Result<Fsync, String> {
    match spelling::switch(text) {
        Ok(true) if kind.is_pattern() || kind.uses_many_files() => Ok(Fsync::Each),
        Ok(true) => Ok(Fsync::End),
        Ok(false) => Ok(Fsync::Never),
        Err(_) => spelling::variant(text),
    }
}

fn check(workload: &Workload) -> Result<(), String> {
    let Workload { name, block, .. } = workload;
    if !(Size(1)..=Size::mib(256)).contains(block) {
        Err(format!("`{name}`: the block should be from 1B to 256M"))
    } else if workload.direct && block.0 % Size::SECTOR != 0 {
        Err(format!(
            "`{name}`: direct I/O needs whole sectors, and {block} is not; add `direct: false`"
        ))
    } else if workload.depth * workload.jobs > MOST_IN_FLIGHT {
        Err(format!("`{name}`: depth x jobs is over the limit of {MOST_IN_FLIGHT}"))
    } else if workload.least_size() > LARGEST_BUFFERS {
        Err(format!("`{name}`: block x depth x jobs is over the limit of {LARGEST_BUFFERS}"))
    } else {
        Ok(())
    }
}
