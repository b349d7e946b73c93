//! What `init` proposes for the disks that it finds.

use itertools::Itertools;

use crate::{
    harness::{assert_has, text},
    lab::Lab,
};

#[test]
fn eight_disks_of_16_tb_get_no_raid5_ssds_become_tiers_and_smaller_disks_are_left_out() {
    let lab = Lab::new();
    let disks = lab
        .shell(
            "for number in $(seq 8); do
                truncate --size=16TB /dev/shm/large$number
                disk=$(losetup --find --show /dev/shm/large$number)
                echo 1 >/sys/block/${disk#/dev/}/queue/rotational
                echo $disk
            done
            for number in 1 2; do
                truncate --size=1TB /dev/shm/ssd$number
                disk=$(losetup --find --show /dev/shm/ssd$number)
                echo 0 >/sys/block/${disk#/dev/}/queue/rotational
                echo $disk
            done",
        )
        .ok();
    let disks = disks.lines().join(" ");
    lab.run(&format!("claim --yes {disks}")).ok();
    lab.run("init large.yaml --for file_server --for backup").exits(0, "left out: /dev/vda");
    assert_has(&lab.read("large.yaml"), "its chance of losing data is 1 in 15 a year");

    let plan = lab.json("plan large.yaml");
    let configurations = plan["configurations"].as_array().unwrap();
    let levels = configurations.iter().map(|one| text(&one["level"])).unique().sorted();
    assert_eq!(levels.collect_vec(), ["raid10", "raid6"]);
    assert!(configurations.iter().all(|one| one["members"] == "8"), "{plan}");
    let tiers = configurations.iter().map(|one| text(&one["tier"])).unique().collect_vec();
    assert!(["none", "bcache", "lvmcache"].iter().all(|tier| tiers.contains(tier)), "{plan}");
    assert_eq!(
        plan["disks"].as_array().unwrap().iter().filter(|one| one["role"] == "fast").count(),
        2
    );
    lab.shell(&format!(
        "raidsweep release {disks}; losetup --detach {disks}; rm /dev/shm/large? /dev/shm/ssd?"
    ))
    .ok();
}
