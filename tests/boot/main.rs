//! From a verdict to a server that boots: Debian 13 with systemd, udev and the real initramfs.
#![cfg(test)]

#[allow(dead_code, reason = "shared with the other tests")]
#[path = "../harness/mod.rs"]
mod harness;
mod server;

use harness::assert_has;
use itertools::Itertools;
use server::Server;

/// `build NAME MATRIX DISK...` sweeps a stack on claimed disks, builds the winner and fills it.
/// `$fast` names any fast devices.
const BUILD: &str = r#"
build() {
    name=$1 matrix=$2; shift 2
    ssds=$(disks ${fast:-})
    printf '%s\n' "devices: {disks: [$(disks "$@" | paste -sd,)]${ssds:+, fast: [$(echo "$ssds" | paste -sd,)]}}" \
        "matrix: {$matrix}" 'benchmark: {size: 2M, duration: 10ms, repeats: 1, workloads: [block_write]}' >$name.yaml
    raidsweep claim --yes $(disks "$@") $ssds >/dev/null
    raidsweep run $name.yaml --out $name >/dev/null
    raidsweep choose $name --name $name >/dev/null
    sh $name/build.sh $(disks "$@") ${ssds:+--fast $ssds}
    if [ -e /dev/zvol/$name/volume ]; then mkdir /srv/$name; ln -s /dev/zvol/$name/volume /srv/$name/file; fi
    echo "the file of $name" | dd of=/srv/$name/file conv=fsync status=none
    raidsweep verify $name
}
"#;

const CHECK: &str = r#"
check() { for name; do attempt head -n 1 /srv/$name/file; attempt raidsweep verify $name; done; }
"#;

fn assert_intact(said: &str, names: &[&str]) {
    for name in names {
        assert_has(said, &format!("the file of {name} exit 0 /srv/{name} is built as recommended"));
    }
}

fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("{prefix}{number}")).collect()
}

#[test]
fn md_stacks_come_back_on_reordered_disks_and_a_missing_one_does_not_stop_the_boot() {
    let (plain, layered) = (numbered("a", 4), numbered("b", 8));
    let disks = plain.iter().chain(&layered).map(String::as_str).collect_vec();
    let server = Server::new(&disks.iter().map(|disk| (*disk, "48M")).collect_vec());
    let said = server.boot(
        &disks,
        &format!(
            "{BUILD}
            build plain 'level: raid6, chunk: [64K, 256K], bitmap: internal, stripe_cache_size: 512,
                scheduler: bfq, write_cache: off, filesystem: ext4, mount_options: noatime' {}
            build layered 'level: raid6, groups: 2, chunk: 64K, encryption: luks, lvm: linear,
                group_thread_cnt: 2, read_ahead: 1M, filesystem: ext4' {}",
            plain.join(" "),
            layered.join(" ")
        ),
    );
    for part in [
        "update-initramfs: Generating",
        "First sync:",
        "Scrubs: on, by mdcheck_start.timer",
        "by mdmonitor.service",
    ] {
        assert_has(&said, part);
    }

    let reversed = disks.iter().rev().copied().collect_vec();
    let said = server.boot(
        &reversed,
        &format!(
            "{CHECK} check plain layered
            systemctl is-system-running; systemctl is-active mdcheck_start.timer mdmonitor.service
            ls /dev/md
            cp -a /etc /root/etc
            sed -i /srv.plain/d /etc/fstab; sed -i /ARRAY/d /etc/mdadm/mdadm.conf
            : >/etc/udev/rules.d/99-raidsweep.rules; echo wrong >/etc/cryptsetup-keys.d/layered.key
            vgchange --setautoactivation n layered
            attempt raidsweep verify plain; attempt raidsweep verify layered
            cp -a /root/etc/. /etc"
        ),
    );
    assert_intact(&said, &["plain", "layered"]);
    for part in [
        "running active active layered layered-1 layered-2 plain",
        "/etc/fstab: it has no line for /srv/plain",
        "/etc/mdadm/mdadm.conf: it has no ARRAY line",
        "no rule in /etc/udev/rules.d sets it to bfq at boot",
        "no rule in /etc/udev/rules.d sets it to 512 at boot",
        "does not open layered_crypt1",
        "LVM does not activate it at boot",
    ] {
        assert_has(&said, part);
    }

    let said = server.boot(&disks[..4], &format!("{CHECK} check plain layered"));
    assert_intact(&said, &["plain"]);
    assert_has(&said, "/srv/layered is no mount point");
}

