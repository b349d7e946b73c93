//! Whether the stack will be opened and mounted at the next boot, with its settings.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::Result;
use itertools::Itertools;

use super::Standing;
use crate::{
    host::{BlockDevice, Program, boot, zfs},
    model::{Action, Filesystem, Step, Target},
    run::read_back::Mismatch,
    stack::{filesystems, shell_word},
};

pub(super) fn mismatches(standing: &Standing, steps: &[Step]) -> Vec<Result<Vec<Mismatch>>> {
    let of = |target| standing.devices.of(target).iter();
    let mut found = vec![mounting(standing, steps)];
    found.extend(of(Target::Groups).chain(of(Target::Array)).map(array));
    found.extend(
        standing.devices.all().filter(|device| is_encrypted(device)).unique().map(encryption),
    );
    found.extend(of(Target::Volume).map(volume));
    if let Some(pool) = standing.mount.pool() {
        found.extend([import(&pool.name), import_order(standing), member_names(&pool.name)]);
    }
    found.extend(steps.iter().map(|step| setting(standing, step)));
    found
}

/// What blkid finds on the device itself, whatever udev remembers.
fn probe(device: &BlockDevice) -> Result<BTreeMap<String, String>> {
    let args = ["--probe", "--output=export", &device.to_string()];
    let listing = Program::new("blkid", args).run()?;
    let pairs = listing.lines().filter_map(|line| line.split_once('='));
    Ok(pairs.map(|(key, value)| (key.into(), value.into())).collect())
}

/// Whether a source in fstab or crypttab is one of these devices, and will be after a reboot.
fn names(source: &str, devices: &[BlockDevice]) -> Result<bool> {
    let source = source.replace('"', "");
    if let Some((tag, value)) = source.split_once('=') {
        let tag =
            tag.replace("PARTUUID", "PART_ENTRY_UUID").replace("PARTLABEL", "PART_ENTRY_NAME");
        let found: Vec<_> = devices.iter().map(probe).try_collect()?;
        return Ok(found.iter().any(|tags| tags.get(&tag).is_some_and(|own| own == value)));
    }
    // A name such as /dev/sdb or /dev/md127 can be another device's at the next boot.
    let is_lasting = source.matches('/').count() > 2;
    Ok(is_lasting && BlockDevice::at(Path::new(&source)).is_ok_and(|one| devices.contains(&one)))
}

