//! One logical volume, on the array or on the disks themselves.

use super::Spec;
use crate::model::{Arg, Check, Level, Lvm, Phase, Size, Step, Target, Token, Undo};

const DEFAULT_EXTENT: Size = Size::mib(4);

pub(super) fn create(spec: &Spec, token: Token) -> Vec<Step> {
    if spec.lvm == Lvm::None {
        return Vec::new();
    }
    let below = spec.below_lvm();
    let group = || Arg::either(token.name(), "data");
    // No trace in /etc/lvm, and no activation by udev behind our back.
    let apart = || {
        let words = ["--yes", "--setautoactivation=n", "--config=backup{backup=0 archive=0}"];
        std::iter::once(Arg::Confine(below)).chain(words.map(Arg::test_only))
    };
    let stripe = spec.chunk.filter(|_| spec.lvm == Lvm::Striped);

    let mut vgcreate: Vec<Arg> = apart().collect();
    // LVM would cut the stripe size down to the extent's, with only a notice.
    let extent = stripe.filter(|stripe| *stripe > DEFAULT_EXTENT);
    vgcreate.extend(extent.map(|size| format!("--physicalextentsize={size}").into()));
    vgcreate.extend([group(), Arg::Device(below)]);

    let mut lvcreate: Vec<Arg> = apart().collect();
    lvcreate.push(Arg::either("--name=bench", "--name=data"));
    let all = "--extents=100%FREE";
    lvcreate.push(match spec.member_size.filter(|_| spec.level == Level::None) {
        Some(size) => {
            let each = size.round_down(extent.unwrap_or(DEFAULT_EXTENT));
            Arg::either(format!("--size={}k", each.in_kib() * spec.members), all)
        }
        None => all.into(),
    });
    if let Some(size) = stripe {
        lvcreate.push(format!("--stripes={}", spec.members).into());
        lvcreate.push(format!("--stripesize={}k", size.in_kib()).into());
    }
    lvcreate.push(group());
    let mut lvcreate = Step::run(Phase::Volume, "lvcreate", lvcreate);
    lvcreate.checks.extend(stripe.map(|size| Check::Striped { stripes: spec.members, size }));

    let mut steps = Vec::new();
    if below == Target::Array {
        // A label from the disks' earlier life can show through at the data offset.
        let wipe = Step::run(Phase::Volume, "wipefs", ["--all".into(), Arg::Device(below)]);
        steps.push(wipe.test_only());
    }
    steps.push(Step::run(Phase::Volume, "vgcreate", vgcreate).undo(Undo::RemoveVolume));
    steps.push(lvcreate.expect(Target::Volume, "dm/name", token.volume_name()));
    steps
}
