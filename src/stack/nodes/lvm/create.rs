//! Making the volume group and its volume.

use super::{DEFAULT_EXTENT, Volume, checks};
use crate::stack::{Arg, Job, Removal, Step};

fn group(job: Job) -> Arg {
    Arg::either(job.token.name(), job.site.name.to_string())
}

/// As LVM's commands take it.
pub fn volume_name(job: Job) -> Arg {
    Arg::either(format!("{}/bench", job.token.name()), format!("{0}/{0}", job.site.name))
}

pub fn steps(volume: &Volume, job: Job) -> Vec<Step> {
    // The first command takes the devices, and any second one finds them in use.
    let lvcreate =
        |confine, args: Vec<Arg>| Step::run("lvcreate", [volume.common(confine), args].concat());
    let (space, naming) = (space(volume), naming(volume, job));
    let mut steps = vec![vgcreate(volume, job)];
    match (volume.thin, &volume.cache) {
        (Some(thin), _) => {
            steps.push(lvcreate(
                Arg::Confine,
                [thin.pool_arguments(), space, vec![group(job)]].concat(),
            ));
            steps.push(lvcreate(
                Arg::Among,
                [thin.volume_arguments(volume.on.port, job), naming, vec![group(job)]].concat(),
            ));
        }
        (None, Some(cache)) => {
            let on = vec![group(job), Arg::Device(volume.on.port)];
            steps.push(lvcreate(
                Arg::Confine,
                [naming, space, cache.with_the_volume(), on].concat(),
            ));
            steps.extend(
                cache.after_the_volume(volume_name(job)).map(|args| lvcreate(Arg::Among, args)),
            );
        }
        (None, None) => {
            steps.push(lvcreate(Arg::Confine, [naming, space, vec![group(job)]].concat()))
        }
    }
    let last = steps.pop().map(|step| checked(volume, step));
    steps.into_iter().chain(last).collect()
}

fn vgcreate(volume: &Volume, job: Job) -> Step {
    let (mut args, extent) = (volume.common(Arg::Confine), volume.extent());
    // Or udev would activate it behind our back.
    args.push(Arg::test_only("--setautoactivation=n"));
    if extent > DEFAULT_EXTENT {
        args.push(format!("--physicalextentsize={extent}").into());
    }
    args.extend([group(job)].into_iter().chain(volume.below().map(Arg::Device)));
    Step::run("vgcreate", args).undo(Removal::RemoveVolume)
}

/// For the volume that holds the filesystem.
fn naming(volume: &Volume, job: Job) -> Vec<Arg> {
    let name = Arg::either("--name=bench", format!("--name={}", job.site.name));
    // At each activation LVM sets the read-ahead that it has on record, after udev's rules.
    let read_ahead = volume.read_ahead.map(|size| match size.in_kib() {
        0 => "--readahead=none".into(),
        kib => format!("--readahead={kib}k").into(),
    });
    ["--wipesignatures=y".into(), name].into_iter().chain(read_ahead).collect()
}

/// How much of the members is taken, and in what order.
fn space(volume: &Volume) -> Vec<Arg> {
    let stripes = volume.on.count();
    let mut args = vec![match volume.on.limit {
        Some(size) => format!("--size={}k", size.round_down(volume.extent()).in_kib() * stripes),
        None if volume.cache.is_some() => "--extents=100%PVS".into(),
        None => "--extents=100%FREE".into(),
    }];
    if let Some(size) = volume.stripe_size {
        args.extend([format!("--stripes={stripes}"), format!("--stripesize={}k", size.in_kib())]);
    }
    args.into_iter().map(Arg::from).collect()
}

fn checked(volume: &Volume, mut step: Step) -> Step {
    let port = volume.port();
    if let Some(cache) = &volume.cache {
        step = step.check(cache.check(port));
    }
    if let Some(size) = volume.stripe_size {
        step = step.check(checks::Striped { volume: port, stripes: volume.on.count(), size });
    }
    if let Some(thin) = volume.thin {
        step = step.expect(port, "queue/discard_granularity", thin.chunk.0);
    }
    if volume.needs_flushes {
        // The volume passes flushes on only if it found a cache when its table was loaded.
        step = step.expect(port, "queue/write_cache", "write back");
    }
    step
}
