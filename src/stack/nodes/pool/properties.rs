//! The properties of a pool and its dataset: setting them, and reading them back.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::{
    host::{
        mounts,
        zfs::{self, Vdev},
    },
    model::{Compression, Size, shell_word},
    stack::{
        Arg, Check, Mismatch, ReadBack,
        filesystems::{Options, zfs::property},
    },
};

/// The names and abbreviations of the properties that are axes.
const AXES: [&[&str]; 4] = [
    &["ashift"],
    &["recordsize", "recsize"],
    &["compression", "compress"],
    &["special_small_blocks"],
];
pub const USUAL_RECORD: Size = Size::kib(128);
/// The properties of a dataset that move a figure.
const TELLING: [&str; 15] = [
    "atime",
    "checksum",
    "compression",
    "copies",
    "dedup",
    "direct",
    "encryption",
    "logbias",
    "primarycache",
    "recordsize",
    "redundant_metadata",
    "special_small_blocks",
    "sync",
    "volblocksize",
    "xattr",
];
/// They are recorded with this before their names.
const PROPERTY: &str = "zfs:";
/// ZFS's defaults for the properties that decide whether data is safe.
const SAFE_PROPERTIES: [(&str, &str); 3] =
    [("sync", "standard"), ("checksum", "on"), ("redundant_metadata", "all")];

/// Those that are axes. `None` leaves one to ZFS.
#[derive(Clone, Copy)]
pub struct Properties {
    pub ashift: Option<u64>,
    pub recordsize: Option<Size>,
    pub compression: Option<Compression>,
    pub small_blocks: Option<Size>,
}

impl Properties {
    pub(super) fn record(self) -> Size {
        self.recordsize.unwrap_or(USUAL_RECORD)
    }

    /// Each by its name, with its value as ZFS reads it back.
    pub(super) fn listed(self) -> Vec<(String, String)> {
        let compression = self.compression.map(|given| match (given.algorithm, given.level) {
            ("gzip" | "zlib", None | Some(6)) => "gzip".into(),
            ("zlib", _) => Compression { algorithm: "gzip", ..given }.to_string(),
            ("zstd-fast", Some(1)) => "zstd-fast".into(),
            _ => given.to_string(),
        });
        let number = |value: Option<u64>| value.map(|value| value.to_string());
        let bytes = |size: Option<Size>| number(size.map(|size| size.0));
        let values =
            [number(self.ashift), bytes(self.recordsize), compression, bytes(self.small_blocks)];
        AXES.iter()
            .zip(values)
            .filter_map(|(names, value)| Some((names[0].into(), value?)))
            .collect()
    }

    /// For `zpool create`, followed by the user's own.
    pub(super) fn arguments(self, options: &Options) -> Result<Vec<Arg>, String> {
        let (settings, mut args) = (options.settings()?, Vec::new());
        for (name, value) in self.listed() {
            let is_it = |given| AXES.iter().any(|names| names[0] == name && names.contains(&given));
            if settings.iter().map(property).any(is_it) {
                return Err(format!("mkfs_options set {name}, and so does `{name}`; remove one"));
            }
            let flag = if name == "ashift" { "-o" } else { "-O" };
            args.extend([Arg::from(flag), format!("{name}={value}").into()]);
        }
        args.extend(settings.iter().flat_map(|setting| &setting.words).map(Arg::from));
        Ok(args)
    }
}

/// `None` if they agree.
fn mismatch(dataset: &str, name: &str, found: &str, wanted: &str) -> Option<Mismatch> {
    let is_fixed = ["ashift", "encryption", "volblocksize"].contains(&name);
    let remedy =
        format!("zfs set {} {}", shell_word(&format!("{name}={wanted}")), shell_word(dataset));
    (found != wanted).then(|| Mismatch {
        setting: format!("the property {name}"),
        finding: format!("it is {found}, not {wanted}"),
        remedy: (!is_fixed).then_some(remedy),
    })
}

/// The mounted pool has these vdevs, and these properties of its own or of its dataset.
pub(super) struct IsPool {
    pub vdevs: Vec<Vdev>,
    pub properties: Vec<(String, String)>,
}

impl Check for IsPool {
    fn compare(&self, read_back: &mut ReadBack) -> Result<Vec<Mismatch>> {
        let mount = mounts::at(read_back.mount_point)?.context("nothing is mounted")?;
        let (pool, dataset) = mount.pool().zip(mount.dataset).context("no pool is mounted")?;
        let mut in_force = zfs::properties("zfs", &dataset)?;
        in_force.retain(|name, _| TELLING.contains(&name.as_str()));
        in_force.extend(zfs::properties("zpool", &pool.name)?.remove_entry("ashift"));
        let recorded =
            in_force.iter().map(|(name, value)| (format!("{PROPERTY}{name}"), value.clone()));
        read_back.effective.extend(recorded);

        let shape = |vdevs: &[Vdev]| {
            let each = vdevs.iter().map(Vdev::to_string).sorted().dedup_with_count();
            each.map(|(count, vdev)| format!("{count} x {vdev}")).join(" and ")
        };
        let (found, measured) = (shape(&pool.vdevs()), shape(&self.vdevs));
        let vdevs = (found != measured)
            .then(|| Mismatch::new("the vdevs", format!("the pool has {found}, not {measured}")));
        let property =
            |(name, value): &(String, String)| mismatch(&dataset, name, in_force.get(name)?, value);
        Ok(vdevs.into_iter().chain(self.properties.iter().filter_map(property)).collect())
    }
}

/// The properties `in_force` that are not as they were `measured`. Imported results record none, so
/// there only those that keep data safe are judged.
pub fn changed_properties(
    dataset: &str,
    options: &Options,
    measured: &BTreeMap<String, String>,
    in_force: &BTreeMap<String, String>,
) -> Vec<Mismatch> {
    let settings = options.settings().unwrap_or_default();
    let own = settings.iter().filter(|setting| setting.flag == "-O");
    let given = own.filter_map(|setting| setting.value.split_once('=')).collect_vec();
    let changed = |(key, found): (&String, &String)| {
        let name = key.strip_prefix(PROPERTY)?;
        let safe = SAFE_PROPERTIES.iter().find(|safe| safe.0 == name).map(|safe| safe.1);
        let asked = safe.and(given.iter().rfind(|own| own.0 == name)).map(|own| own.1);
        mismatch(dataset, name, found, measured.get(key).map(String::as_str).or(asked).or(safe)?)
    };
    in_force.iter().filter_map(changed).collect()
}
