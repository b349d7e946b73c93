//! Properties of every stack, on configurations drawn at random.

use std::collections::BTreeSet;

use rand::{SeedableRng, seq::IndexedRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use crate::model::{Action, Arg, Axis, Configuration, Domain, Phase, Undo, Write};

const DEVICES: usize = 6;

fn values(axis: &Axis) -> &'static [&'static str] {
    match (axis, axis.domain()) {
        (Axis::RaidBy, _) => &["", "", "", "md", "filesystem"],
        (_, Domain::Words(words)) => words,
        (Axis::Level, _) => &["raid0", "raid1", "raid4", "raid5", "raid6", "raid10", "none"],
        (Axis::Members, _) => &["", "2", "4"],
        (Axis::Groups, _) => &["", "", "2"],
        (Axis::Ashift, _) => &["", "12"],
        (Axis::Fullness, _) => &["", "", "50%"],
        (Axis::Layout, _) => &["", "", "", "f2", "parity-last"],
        (Axis::Chunk | Axis::MemberSize, _) => &["", "16M"],
        (Axis::ReadAhead, _) => &["", "1M"],
        (Axis::Scheduler, _) => &["", "bfq"],
        (Axis::WriteCache, _) => &["", "on", "off"],
        (_, Domain::Count(..)) => &["", "64"],
        _ => &[""],
    }
}

fn configurations() -> impl Iterator<Item = Configuration> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    let mut draw = move |axis: &Axis| match *values(axis).choose(&mut random).unwrap() {
        "" => (axis.clone(), axis.default()),
        value => (axis.clone(), value),
    };
    (0..4000).map(move |_| Axis::BUILT_IN.iter().map(&mut draw).collect())
}

fn buildable() -> Vec<(Spec, Vec<Step>)> {
    let specs = configurations().filter_map(|one| Spec::of(&normalise(one, DEVICES)));
    let with_steps = |spec: Spec| {
        let steps = Stack::of(&spec).steps(Token::NIL, Size::mib(64)).unwrap();
        (spec, steps)
    };
    let all = specs.filter(|spec| impossibility(spec, DEVICES).is_none()).map(with_steps);
    Some(all.collect_vec()).filter(|all| all.len() > 300).unwrap()
}

#[test]
fn normalising_twice_or_saving_and_reading_changes_nothing() {
    for configuration in configurations() {
        let once = normalise(configuration, DEVICES);
        assert_eq!(normalise(once.clone(), DEVICES), once);
        assert_eq!(serde_json::from_value::<Configuration>(serde_json::json!(once)).unwrap(), once);
    }
}

#[test]
fn a_configuration_saved_before_an_axis_was_added_equals_one_with_its_default() {
    for drawn in configurations().filter(|one| one.get(&Axis::Filesystem) != "zfs") {
        let value = |axis: &Axis| if axis.is_added() { axis.default() } else { drawn.get(axis) };
        let configuration = normalise(
            Axis::BUILT_IN.iter().map(|axis| (axis.clone(), value(axis))).collect(),
            DEVICES,
        );
        let saved = serde_json::json!(configuration.only(|axis| !axis.is_added()));
        assert_eq!(serde_json::from_value::<Configuration>(saved).unwrap(), configuration);
    }
}

/// What an action leaves on the machine, judged by what it does and not by its undo.
fn made_by(action: &Action) -> Option<Undo> {
    match action {
        Action::Map { layer, .. } => Some(Undo::RemoveMappings(*layer)),
        Action::Run { args, .. } if args.iter().any(Arg::is_new_array) => Some(Undo::StopArray),
        Action::Run { program, args } if program == "zpool" && args[0] == "create".into() => {
            Some(Undo::DestroyPool)
        }
        Action::Run { args, .. } if args[0] == "open".into() => {
            let Some(Arg::Either { test: Some(name), .. }) = args.last() else { panic!() };
            Some(Undo::RemoveMappings(name.split('-').nth(1).unwrap().parse().unwrap()))
        }
        Action::Run { program, .. } if program == "lvcreate" => Some(Undo::RemoveVolume),
        Action::Mount { .. } => Some(Undo::Unmount),
        Action::Set { target: Target::Members, attribute, .. } => {
            Some(Undo::Restore(attribute.clone()))
        }
        _ => None,
    }
}

#[test]
fn every_prefix_of_the_steps_tears_down_to_nothing_from_the_top() {
    for (spec, steps) in buildable() {
        for taken in (0..=steps.len()).map(|count| &steps[..count]) {
            let mut standing = taken.iter().filter_map(|step| made_by(&step.action)).collect_vec();
            for undo in taken.iter().flat_map(|step| &step.undo).rev() {
                let Some(place) = standing.iter().rposition(|one| one == undo) else { continue };
                let is_setting = |one: &Undo| matches!(one, Undo::Restore(_));
                let is_on_top = is_setting(undo) || standing[place + 1..].iter().all(is_setting);
                assert!(is_on_top, "{undo:?} is under {standing:?} in {spec:?}");
                standing.remove(place);
            }
            assert_eq!(standing, [], "{spec:?}");
        }
    }
}

#[test]
fn a_device_is_tuned_before_anything_is_built_on_it() {
    for (spec, steps) in buildable() {
        let mut built_on = BTreeSet::new();
        for Step { phase, action, .. } in &steps {
            if let (Phase::Tune, Action::Set { target, attribute, .. }) = (phase, action) {
                let may_wait = attribute.ends_with("read_ahead_kb");
                assert!(may_wait || !built_on.contains(target), "{attribute} in {spec:?}");
            } else if !matches!(action, Action::Wipe(_)) {
                built_on.extend(action.writes().into_iter().filter_map(|write| match write {
                    Write::Exclusive(target) => Some(target),
                    Write::Shared(_) => None,
                }));
            }
        }
    }
}

#[test]
fn the_member_that_is_failed_holds_data() {
    let failed = |level, layout| {
        let values = [(Axis::Level, level), (Axis::Layout, layout), (Axis::State, "degraded")];
        let spec = Spec::of(&normalise(values.into_iter().collect(), 4)).unwrap();
        let steps = Stack::of(&spec).steps(Token::NIL, Size(0)).unwrap();
        steps.iter().find(|step| step.phase == Phase::Degrade).unwrap().action.writes()[1]
    };
    for (level, layout, parity) in [
        ("raid4", "", &[3][..]),
        ("raid5", "parity-last", &[3]),
        ("raid5", "parity-first", &[0]),
        ("raid6", "parity-last", &[2, 3]),
        ("raid6", "parity-first", &[0, 1]),
        ("raid6", "left-symmetric-6", &[3]),
        ("raid6", "parity-first-6", &[0, 3]),
    ] {
        let Write::Shared(Target::Member(member)) = failed(level, layout) else { panic!() };
        assert!(!parity.contains(&member), "{level} {layout}");
    }
}

#[test]
fn steps_read_back_as_they_were_saved_and_so_do_those_of_format_1() {
    for (_, steps) in buildable().into_iter().take(100) {
        assert_eq!(serde_json::from_value::<Vec<Step>>(serde_json::json!(steps)).unwrap(), steps);
    }
    for old in [r#"{"fill":4096}"#, r#"{"discard":4096}"#, r#""wipe_last_member""#] {
        assert_eq!(
            serde_json::to_string(&serde_json::from_str::<Action>(old).unwrap()).unwrap(),
            old
        );
    }
}
