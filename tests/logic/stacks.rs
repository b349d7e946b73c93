//! Properties of every stack, on configurations drawn from every axis.

use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use raidsweep::{
    model::{Axis, Configuration, Disk, Domain, Role, Site, Size, Token},
    stack::{
        Action, Arg, Class, Phase, Port, Removal, Stack, Step, Undo, Usage, Write, design,
        normalise,
    },
};

use crate::disks;

const DEVICES: usize = 6;
const FAST: usize = 2;

/// The first is what a failing case shrinks to. An empty value stands for the default.
fn values(axis: &Axis) -> Vec<&'static str> {
    let own: &[&str] = match (axis, axis.domain()) {
        (Axis::Level, _) => {
            return vec![
                "raid6", "raid0", "raid1", "raid4", "raid5", "raid10", "raidz3", "draid2", "none",
            ];
        }
        (Axis::Filesystem, Domain::Words(words)) => return [words, &["zfs", "btrfs"]].concat(),
        (Axis::Directory, _) => &[],
        (_, Domain::Words(words)) => words,
        (Axis::Members, _) => &["2", "4"],
        (Axis::Groups, _) => &["2"],
        (Axis::Ashift, _) => &["12"],
        (Axis::Tier, _) => {
            &["bcache", "lvmcache", "writecache", "md_journal", "log", "log+special+l2arc"]
        }
        (Axis::FastMembers | Axis::Spares | Axis::DataDisks, _) => &["2"],
        (Axis::SpecialSmallBlocks, _) => &["16K"],
        (Axis::Fullness | Axis::TierShare, _) => &["50%"],
        (Axis::Layout, _) => &["f2", "n3", "parity-last"],
        (Axis::Chunk | Axis::MemberSize | Axis::BitmapChunk, _) => &["16M"],
        (Axis::ReadAhead | Axis::Recordsize, _) => &["1M"],
        (Axis::Scheduler, _) => &["bfq"],
        (Axis::WriteCache, _) => &["on", "off"],
        (Axis::Compression, _) => &["zstd", "lzo"],
        (Axis::Stride, _) => &["none", "16"],
        (Axis::MkfsOptions, _) => &["-m single", "-O sync=disabled"],
        (Axis::MountOptions, _) => &["noatime"],
        (_, Domain::Count(..)) => &["64"],
        _ => panic!("give the axis `{axis}` some values here"),
    };
    [vec![""; own.len().max(2)], own.to_vec()].concat()
}

fn configurations() -> impl Strategy<Value = Configuration> {
    let each = Axis::BUILT_IN.iter().map(|axis| select(values(axis))).collect_vec();
    each.prop_map(|drawn| {
        let pairs = Axis::BUILT_IN.iter().zip(drawn);
        pairs
            .map(|(axis, value)| {
                (axis.clone(), if value.is_empty() { axis.default() } else { value })
            })
            .collect()
    })
}

fn stack(configuration: &Configuration, usage: Usage) -> Stack {
    let fast = disks(FAST).into_iter().map(|disk| Disk { role: Role::Fast, ..disk });
    Stack::of(configuration, &disks(DEVICES).into_iter().chain(fast).collect_vec(), usage).unwrap()
}

fn buildable() -> impl Strategy<Value = Configuration> {
    let normal = configurations().prop_map(|one| normalise(one, DEVICES).unwrap());
    normal.prop_filter("it has a flaw", |one| stack(one, Usage::TRIAL).flaw(DEVICES).is_none())
}

fn steps(configuration: &Configuration) -> Vec<Step> {
    stack(configuration, Usage::TRIAL).steps(Token::NIL, Size::mib(64)).unwrap()
}

