//! The chances of losing data, and the hours of a rebuild.

use raidsweep::{
    model::{
        Assumptions, Disk, Flag, Load, Machine, Maintenance, Measurement, Role, Size, Task, Trial,
        Workload,
    },
    outlook::{Grounds, Outlook},
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::configuration;

const DISK: f64 = 16e12;

/// On hard disks of 16 TB, beside three SSDs. `assumed` is words such as `disks.failures=5%`.
fn outlook_with(values: &str, count: usize, assumed: &str, measured: Vec<Measurement>) -> Outlook {
    let disk = Disk {
        size: Size(DISK as u64),
        rotates: !values.contains("ssd"),
        sector: Size(512),
        ..Disk::default()
    };
    let ssd =
        Disk { role: Role::Fast, size: Size(1_000_000_000_000), rotates: false, ..disk.clone() };
    let machine =
        Machine { disks: [vec![disk; count], vec![ssd; 3]].concat(), ..Machine::default() };
    let mut assumptions = Assumptions::default();
    for (key, text) in assumed.split(' ').filter_map(|pair| pair.split_once('=')) {
        assumptions.set(key, text).unwrap();
    }
    let rebuild = Maintenance { task: Task::Rebuild, duration: Default::default(), size: None };
    let workloads = &[Workload::new("rebuild".into(), Load::Maintenance(rebuild))];
    let trial = Trial { measurements: measured, ..Trial::default() };
    Grounds { machine: Some(&machine), assumed: &assumptions, workloads }
        .outlook(&configuration(values, count), &[&trial])
}

fn outlook(values: &str, count: usize, assumed: &str) -> Outlook {
    outlook_with(values, count, assumed, Vec::new())
}

#[track_caller]
fn assert_near(found: Option<f64>, wanted: f64, share: f64, what: &str) {
    assert!((found.unwrap() / wanted - 1.0).abs() < share, "{what}: {found:?}, not {wanted}");
}

/// The values follow from equation 68 of Iliadis and Venkatesan (2017), with a wait of 48 h and a
/// rebuild at 150 MB/s.
#[test]
fn eight_disks_of_16_tb_have_the_chances_of_the_published_formula() {
    for (values, array, sectors) in [
        ("level=raid0", 1.131e-1, &[0.0, 0.0][..]),
        ("level=raid5", 1.117e-4, &[6.855e-2, 1.131e-1]),
        ("level=raid10", 1.595e-5, &[1.431e-2, 8.299e-2]),
        ("level=raid10 layout=f2", 3.190e-5, &[]),
        ("level=raid6", 4.453e-8, &[5.985e-5, 1.116e-4]),
        ("level=raidz3 filesystem=zfs", 9.865e-12, &[2.105e-8, 4.445e-8]),
    ] {
        assert_near(outlook(values, 8, "fullness=100%").array_loss, array, 0.001, values);
        for (rate, sectors) in ["1e-15", "1e-14"].iter().zip(sectors) {
            let found = outlook(values, 8, &format!("fullness=100% disks.unreadable={rate}"));
            assert_near(found.data_loss, array + sectors - array * sectors, 0.001, values);
        }
    }
    let nine_vdevs = outlook(
        "level=raid6 filesystem=zfs groups=9",
        90,
        "replacement=0h rebuild_rate=153.257MB/s fullness=100%",
    );
    assert_near(nine_vdevs.array_loss, 1.20e-7, 0.01, "nine raidz2 of ten");
}

/// Lets disks fail and be rebuilt for years on end, with no formula and no graph. Disks that follow
/// each other form groups of `width`, of which `spare` may be down. Returns how often in a year the
/// array was lost, and how often that or a sector was.
fn simulate(disks: usize, (width, spare): (usize, usize), failures: f64) -> (f64, f64) {
    let (outage, mut random) =
        ((48.0 + DISK / 150e6 / 3600.0) / 8760.0, Xoshiro256PlusPlus::seed_from_u64(1));
    let (mut now, mut back_at, mut arrays, mut sectors) = (0.0, vec![0.0; disks], 0.0, 0.0);
    while arrays < 2000.0 {
        now -= (1.0 - random.random::<f64>()).ln() / (failures * disks as f64);
        let disk = random.random_range(0..disks);
        if back_at[disk] > now {
            continue;
        }
        back_at[disk] = now + outage;
        let down =
            back_at[disk / width * width..][..width].iter().filter(|back| **back > now).count();
        if down > spare {
            arrays += 1.0;
            back_at.fill(0.0);
        } else if down == spare {
            let is_unreadable = |_: &usize| random.random::<f64>() > (-1e-15 * 8.0 * DISK).exp();
            sectors += f64::from((0..width - down).filter(is_unreadable).count() > 0);
        }
    }
    (arrays / now, (arrays + sectors) / now)
}

#[test]
fn a_simulation_of_failing_disks_agrees_with_the_formula() {
    for (values, disks, group, percent) in [
        ("level=raid5", 8, (8, 1), 5.0),
        ("level=raid6", 8, (8, 2), 40.0),
        ("level=raid6 groups=2", 12, (6, 2), 50.0),
        ("level=raid10", 8, (2, 1), 10.0),
    ] {
        let (array, data) = simulate(disks, group, percent / 100.0);
        let formula = outlook(values, disks, &format!("disks.failures={percent}%"));
        let as_rate = |chance: Option<f64>| chance.map(|chance| -(-chance).ln_1p());
        assert_near(as_rate(formula.array_loss), array, 0.1, values);
        assert_near(as_rate(formula.data_loss), data, 0.1, values);
    }
}

#[test]
fn a_slice_is_scaled_by_size_or_fullness_and_by_the_tracks_that_it_lay_on() {
    let hours = |values: &str, rate: f64| {
        let slice = Measurement {
            workload: "rebuild".into(),
            bytes_per_s: Some(rate),
            ..Measurement::default()
        };
        let outlook = outlook_with(values, 8, "", vec![slice]);
        assert!(outlook.rebuild_is_measured);
        outlook.rebuild_hours.map(|hours| hours * 3600.0 * rate / DISK)
    };
    let slower_inside = 2.0 * 2_f64.ln();
    assert_near(hours("level=raid6 zone=all", 1e8), 1.0, 0.001, "all");
    assert_near(hours("level=raid6 param_kind=ssd", 1e8), 1.0, 0.001, "SSDs");
    assert_near(hours("level=raid6", 1e8), slower_inside, 0.001, "outer");
    assert_near(hours("level=raid6 filesystem=zfs", 1e8), 0.8 * slower_inside, 0.001, "ZFS");
    assert_near(hours("level=raid6 zone=inner", 1e8), 0.55 * slower_inside, 0.001, "inner");
    assert_near(hours("level=raid6", 1.024e6), 1.0, 0.001, "at md's least speed");
    let at_most_speed = outlook("level=raid6", 8, "rebuild_rate=1G/s");
    assert_near(at_most_speed.rebuild_hours, 21.7, 0.001, "at md's most speed");
    assert!(!at_most_speed.rebuild_is_measured);
}

#[test]
fn a_slice_that_was_too_short_counts_for_nothing() {
    let slice = Measurement {
        workload: "rebuild".into(),
        bytes_per_s: Some(1e9),
        flags: [Flag::TooShort].into(),
        ..Measurement::default()
    };
    assert_eq!(outlook_with("level=raid6", 8, "", vec![slice]), outlook("level=raid6", 8, ""));
}

#[test]
fn price_counts_the_disks_in_use_and_an_ssd_wears_by_its_share_of_the_writes() {
    let priced = outlook("level=raid6 members=6", 8, "disks.price=$280 writes_per_day=500GB");
    assert_eq!((priced.price, priced.ssd_life_years), (Some(1680.0), None));
    assert_near(priced.price_per_tb, 1680.0 / 64.0, 0.001, "for each TB");
    let mirrors =
        outlook("level=raid10 param_kind=ssd", 4, "writes_per_day=500GB disks.endurance=700TBW");
    assert_near(mirrors.ssd_life_years, 700.0 / 0.25 / 365.25, 0.001, "SSD life");
}

#[test]
fn fast_devices_add_to_the_risk_only_where_they_hold_the_only_copy() {
    let assumed = "fullness=100% disks.price=280 fast.price=150";
    let with = |values: &str| outlook(&format!("level=raid6 {values}"), 8, assumed);
    for (count, array_loss) in [(1, 9.950e-3), (2, 1.163e-6), (3, 4.462e-8)] {
        let special = with(&format!("filesystem=zfs tier=special fast_members={count}"));
        assert_near(special.array_loss, array_loss, 0.001, "a special vdev");
        assert_eq!(special.survives, Some(count - 1));
        assert_eq!(special.price, Some(2240.0 + 150.0 * count as f64));
    }
    for (values, survives) in [
        ("filesystem=zfs tier=log+l2arc", 2),
        ("tier=bcache", 2),
        ("tier=lvmcache", 2),
        ("tier=md_journal", 2),
        ("tier=bcache tier_mode=writeback", 0),
        ("tier=lvmcache tier_mode=writeback", 0),
        ("tier=md_journal tier_mode=writeback", 0),
        ("tier=writecache", 0),
        ("tier=writecache fast_members=2", 1),
        ("filesystem=xfs tier=log", 0),
    ] {
        assert_eq!(with(values).survives, Some(survives), "{values}");
    }
    assert_eq!(outlook("level=raid6 tier=bcache", 8, "disks.price=280").price, None);
}

#[test]
fn fast_devices_wear_by_what_was_measured_to_reach_them() {
    let life = |fast_amplification| {
        let measured = vec![Measurement { fast_amplification, ..Measurement::default() }];
        let values = "level=raid6 tier=writecache fast_members=2";
        outlook_with(values, 8, "writes_per_day=1TB fast.endurance=1461TB", measured).ssd_life_years
    };
    assert_near(life(Some(4.0)), 2.0, 0.001, "each of the two takes every write twice");
    assert_eq!(life(None), None);
}

#[test]
fn draid_rebuilds_sooner_and_has_more_fatal_sets() {
    let assumed = "replacement=0h rebuild_rate=65.707MB/s fullness=100%";
    let draid = outlook("level=draid2 filesystem=zfs", 90, assumed);
    assert_near(draid.rebuild_hours, 7.6, 0.01, "89 disks share the work of 10");
    assert_near(draid.array_loss, 8.95e-7, 0.01, "any three of 90");
    let waiting = |values| outlook(values, 12, "replacement=1000h").array_loss;
    assert!(
        waiting("level=draid2 filesystem=zfs spares=0")
            > waiting("level=draid2 filesystem=zfs").map(|chance| 100.0 * chance)
    );
}

#[test]
fn small_blocks_lose_space_to_padding() {
    let usable = |values: &str, block| {
        let values = format!("{values} filesystem=zvol recordsize={block}");
        outlook(&values, 11, "").usable_bytes.unwrap().0 as f64
    };
    // The KiB that a block of 8K, 16K, 64K and 128K takes.
    for (values, taken) in [
        ("level=raid5 members=4", [16.0, 24.0, 88.0, 176.0]),
        ("level=raid6 members=8", [24.0, 24.0, 96.0, 180.0]),
        ("level=draid2 data_disks=8", [40.0, 40.0, 80.0, 160.0]),
    ] {
        for (kib, own) in [8.0, 16.0, 64.0].iter().zip(taken) {
            let ratio = usable(values, format!("{kib}K")) / usable(values, "128K".into());
            assert_near(Some(ratio), kib / own / (128.0 / taken[3]), 0.001, values);
        }
    }
}
