//! Whether a pool will be imported and mounted at the next boot.

use std::fs;

use anyhow::Result;

use crate::{
    host::{Program, boot, zfs},
    model::shell_word,
    stack::{Class, Mismatch, Standing, filesystems::Options, nodes::mount::fstab},
};

pub fn check(options: &Options, standing: &Standing) -> Vec<Result<Vec<Mismatch>>> {
    let mut found = Vec::from_iter((!options.kind.is_raw()).then(|| mounting(options, standing)));
    if let Some(pool) = standing.mount.pool_name() {
        found.extend([import(pool), import_order(standing), member_names(pool)]);
    }
    found
}

fn mounting(
    options: &Options,
    standing @ Standing { mount, .. }: &Standing,
) -> Result<Vec<Mismatch>> {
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
    fstab::check(options, standing, None)
}

fn disabled(unit: &str) -> Option<Mismatch> {
    let is_enabled =
        !boot::has_systemd() || Program::new("systemctl", ["is-enabled", unit]).run().is_ok();
    (!is_enabled).then(|| {
        Mismatch::new(unit, "it does not run at boot".into())
            .fixed_by(format!("systemctl enable {unit}"))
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
            .fixed_by(format!("zpool set cachefile={CACHE} {}", shell_word(pool)))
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
    let is_late = |class| standing.devices.of_class(class).next().is_some();
    if !boot::has_systemd() || ![Class::Array, Class::Volume].into_iter().any(is_late) {
        return Ok(Vec::new());
    }
    let awaited = Program::new("systemctl", ["show", "--value", "--property=After", UNIT]).run()?;
    let finding = "it waits for no device, so it may look for the pool before that is there";
    Ok(Vec::from_iter((!awaited.contains(".device")).then(|| Mismatch::new(UNIT, finding.into()))))
}