#[test]
fn pools_and_btrfs_come_back_on_reordered_disks_and_missing_ones_do_not_stop_the_boot() {
    // zpool takes disks of unequal size only if it is forced to.
    let sizes = [
        ("z1", "128M"),
        ("z2", "192M"),
        ("e1", "128M"),
        ("e2", "128M"),
        ("t1", "256M"),
        ("t2", "256M"),
    ];
    let (server, disks) = (Server::new(&sizes), sizes.map(|disk| disk.0));
    let said = server.boot(
        &disks,
        &format!(
            "{BUILD}
            build pool 'level: raid1, filesystem: zfs, mount_options: noatime, scheduler: bfq' z1 z2
            build sealed 'level: raid1, filesystem: zfs, encryption: luks' e1 e2
            build tree 'level: raid1, filesystem: btrfs, raid_by: filesystem' t1 t2
            zpool get -Ho value ashift pool"
        ),
    );
    for part in [
        "Scrubs: on, by zfs-scrub-monthly@pool.timer",
        "by zfs-zed.service",
        "since btrfs has no monitor",
        "12 the script ended",
    ] {
        assert_has(&said, part);
    }

    let said = server.boot(
        &["t2", "e2", "z2", "t1", "z1", "e1"],
        &format!(
            "{CHECK} check pool sealed tree
            systemctl is-system-running
            btrfs balance start -f -mconvert=single /srv/tree; attempt raidsweep verify tree
            btrfs balance start -f -mconvert=raid1 /srv/tree
            zpool set cachefile=none pool; attempt raidsweep verify pool; zpool set cachefile= pool"
        ),
    );
    assert_intact(&said, &["pool", "sealed", "tree"]);
    for part in [
        "exit 0 running",
        "btrfs keeps its metadata as single, not as raid1",
        "it lacks the pool pool",
    ] {
        assert_has(&said, part);
    }

    let said = server.boot(&["e1", "e2"], &format!("{CHECK} check pool sealed tree"));
    assert_intact(&said, &["sealed"]);
    assert_has(&said, "/srv/pool is no mount point");
    assert_has(&said, "/srv/tree is no mount point");
}

#[test]
fn each_tier_comes_back_on_reordered_disks() {
    // Each has its name, its matrix, its members and its fast devices.
    let stacks = [
        (
            "cached",
            "level: raid1, filesystem: ext4, tier: bcache, tier_mode: writeback, read_ahead: 1M",
            2,
            2,
        ),
        ("logged", "level: raid5, filesystem: ext4, tier: md_journal, tier_mode: writeback", 3, 1),
        ("volume", "filesystem: ext4, tier: lvmcache, encryption: luks", 1, 1),
        ("buffer", "filesystem: ext4, tier: writecache", 1, 1),
        ("ext", "filesystem: ext4, tier: log", 1, 1),
        ("sgi", "filesystem: xfs, tier: log", 1, 1),
        ("pool", "level: raid1, filesystem: zfs, tier: log+special+l2arc", 2, 2),
    ];
    let (mut disks, mut builds) = (Vec::new(), String::new());
    for (name, matrix, members, fast) in stacks {
        let (members, fast) = (numbered(name, members), numbered(&format!("{name}f"), fast));
        builds += &format!(
            "fast='{}' build {name} '{matrix}, tier_share: 10000%' {}\n",
            fast.join(" "),
            members.join(" ")
        );
        disks.extend(members.into_iter().chain(fast));
    }
    let size = |disk: &str| {
        let is_large = ["sgi", "poolf", "cachedf"].iter().any(|name| disk.starts_with(name));
        if is_large { "320M" } else { "224M" }
    };
    let disks = disks.iter().map(String::as_str).collect_vec();
    let server = Server::new(&disks.iter().map(|disk| (*disk, size(disk))).collect_vec());
    let said = server.boot(&disks, &format!("{BUILD}{builds}"));
    assert_has(&said, "Its one SSD holds the only copy of some data");

    let names = stacks.map(|stack| stack.0);
    let said = server.boot(
        &disks.iter().rev().copied().collect_vec(),
        &format!(
            "{CHECK} check {}
            systemctl is-system-running
            echo writethrough >/sys/block/bcache0/bcache/cache_mode; attempt raidsweep verify cached
            lvconvert --yes --uncache volume/volume; attempt raidsweep verify volume
            zpool remove pool $(zpool list -vHP pool | tail -n 1 | cut -f2); attempt raidsweep verify pool",
            names.join(" ")
        ),
    );
    assert_intact(&said, &names);
    for part in [
        "exit 0 running",
        "it reads writethrough, not writeback",
        "has no lvmcache",
        "the pool has 1 x cache of 1 and",
    ] {
        assert_has(&said, part);
    }
}

#[test]
fn volumes_and_draid_come_back_on_reordered_disks() {
    let (spread, thin) = (numbered("d", 5), numbered("t", 1));
    let disks = spread.iter().chain(&thin).map(String::as_str).collect_vec();
    let server = Server::new(&disks.iter().map(|disk| (*disk, "256M")).collect_vec());
    server.boot(
        &disks,
        &format!(
            "{BUILD}
            build spread 'level: draid1, data_disks: 2, filesystem: zvol, recordsize: 32K' {}
            build thin 'lvm: thin, filesystem: ext4' t1",
            spread.join(" ")
        ),
    );
    let said = server.boot(
        &disks.iter().rev().copied().collect_vec(),
        &format!(
            "{CHECK} check spread thin
            systemctl is-system-running
            lvs --noheadings --options lv_size thin | uniq | wc -l
            zfs destroy spread/volume; zfs create -V 16M -b 8K spread/volume; udevadm settle
            attempt raidsweep verify spread"
        ),
    );
    assert_intact(&said, &["thin"]);
    for part in [
        "the file of spread exit 0 /dev/zvol/spread/volume is built as recommended",
        // The thin volume is just as large as its pool.
        "exit 0 running 1",
        "volblocksize: it is 8192, not 32768",
    ] {
        assert_has(&said, part);
    }
}
