//! What users are given: the package, the sources at a git URL, and the manual's sweeps.
#![cfg(test)]

#[allow(dead_code, reason = "shared with the other tests")]
#[path = "../harness/mod.rs"]
mod harness;

use std::path::Path;

use harness::{Desk, RAIDSWEEP, assert_has, debian_13, manual};
use serde_yaml::{Mapping, Value};

const RAID6: &str = "matrix: {level: raid6, chunk: [16K, 64K], filesystem: ext4}
benchmark: {size: 2M, duration: 50ms, repeats: 1, workloads: [block_write, seeks]}";

#[test]
fn the_package_runs_a_sweep_with_only_what_it_depends_on_and_recommends() {
    let desk = Desk::new();
    let package = Path::new(RAIDSWEEP).with_file_name("raidsweep_*.deb").display().to_string();
    desk.shell(&format!(
        "$([ $(id -u) = 0 ] || echo sudo) mmdebstrap --quiet --variant=essential \
         --aptopt='Apt::Install-Recommends \"true\"' --hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount \
         --include=$(ls -t {package} | head -n 1) --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
         trixie system.tar; mkdir system; tar --exclude=./dev/* -xf system.tar -C system"
    ))
    .ok();
    desk.write(
        "system/sweep.yaml",
        format!("devices: {{disks: [/dev/vda, /dev/vdb, /dev/vdc, /dev/vdd]}}\n{RAID6}"),
    );
    // The guest lends that system its kernel, and nothing else.
    desk.write(
        "script",
        "set -e; mkdir -p system/dev system/usr/lib/modules
        for folder in /dev /proc /sys /run /usr/lib/modules; do mount --rbind $folder system$folder; done
        chroot system env PATH=/usr/sbin:/usr/bin sh -ec 'raidsweep claim --yes /dev/vd?; raidsweep run sweep.yaml
        zcat /usr/share/man/man5/raidsweep.yaml.5.gz'",
    );
    let said = desk
        .shell(&format!("{} raidsweep guest --disks 4 --size 64M -- sh script", debian_13()))
        .ok();
    for part in ["RAID6 of 4 disks, 16K chunk, ext4", "build.sh", "stripe_cache_size"] {
        assert_has(&said, part);
    }
}

#[test]
fn what_is_installed_from_a_git_url_runs_a_sweep_outside_the_checkout() {
    let desk = Desk::new();
    // Given our target folder, cargo would take the working tree's build for that of the commit.
    let project = env!("CARGO_MANIFEST_DIR");
    desk.shell(&format!(
        "cargo install --quiet --locked --git 'file://{project}' --root . --target-dir built"
    ))
    .ok();
    desk.write("sweep.yaml", format!("devices: {{vm: {{count: 4, size: 64M}}}}\n{RAID6}"));
    let away =
        "away=$(mktemp -d); trap 'rm -r $away' EXIT; cp bin/raidsweep sweep.yaml $away; cd $away";
    let said = desk.shell(&format!("{away}; ./raidsweep run sweep.yaml; ls results/sweep")).ok();
    for part in ["RAID6 of 4 disks, 16K chunk, ext4", "build.sh manifest.json plots report.html"] {
        assert_has(&said, part);
    }
}

#[test]
fn every_sweep_in_the_manual_runs_on_small_virtual_disks() {
    let yaml = |text| serde_yaml::from_str::<Value>(text).unwrap();
    // The guide's own test runs the one that is about a live server.
    for example in manual::examples("yaml").iter().filter(|one| !one.contains("directory:")) {
        let mut sweep: Mapping = serde_yaml::from_str(example).unwrap();
        sweep.insert("devices".into(), yaml("vm: {count: 6, size: 300M}"));
        sweep.entry("matrix".into()).or_insert(yaml("{level: raid5, filesystem: ext4}"));
        let benchmark = sweep.entry("benchmark".into()).or_insert(yaml("workloads: [seeks]"));
        for (key, value) in [("size", "4M"), ("duration", "50ms"), ("repeats", "1")] {
            benchmark[key] = yaml(value);
        }
        let desk = Desk::new();
        desk.write("sweep.yaml", serde_yaml::to_string(&sweep).unwrap());
        assert_has(&desk.run("run sweep.yaml").ok(), "report.html");
        assert!(desk.rows("results/sweep").iter().all(|row| row["status"] == "ok"), "{example}");
    }
}