fn mounting(
    Standing { mount, devices, spec, .. }: &Standing,
    steps: &[Step],
) -> Result<Vec<Mismatch>> {
    let differs = |finding: String| Mismatch::new(boot::FSTAB, finding);
    let point = mount.point.display();
    if let Some(dataset) = &mount.dataset {
        let properties = zfs::properties("zfs", dataset)?;
        let is = |name: &str, value: &str| properties.get(name).is_some_and(|own| own == value);
        if !is("mountpoint", "legacy") {
            let mounts = is("canmount", "on") && is("mountpoint", &point.to_string());
            let finding = format!(
                "with its `canmount` and `mountpoint` it is not mounted on {point} at boot"
            );
            let mut found = Vec::from_iter((!mounts).then(|| Mismatch::new(dataset, finding)));
            found.extend(disabled("zfs-mount.service"));
            return Ok(found);
        }
    }
    let is_for_it = |fields: &Vec<String>| {
        fields
            .get(1)
            .is_some_and(|own| Path::new(own).canonicalize().is_ok_and(|own| own == mount.point))
    };
    let entries = boot::table(boot::FSTAB).into_iter().filter(is_for_it).collect_vec();
    let [fields] = &entries[..] else {
        return Ok(vec![differs(match entries.len() {
            0 => format!("it has no line for {point}, so that is not mounted at boot"),
            count => format!("it has {count} lines for {point}"),
        })]);
    };
    let field = |place: usize| fields.get(place).map_or("", String::as_str);
    let (source, kind, options) = (field(0), field(2), field(3).split(',').collect_vec());
    let is_it = match &mount.dataset {
        Some(dataset) => source == dataset,
        None => names(source, devices.of(Target::Filesystem))?,
    };
    let mut findings = Vec::new();
    if !is_it || ![&mount.filesystem, "auto"].contains(&kind) {
        findings.push(format!(
            "names {source} with {kind}, which may not be this {} at the next boot",
            mount.filesystem
        ));
    }
    if options.contains(&"noauto") && !options.contains(&"x-systemd.automount") {
        findings.push("has `noauto`, so it is not mounted at boot".into());
    }
    if !options.contains(&"nofail") && !options.contains(&"noauto") {
        findings.push("lacks `nofail`, so a missing disk can stop the boot".into());
    }
    if spec.filesystem == Filesystem::Zfs
        && !options.iter().any(|one| one.starts_with("x-systemd.") && one.contains("=zfs"))
    {
        findings.push(
            "lacks `x-systemd.requires=zfs-import.target`, so it does not wait for the pool".into(),
        );
    }
    let has_mount = steps.iter().any(|step| matches!(step.action, Action::Mount { .. }));
    let wanted = filesystems::mount_options(spec).ok().filter(|_| has_mount).unwrap_or_default();
    let wanted = wanted
        .split(',')
        .filter(|option| !["", "defaults", "noauto"].contains(option))
        .collect_vec();
    findings.extend(
        wanted.iter().filter(|one| !options.contains(one)).map(|one| format!("lacks `{one}`")),
    );
    let is_stray =
        |option: &&&str| !wanted.contains(option) && super::options::matters(spec, option);
    findings.extend(
        options.iter().filter(is_stray).map(|one| format!("has `{one}`, which was not measured")),
    );
    Ok(findings
        .into_iter()
        .map(|finding| differs(format!("its line for {point} {finding}")))
        .collect())
}

fn hex_digits(uuid: &str) -> String {
    uuid.to_lowercase().chars().filter(char::is_ascii_hexdigit).collect()
}

fn array(array: &BlockDevice) -> Result<Vec<Mismatch>> {
    let (uuid, conf, entries) =
        (hex_digits(&array.read("md/uuid")?), boot::mdadm_conf(), boot::md_entries("ARRAY"));
    let value = |entry: &[String], key: &str| {
        let mut pairs = entry.iter().filter_map(|word| word.split_once('='));
        pairs.find(|pair| pair.0.eq_ignore_ascii_case(key)).map(|pair| pair.1.to_owned())
    };
    let is_for_it =
        |entry: &&Vec<String>| value(entry, "uuid").is_some_and(|own| hex_digits(&own) == uuid);
    let Some(entry) = entries.iter().find(is_for_it) else {
        let finding =
            format!("it has no ARRAY line for {array}, which may be missing or renamed at boot");
        return Ok(vec![
            Mismatch::new(conf, finding)
                .mended_by(format!("mdadm --detail --brief {array} >>{conf}")),
        ]);
    };
    let mut findings = Vec::new();
    if entry[0].eq_ignore_ascii_case("<ignore>") {
        findings.push(format!("it tells mdadm to ignore {array}"));
    }
    let searched = boot::md_entries("DEVICE").concat();
    if !searched.is_empty() && !searched.iter().any(|word| word == "partitions") {
        findings.push(format!(
            "its DEVICE line lacks `partitions`, so a member of {array} may be missed at boot"
        ));
    }
    if entries.iter().filter(|other| is_for_it(other) || other.first() == entry.first()).count() > 1
    {
        findings.push(format!(
            "it has several ARRAY lines for {}, so mdadm may assemble nothing",
            entry[0]
        ));
    }
    let spares =
        (array.slaves().len() as u64).saturating_sub(array.count("md/raid_disks").unwrap_or(0));
    if value(entry, "spares")
        .and_then(|count| count.parse().ok())
        .is_some_and(|count: u64| count > spares)
    {
        findings.push(format!(
            "it counts a spare that {} lacks, which mdmonitor reports daily",
            entry[0]
        ));
    }
    Ok(findings.into_iter().map(|finding| Mismatch::new(conf, finding)).collect())
}

