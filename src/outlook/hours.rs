//! From the rate of a rebuild or a scrub to the hours that it takes on whole disks.

use crate::{
    model::{Assumptions, Disk, Measurement, Size, Zone},
    stack::Stack,
};

/// A hard disk's rate falls evenly from its outer edge to its inner one, by this share.
const FALL: f64 = 0.5;
/// The disk is added up in so many parts.
const PARTS: u32 = 100;

/// Of one disk.
pub fn bytes_to_rebuild(stack: &Stack, members: &[&Disk], assumed: &Assumptions) -> Option<f64> {
    let share = if stack.repair()?.gauge.covers_whole_disks() { 1.0 } else { assumed.fullness };
    Some(share * Disk::smallest(members)?.0 as f64)
}

/// From the assumed rate, or else from what the slowest kind of member usually streams.
pub fn guessed(stack: &Stack, members: &[&Disk], assumed: &Assumptions) -> Option<f64> {
    let (_, most) = stack.repair().filter(|repair| repair.rebuild.is_some())?.speed_limits;
    let usual = members.iter().map(|disk| disk.usual_bytes_per_s()).reduce(f64::min)?;
    let rate = assumed.rebuild_rate.map_or(usual, |rate| rate.0 as f64).min(most);
    let rate = rate * stack.raid.spare_speedup().unwrap_or(1.0);
    Some(bytes_to_rebuild(stack, members, assumed)? / rate / 3600.0)
}

/// Where a slice lay, from 0 at the outer edge to 1. `None` if it had the mean rate of the disk.
fn position(stack: &Stack, members: &[&Disk], slice: &Measurement) -> Option<f64> {
    let (zone, disk) = (stack.conditions.zone, Disk::smallest(members)?);
    if zone == Zone::All || !members.iter().any(|disk| disk.rotates) {
        return None;
    }
    let used = stack.member_size(Size(0), disk).map_or(1.0, |size| size.0 as f64 / disk.0 as f64);
    let within = used * slice.position_percent.unwrap_or(0.0) / 100.0;
    Some(if zone == Zone::Inner { 1.0 - used + within } else { within })
}

pub fn scaled(
    stack: &Stack,
    members: &[&Disk],
    assumed: &Assumptions,
    slice: &Measurement,
) -> Option<f64> {
    let (measured, (least, most)) = (slice.rate()?, stack.repair()?.speed_limits);
    let speed = |place: f64| 1.0 - FALL * place;
    let position = position(stack, members, slice);
    let rate_at = |place: f64| {
        let rate = position.map_or(measured, |own| measured * speed(place) / speed(own));
        rate.clamp(least.min(measured), most.max(measured))
    };
    let part = bytes_to_rebuild(stack, members, assumed)? / f64::from(PARTS);
    let places = (0..PARTS).map(|index| (f64::from(index) + 0.5) / f64::from(PARTS));
    Some(places.map(|place| part / rate_at(place)).sum::<f64>() / 3600.0)
}