/// What an action leaves on the machine, judged by what it does and not by its undo.
fn made_by(action: &Action) -> Option<Undo> {
    Some(Undo::Remove(match action {
        Action::Map { node, .. } | Action::Bypass { node, .. } => Removal::RemoveMappings(*node),
        _ if action.new_array().is_some() => Removal::StopArray,
        Action::Run { program, args } if program == "zpool" && args[0] == "create".into() => {
            Removal::DestroyPool
        }
        Action::Run { args, .. } if args[0] == "open".into() => {
            let Some(Arg::Either { test: Some(name), .. }) = args.last() else { panic!() };
            Removal::RemoveMappings(name.split('-').nth(1).unwrap().parse().unwrap())
        }
        Action::Attach { .. } => Removal::StopBcache,
        Action::SetParameter { name, .. } => return Some(Undo::RestoreParameter((*name).into())),
        Action::Run { program, .. } if program == "vgcreate" => Removal::RemoveVolume,
        Action::Mount { .. } => Removal::Unmount,
        Action::Set { port, attribute, .. } if port.class == Class::Disk => {
            return Some(Undo::Restore(attribute.clone()));
        }
        _ => return None,
    }))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn normalising_twice_or_saving_and_reading_changes_nothing(drawn in configurations()) {
        let once = normalise(drawn, DEVICES).unwrap();
        prop_assert_eq!(&normalise(once.clone(), DEVICES).unwrap(), &once);
        prop_assert_eq!(serde_json::from_value::<Configuration>(serde_json::json!(once))?, once);
    }

    #[test]
    fn one_saved_before_an_axis_was_added_equals_one_with_its_default(drawn in configurations()) {
        prop_assume!(drawn.get(&Axis::Filesystem) != "zfs");
        let configuration = normalise(drawn.only(|axis| !axis.is_added()).normalised(), DEVICES).unwrap();
        let saved = serde_json::json!(configuration.only(|axis| !axis.is_added()));
        prop_assert_eq!(serde_json::from_value::<Configuration>(saved)?, configuration);
    }

    #[test]
    fn a_value_that_does_not_parse_is_an_error(mut one in buildable(), at: prop::sample::Index) {
        let is_typed = |axis: &Axis| {
            axis.parse("nonsense").is_err() && ![Axis::Groups, Axis::Members, Axis::Sync].contains(axis)
        };
        let axes = one.only(is_typed).iter().map(|(axis, _)| axis.clone()).collect_vec();
        one.set(at.get(&axes).clone(), "nonsense");
        prop_assert!(design(&one, &[], Usage::TRIAL).is_err_and(|why| why.contains("nonsense")));
    }

    #[test]
    fn every_prefix_of_the_steps_tears_down_to_nothing_from_the_top(one in buildable()) {
        let steps = steps(&one);
        for taken in (0..=steps.len()).map(|count| &steps[..count]) {
            let mut standing = Vec::new();
            for Step { action, .. } in taken {
                if *action == Action::Unmount {
                    standing.pop();
                }
                standing.extend(made_by(action));
            }
            for undo in taken.iter().flat_map(|step| &step.undo).rev() {
                let Some(place) = standing.iter().rposition(|one| one == undo) else { continue };
                let is_setting = Undo::is_of_a_setting;
                let is_on_top = is_setting(undo) || standing[place + 1..].iter().all(is_setting);
                prop_assert!(is_on_top, "{undo:?} is under {standing:?}");
                standing.remove(place);
            }
            prop_assert_eq!(standing, []);
        }
    }

    #[test]
    fn a_device_is_tuned_before_anything_is_built_on_it(one in buildable()) {
        let mut built_on = BTreeSet::new();
        for Step { phase, action, .. } in &steps(&one) {
            if let (Phase::Tune, Action::Set { port, attribute, .. }) = (phase, action) {
                prop_assert!(attribute.ends_with("read_ahead_kb") || !built_on.contains(port));
            } else if !matches!(action, Action::Wipe(_)) {
                built_on.extend(action.writes().into_iter().filter_map(|write| match write {
                    Write::Exclusive(port) => Some(port.whole()),
                    Write::Shared(_) => None,
                }));
            }
        }
    }

    #[test]
    fn steps_write_only_devices_of_the_graph(one in buildable()) {
        let ports = stack(&one, Usage::TRIAL).ports().chain([(Port::MOUNTED, 1)]).collect_vec();
        for write in steps(&one).iter().flat_map(|step| step.action.writes()) {
            let (Write::Exclusive(port) | Write::Shared(port)) = write;
            let has_it = |(whole, count): &(Port, usize)| {
                *whole == port.whole() && usize::from(port.part.unwrap_or(0)) < *count
            };
            prop_assert!(ports.iter().any(has_it), "{port:?}");
        }
    }

    #[test]
    fn a_stack_survives_one_disk_less_than_its_smallest_fatal_set(one in buildable()) {
        let reliance = stack(&one, Usage::TRIAL).reliance();
        let mut fatal = (0..DEVICES + FAST).powerset().filter(|failed| !reliance.works_without(failed));
        prop_assert_eq!(fatal.next().unwrap().len() as u64, reliance.survives() + 1);
    }

    #[test]
    fn build_sh_runs_the_programs_of_the_trial_and_survives_the_same(one in buildable()) {
        let [trial, built] = [Usage::TRIAL, Usage::Production].map(|usage| stack(&one, usage));
        let programs = |stack: &Stack| {
            let names = stack.names_at(&Site::default(), Vec::new());
            let steps = stack.steps_at(&Site::default()).unwrap().into_iter();
            let kept = steps.filter(|step| !step.test_only);
            kept.filter_map(|step| Some(names.command(&step.action)?.0)).collect_vec()
        };
        prop_assert_eq!(programs(&trial), programs(&built));
        prop_assert_eq!(trial.redundancy(), built.redundancy());
    }
}
