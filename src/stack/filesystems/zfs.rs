//! ZFS's properties, and the space that a pool offers.

use super::{Driver, Grammar, Limits, Mkfs, Request, Setting};
use crate::{
    model::{Arg, Compression, Defaults, Size, Vdev, spelling},
    stack::Spec,
};

pub static ZFS: Driver = Driver {
    program: "zpool",
    package: "zfsutils-linux",
    smallest: Size::mib(16),
    smallest_striped: None,
    reserved: Size::mib(4),
    read_stripe: None,
    ignored_options: &[],
    limits: Limits::NONE,
    grammar: Grammar {
        switches: "d",
        long_switches: &[],
        forbidden: &["-f", "-m", "-n", "-R", "-t"],
    },
    mkfs,
    shown_options: &[],
    removed_options: &[],
    quiet_option: None,
};

/// They would share the dataset, let the pool take other disks, or keep it from being taken down.
const FORBIDDEN: [&str; 9] = [
    "sharenfs",
    "sharesmb",
    "autoreplace",
    "replace",
    "canmount",
    "failmode",
    "keyformat",
    "encryption",
    "multihost",
];
/// The names and abbreviations of the properties that are axes.
const AXES: [&[&str]; 3] = [&["ashift"], &["recordsize", "recsize"], &["compression", "compress"]];

fn property(setting: &Setting) -> &str {
    setting.value.split('=').next().unwrap_or_default()
}

pub(super) fn check(settings: &[Setting]) -> Result<(), String> {
    settings.iter().filter(|setting| setting.flag != "-d").try_for_each(|setting| {
        if !["-o", "-O"].contains(&&*setting.flag) || !setting.value.contains('=') {
            Err(format!(
                "`{}` is no property; write `-O atime=off` for the dataset, or `-o autotrim=on` \
                 for the pool",
                setting.words.join(" ")
            ))
        } else if FORBIDDEN.iter().any(|name| spelling::same_name(name, property(setting))) {
            Err(format!("`{}` could reach beyond the trial; remove it", property(setting)))
        } else {
            Ok(())
        }
    })
}

/// Those that the axes set, each as ZFS reads it back.
pub fn properties(spec: &Spec) -> Vec<(String, String)> {
    let compression = spec.compression.map(|given| match (given.algorithm, given.level) {
        ("gzip" | "zlib", None | Some(6)) => "gzip".into(),
        ("zlib", _) => Compression { algorithm: "gzip", ..given }.to_string(),
        ("zstd-fast", Some(1)) => "zstd-fast".into(),
        _ => given.to_string(),
    });
    let number = |value: Option<u64>| value.map(|value| value.to_string());
    let values = [number(spec.ashift), number(spec.recordsize.map(|size| size.0)), compression];
    AXES.iter().zip(values).filter_map(|(names, value)| Some((names[0].into(), value?))).collect()
}

/// Those that `mkfs_options` give the dataset.
pub fn given_properties(spec: &Spec) -> Vec<(String, String)> {
    let settings = ZFS.grammar.read(&spec.mkfs_options).unwrap_or_default();
    let own = settings.iter().filter(|setting| setting.flag == "-O");
    let pairs = own.filter_map(|setting| setting.value.split_once('='));
    pairs.map(|(name, value)| (name.into(), value.into())).collect()
}

/// Up to the pool's name.
fn mkfs(request: Request) -> Result<Mkfs, String> {
    let mut args = Vec::new();
    for (name, value) in properties(request.spec) {
        let is_it = |given| AXES.iter().any(|names| names[0] == name && names.contains(&given));
        if request.settings.iter().map(property).any(is_it) {
            return Err(format!("mkfs_options set {name}, and so does `{name}`; remove one"));
        }
        let flag = if name == "ashift" { "-o" } else { "-O" };
        args.extend([Arg::from(flag), format!("{name}={value}").into()]);
    }
    args.extend(request.users_args());
    Ok(Mkfs { args, stripe: None })
}

const USUAL_RECORD: Size = Size::kib(128);
/// Four labels and the boot area.
const LABELS: Size = Size::kib(4608);

/// The file data that fits, in records of `recordsize`, on vdevs whose devices have these sizes.
/// This follows OpenZFS 2's own arithmetic.
pub fn usable(spec: &Spec, vdev: &Vdev, devices: &[Size]) -> Size {
    let parity = if vdev.kind.starts_with("raidz") { spec.level.parity_disks() } else { 0 };
    let sector = 1 << spec.ashift.unwrap_or(Defaults::LEAST_ASHIFT.into());
    let efficiency = |record: Size| {
        let data = record.0.div_ceil(sector);
        let rows = data.div_ceil(vdev.width.saturating_sub(parity).max(1));
        // Padding leaves no gap too small to use.
        record.0 as f64 / ((data + parity * rows).next_multiple_of(parity + 1) * sector) as f64
    };
    let (mut raw, mut log) = (0, 0);
    for group in devices.chunks(vdev.width.max(1) as usize) {
        let least = group.iter().min().map_or(0, |size| size.round_down(Size::kib(256)).0);
        let size = least.saturating_sub(LABELS.0) * if parity > 0 { vdev.width } else { 1 };
        let slab = metaslab(size);
        // Of many metaslabs, one is set aside for the intent log.
        let aside = if size / slab > 64 { slab } else { 0 };
        (raw, log) = (raw + size / slab * slab - aside, log + aside);
    }
    let assumed = (512.0 * efficiency(USUAL_RECORD)).floor() / 512.0;
    let space = raw as f64 * assumed;
    let slop = (space / 32.0).min(Size::mib(128 << 10).0 as f64);
    let slop = (slop - (log as f64 * assumed).min(slop / 2.0))
        .max((space / 2.0).min(Size::mib(128).0 as f64));
    Size(((space - slop) / assumed * efficiency(spec.recordsize.unwrap_or(USUAL_RECORD))) as u64)
}

fn metaslab(vdev: u64) -> u64 {
    let shift = match vdev >> 29 {
        ..16 => (vdev / 16).max(1).ilog2() + 1,
        16..=200 => 29,
        _ => (vdev / 200).ilog2() + 1,
    };
    1 << shift.clamp(24, 34)
}