fn is_encrypted(device: &BlockDevice) -> bool {
    device.text("dm/uuid").is_some_and(|uuid| uuid.starts_with("CRYPT-"))
}

fn encryption(mapping: &BlockDevice) -> Result<Vec<Mismatch>> {
    let (name, below) = (mapping.read("dm/name")?, mapping.slaves());
    let differs = |finding: String| Ok(vec![Mismatch::new(boot::CRYPTTAB, finding)]);
    let Some(fields) = boot::table(boot::CRYPTTAB).into_iter().find(|fields| fields[0] == name)
    else {
        return differs(format!("it has no line for {name}, so that is not opened at boot"));
    };
    let field = |place: usize| fields.get(place).map_or("", String::as_str);
    let opens = |device: &BlockDevice| {
        let args = ["open", "--test-passphrase", "--key-file", field(2), &device.to_string()];
        Program::new("cryptsetup", args).run().is_ok()
    };
    // systemd finds a key of the mapping's name by itself, and a token needs none.
    let unlocks_itself = Path::new(&format!("/etc/cryptsetup-keys.d/{name}.key")).exists()
        || ["tpm2-device=", "fido2-device=", "pkcs11-uri=", "keyscript=", "_netdev"]
            .iter()
            .any(|option| field(3).contains(option));
    if !boot::reads_crypttab() {
        differs("nothing reads it at boot; install the package systemd-cryptsetup".into())
    } else if !names(field(1), &below)? {
        differs(format!(
            "its line for {name} names {}, which may not be its device at the next boot",
            field(1)
        ))
    } else if field(3).split(',').contains("noauto") {
        differs(format!("its line for {name} has `noauto`, so that is not opened at boot"))
    } else if !field(3).split(',').contains("nofail") {
        differs(format!("its line for {name} lacks `nofail`, so a missing disk can stop the boot"))
    } else if ["", "none", "-"].contains(&field(2)) && !unlocks_itself {
        differs(format!("its line for {name} names no key, so the boot waits for a passphrase"))
    } else if field(2).starts_with('/') && !below.iter().all(opens) {
        differs(format!("the key {} is missing, or does not open {name}", field(2)))
    } else {
        Ok(Vec::new())
    }
}

fn volume(volume: &BlockDevice) -> Result<Vec<Mismatch>> {
    let path = format!("/dev/mapper/{}", volume.read("dm/name")?);
    let fields = "--options=autoactivation,vg_autoactivation,lv_skip_activation";
    let said =
        Program::new("lvs", ["--readonly", "--noheadings", "--binary", fields, &path]).run()?;
    let is_activated = said.split_whitespace().eq(["1", "1", "0"]);
    Ok(Vec::from_iter(
        (!is_activated).then(|| Mismatch::new(path, "LVM does not activate it at boot".into())),
    ))
}

fn disabled(unit: &str) -> Option<Mismatch> {
    let is_enabled =
        !boot::has_systemd() || Program::new("systemctl", ["is-enabled", unit]).run().is_ok();
    (!is_enabled).then(|| {
        Mismatch::new(unit, "it does not run at boot".into())
            .mended_by(format!("systemctl enable {unit}"))
    })
}

fn import(pool: &str) -> Result<Vec<Mismatch>> {
    const CACHE: &str = "/etc/zfs/zpool.cache";
    if boot::has_systemd() && disabled("zfs-import-scan.service").is_none() {
        return Ok(Vec::new());
    }
    let guid: u64 =
        zfs::properties("zpool", pool)?.get("guid").map_or("", String::as_str).parse()?;
    // ZFS on Linux writes the cache in the machine's own byte order.
    let is_cached = fs::read(CACHE)
        .is_ok_and(|cache| memchr::memmem::find(&cache, &guid.to_ne_bytes()).is_some());
    let absent = (!is_cached).then(|| {
        Mismatch::new(CACHE, format!("it lacks the pool {pool}, so that is not imported at boot"))
            .mended_by(format!("zpool set cachefile={CACHE} {}", shell_word(pool)))
    });
    let units = ["zfs-import-cache.service", "zfs-import.target", "zfs.target"];
    Ok(absent.into_iter().chain(units.into_iter().filter_map(disabled)).collect())
}

