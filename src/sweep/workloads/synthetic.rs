//! A built-in workload or a pattern, as typed.

use anyhow::Result;
use itertools::Itertools;
use strum::VariantNames;

use super::{COMMON, Defaults, MOST_WORKLOADS, data_size, file_count};
use crate::{
    model::{BuiltIn, Fsync, Load, Size, Synthetic, Task, Workload, spelling},
    sweep::{Fields, Node, skew},
};

pub const OPTIONS: [&str; 13] = [
    "block",
    "read",
    "depth",
    "jobs",
    "direct",
    "fsync",
    "size",
    "duration",
    "files",
    "rate",
    "compressible",
    "warmup",
    "until",
];

/// Those of the other kinds are here for the hint at a misspelt key.
const KINDS: [&str; 5] = ["use", "pattern", "command", "fio", "recorded"];
const MOST_IN_FLIGHT: u64 = 4096;
const LARGEST_BUFFERS: Size = Size::mib(4096);

pub fn built_in_names() -> impl Iterator<Item = &'static str> {
    let tests =
        BuiltIn::VARIANTS.iter().filter(|name| !name.parse().is_ok_and(BuiltIn::is_pattern));
    tests.chain(Task::VARIANTS).copied()
}

pub(super) fn built_in_kind(text: &str) -> Result<BuiltIn, String> {
    spelling::variant(spelling::word(text, &built_in_names().collect_vec())?)
}

pub(super) fn built_in(kind: BuiltIn, Defaults { duration, files }: Defaults) -> Workload {
    Workload::new(kind.to_string(), Load::Synthetic(Synthetic::new(kind, duration, files)))
}

fn own_kind(node: &Node, fields: &Fields) -> Result<BuiltIn> {
    match (fields.get("use"), fields.get("pattern")) {
        (Some(varied), None) => varied.parse(built_in_kind),
        (None, Some(pattern)) if fields.get("read").is_some() => pattern
            .parse(|text| spelling::variant(spelling::word(text, &["sequential", "random"])?)),
        (None, Some(_)) => Err(node.error("a pattern needs `read:`, from 0% to 100%")),
        _ => Err(node.error(
            "give one of `use:` with a built-in workload, `pattern:`, `command:`, `fio:` or `recorded:`",
        )),
    }
}

pub(super) fn parse(node: &Node, defaults: Defaults) -> Result<Vec<Workload>> {
    let fields = node.fields(&[&COMMON[..], &KINDS, &OPTIONS, &["hot"]].concat())?;
    let kind = own_kind(node, &fields)?;
    let name = fields.parse("name", spelling::identifier)?.unwrap_or(kind.to_string());
    let hot = fields.read("hot", |node| match kind.is_random() {
        true => skew::parse(node),
        false => {
            Err(node.error(format!("only random requests have a hot set, and {kind} has none")))
        }
    })?;
    let usual = Synthetic::new(kind, defaults.duration, defaults.files);
    let first = Synthetic { hot: hot.unwrap_or_default(), ..usual };
    let workload = |(name, load)| Workload::new(name, Load::Synthetic(load));
    Ok(variants(node, &fields, name, first)?.into_iter().map(workload).collect())
}

/// Sets the options. A list makes one variant for each of its values.
pub(super) fn variants(
    node: &Node,
    fields: &Fields,
    name: String,
    first: Synthetic,
) -> Result<Vec<(String, Synthetic)>> {
    let mut variants = vec![(name, first)];
    for (option, values) in OPTIONS.iter().filter_map(|key| Some((*key, fields.get(key)?))) {
        let items = values.items()?;
        if variants.len() * items.len() > MOST_WORKLOADS {
            return Err(values.error(format!("the limit is {MOST_WORKLOADS} workloads")));
        }
        let vary = |((name, mut load), item): ((String, Synthetic), &Node)| {
            let suffix = item.parse(|text| set(&mut load, option, text))?.replace('.', "_");
            anyhow::Ok((if values.is_list() { format!("{name}-{suffix}") } else { name }, load))
        };
        variants = variants.into_iter().cartesian_product(&items).map(vary).try_collect()?;
    }
    let finish = |(name, load)| match check(&load) {
        Ok(()) => Ok((name, load)),
        Err(cause) => Err(node.error(format!("`{name}`: {cause}"))),
    };
    variants.into_iter().map(finish).collect()
}

/// Sets one option, and says what it adds to the name when it comes from a list.
fn set(workload: &mut Synthetic, option: &str, text: &str) -> Result<String, String> {
    let kind = workload.kind;
    let applies = match option {
        "read" => kind.is_pattern(),
        "files" => kind.uses_many_files(),
        "block" | "size" => !kind.is_metadata(),
        "compressible" => !kind.is_metadata() && !kind.is_per_character(),
        "depth" | "direct" | "rate" | "warmup" | "until" => {
            !kind.uses_many_files() && !kind.is_per_character()
        }
        _ => true,
    };
    if !applies {
        return Err(format!("`{option}` means nothing for {kind}"));
    }
    fn store<T: Copy>(field: &mut T, value: T) -> T {
        *field = value;
        value
    }
    match option {
        "block" => workload.block = text.parse()?,
        "depth" => workload.depth = spelling::count(text, 1..=1024)?,
        "jobs" => workload.jobs = spelling::count(text, 1..=256)?,
        "rate" => workload.rate = Some(text.parse()?),
        _ => {}
    }
    if let Some(suffix) = workload.suffix(option) {
        return Ok(suffix);
    }
    Ok(match option {
        "read" => format!("read{}", store(&mut workload.read_percent, spelling::percentage(text)?)),
        "direct" if store(&mut workload.direct, spelling::switch(text)?) => "direct".into(),
        "direct" => "buffered".into(),
        "fsync" => format!("fsync_{}", store(&mut workload.fsync, fsync(text, kind)?)),
        "size" => format!("size{}", store(&mut workload.size, data_size(text)?)),
        "files" => format!("files{}", store(&mut workload.files, file_count(text)?)),
        "warmup" => format!("warmup{}", workload.warmup.insert(text.parse()?)).replace(' ', ""),
        "until" => {
            workload.until_steady = true;
            spelling::word(text, &["steady"])?.into()
        }
        "compressible" => {
            let share = store(&mut workload.compressible_percent, spelling::percentage(text)?);
            format!("compressible{share}")
        }
        _ => {
            let duration = store(&mut workload.duration, spelling::duration(text)?);
            humantime::format_duration(duration).to_string().replace(' ', "")
        }
    })
}

fn fsync(text: &str, kind: BuiltIn) -> Result<Fsync, String> {
    match spelling::switch(text) {
        Ok(true) if kind.is_pattern() || kind.uses_many_files() => Ok(Fsync::Each),
        Ok(true) => Ok(Fsync::End),
        Ok(false) => Ok(Fsync::Never),
        Err(_) => spelling::variant(text),
    }
}

fn check(workload: &Synthetic) -> Result<(), String> {
    let Synthetic { block, .. } = workload;
    if !(Size(1)..=Size::mib(256)).contains(block) {
        Err("the block should be from 1B to 256M".into())
    } else if workload.direct && block.0 % Size::SECTOR != 0 {
        Err(format!("direct I/O needs whole sectors, and {block} is not; add `direct: false`"))
    } else if workload.depth * workload.jobs > MOST_IN_FLIGHT {
        Err(format!("depth x jobs is over the limit of {MOST_IN_FLIGHT}"))
    } else if workload.least_size() > LARGEST_BUFFERS {
        Err(format!("block x depth x jobs is over the limit of {LARGEST_BUFFERS}"))
    } else {
        Ok(())
    }
}
