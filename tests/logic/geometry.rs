//! The space, stripes and redundancy of particular stacks.

use raidsweep::{
    model::{Axis, Disk, Redundancy, Role, Size, Token},
    stack::{Action, Arg, Write, room_on},
};

use crate::{disks, stack};

fn mkfs_is_told(values: &str, members: usize) -> String {
    let steps =
        stack(&format!("{values} filesystem=xfs"), &disks(members)).steps(Token::NIL, Size(0));
    let stripe = |arg: &Arg| match arg {
        Arg::Text(text) if text.starts_with("su=") => Some(text.clone()),
        _ => None,
    };
    let found = steps.unwrap().into_iter().find_map(|step| match step.action {
        Action::Run { args, .. } => args.iter().find_map(stripe),
        _ => None,
    });
    found.unwrap()
}

#[test]
fn raid10_has_the_kernels_stripe_width() {
    for (layout, members, width) in
        [("n2", 2, 1), ("n2", 3, 3), ("n2", 4, 2), ("n2", 5, 5), ("f2", 4, 4), ("o2", 3, 3)]
    {
        let told = mkfs_is_told(&format!("level=raid10 layout={layout}"), members);
        assert_eq!(told, format!("su=524288,sw={width}"));
    }
}

#[test]
fn raid0_uses_all_of_unequal_members_and_the_other_levels_the_smallest() {
    let disks = [100, 180, 300].map(|size| Disk { size: Size::mib(size), ..Disk::default() });
    let capacities = ["level=raid0", "level=raid5"].map(|level| stack(level, &disks).capacity());
    assert_eq!(capacities, [574, 196].map(Size::mib));
}

#[test]
fn mdadm_keeps_two_chunks_of_headroom_on_a_small_disk_and_128m_on_a_large_one() {
    let room = |level, members, disk| {
        let values = [(Axis::Level, level), (Axis::Members, members), (Axis::Chunk, "16M")];
        room_on(&values.into_iter().collect(), Size::mib(disk)).unwrap()
    };
    assert_eq!(room("raid5", "3", 512), Size::mib(464));
    assert_eq!(room("raid1", "2", 1 << 20), Size::mib((1 << 20) - 129));
}

#[test]
fn raid60_has_the_width_of_all_groups_and_survives_what_one_does() {
    assert_eq!(mkfs_is_told("level=raid6 groups=2", 10), "su=524288,sw=6");
    let raid60 = stack("level=raid6 groups=2", &disks(10));
    assert_eq!(raid60.parity_stripe(), Some(Size::kib(1536)));
    assert_eq!(raid60.redundancy(), Redundancy { data_members: 6.0, failures_survived: 2 });
    assert!(raid60.reliance().works_without(&[0, 1, 5, 6]));
    assert!(!raid60.reliance().works_without(&[5, 6, 9]));
}

#[test]
fn levels_trade_space_for_failures() {
    for (values, data_members, failures_survived) in [
        ("level=raid0", 5.0, 0),
        ("level=raid1", 1.0, 4),
        ("level=raid6", 3.0, 2),
        ("level=raid10 layout=f2", 2.5, 1),
    ] {
        let redundancy = stack(values, &disks(5)).redundancy();
        assert_eq!(redundancy, Redundancy { data_members, failures_survived }, "{values}");
    }
}

#[test]
fn raid10_is_lost_with_the_neighbours_that_hold_both_copies() {
    let fatal_pairs = |values: &str, count: usize| {
        let reliance = stack(values, &disks(count)).reliance();
        let pairs = (0..count).flat_map(|one| (one + 1..count).map(move |other| [one, other]));
        pairs.filter(|pair| !reliance.works_without(pair)).collect::<Vec<_>>()
    };
    assert_eq!(fatal_pairs("level=raid10", 4), [[0, 1], [2, 3]]);
    assert_eq!(fatal_pairs("level=raid10 filesystem=zfs", 4), [[0, 1], [2, 3]]);
    assert_eq!(fatal_pairs("level=raid10 layout=f2", 4), [[0, 1], [0, 3], [1, 2], [2, 3]]);
    assert_eq!(fatal_pairs("level=raid10", 5).len(), 5);
    assert_eq!(fatal_pairs("level=raid10 filesystem=btrfs raid_by=filesystem", 4).len(), 6);
}

#[test]
fn partitions_of_one_drive_fail_together_and_a_fast_disk_is_no_member() {
    let mut all = disks(5);
    all[0].role = Role::Fast;
    (all[1].part_of, all[3].part_of) = (Some("shared".into()), Some("shared".into()));
    let survives = |level| stack(&format!("level={level} members=4"), &all).reliance().survives();
    assert_eq!(["raid5", "raid6", "raid10"].map(survives), [0, 1, 1]);
    assert_eq!(stack("level=raid6 members=4", &all).disks(&[0, 1, 2, 3, 4]), [&1, &2, &3, &4]);
}

#[test]
fn the_member_that_is_failed_holds_data() {
    for (values, parity) in [
        ("level=raid4", &[3][..]),
        ("level=raid5 layout=parity-last", &[3]),
        ("level=raid5 layout=parity-first", &[0]),
        ("level=raid6 layout=parity-last", &[2, 3]),
        ("level=raid6 layout=parity-first", &[0, 1]),
        ("level=raid6 layout=left-symmetric-6", &[3]),
        ("level=raid6 layout=parity-first-6", &[0, 3]),
    ] {
        let steps =
            stack(&format!("{values} state=degraded"), &disks(4)).steps(Token::NIL, Size(0));
        let fails = |action: &Action| matches!(action, Action::Run { args, .. } if args[1] == "--fail".into());
        let action = steps.unwrap().into_iter().map(|step| step.action).find(fails).unwrap();
        let Write::Shared(member) = action.writes()[1] else { panic!("{action:?}") };
        assert!(!parity.contains(&member.part.unwrap()), "{values}");
    }
}