/// A name of the kernel's can be another disk's at the next boot.
fn member_names(pool: &str) -> Result<Vec<Mismatch>> {
    let listing = Program::new("zpool", ["list", "-vHP", pool]).run()?;
    let is_fleeting = |name: &&str| {
        ["/dev/sd", "/dev/vd", "/dev/xvd", "/dev/nvme"].iter().any(|start| name.starts_with(start))
    };
    let fleeting = listing.split_whitespace().find(is_fleeting);
    Ok(Vec::from_iter(fleeting.map(|name| {
        let finding = format!(
            "it knows a member as {name}, and may lack it after a reboot; export the pool, and \
             import it with -d /dev/disk/by-id"
        );
        Mismatch::new(format!("the pool {pool}"), finding)
    })))
}

/// Arrays and volumes appear later than disks do. ZFS's own unit waits for encrypted devices.
fn import_order(standing: &Standing) -> Result<Vec<Mismatch>> {
    const UNIT: &str = "zfs-import-cache.service";
    let is_late = |target| !standing.devices.of(target).is_empty();
    if !boot::has_systemd() || ![Target::Array, Target::Volume].into_iter().any(is_late) {
        return Ok(Vec::new());
    }
    let awaited = Program::new("systemctl", ["show", "--value", "--property=After", UNIT]).run()?;
    let finding = "it waits for no device, so it may look for the pool before that is there";
    Ok(Vec::from_iter((!awaited.contains(".device")).then(|| Mismatch::new(UNIT, finding.into()))))
}

/// A rule counts if it gives the value, and matches this device's UUID, or else neither a UUID nor
/// one name of the kernel's, which can be another device's at the next boot.
fn setting(standing: &Standing, step: &Step) -> Result<Vec<Mismatch>> {
    let Action::Set { target, attribute, value } = &step.action else { return Ok(Vec::new()) };
    if matches!(target, Target::Volume | Target::Filesystem) {
        return Ok(Vec::new());
    }
    let is_given = |rule: &String| {
        let writes = |command: &str| {
            command.contains(&format!("echo {value} >")) && command.contains(attribute)
        };
        rule.contains(&format!("{attribute}}}=\"{value}\"")) || rule.split(';').any(writes)
    };
    let rules = boot::udev_rules().into_iter().filter(is_given).collect_vec();
    let mut unkept = Vec::new();
    for device in standing.devices.of(*target) {
        let own = ["md/uuid", "dm/uuid"].iter().filter_map(|file| device.text(file));
        let tags = [device, &device.whole_disk()].map(|one| probe(one).unwrap_or_default());
        let tags =
            tags.iter().flatten().filter(|(key, _)| ["UUID", "PTUUID"].contains(&key.as_str()));
        let plain = |text: &str| text.replace([':', '-'], "");
        let uuids =
            own.chain(tags.map(|(_, uuid)| uuid.clone())).map(|uuid| plain(&uuid)).collect_vec();
        let applies = |rule: &String| {
            let name = rule.split("KERNEL==\"").nth(1).and_then(|rest| rest.split('"').next());
            let is_general =
                !rule.contains("UUID}") && name.is_none_or(|name| name.contains(['*', '?', '[']));
            is_general || uuids.iter().any(|uuid| plain(rule).contains(uuid))
        };
        if !rules.iter().any(applies) {
            let finding = format!("no rule in /etc/udev/rules.d sets it to {value} at boot");
            unkept.push(Mismatch::new(format!("{attribute} of {}", device.whole_disk()), finding));
        }
    }
    Ok(unkept)
}
