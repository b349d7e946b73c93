//! The md arrays that a RAID0 stripes over, to make RAID50, RAID60 or striped mirrors.

use super::md::{self, Tier};
use crate::{
    host::BlockDevice,
    model::{Arg, Level, Redundancy, Step, Target},
    stack::{
        Ailment, Needs, Roles, Spec,
        geometry::Geometry,
        layer::{Base, Job, Layer},
    },
};

pub struct Groups;

fn tiers(base: &Base) -> Vec<Tier> {
    let spec = Spec { members: base.spec.width(), groups: 1, ..base.spec.clone() };
    let (parts, width) = (base.parts(), spec.members.max(1) as usize);
    let mut sizes = base.geometry.sizes.chunks(width);
    let tier = |(group, devices): (u16, &[Target])| Tier {
        spec: spec.clone(),
        array: Target::Group(group),
        name: Arg::NewGroup(group),
        devices: devices.to_vec(),
        below: Geometry {
            sizes: sizes.next().unwrap_or_default().to_vec(),
            ..base.geometry.clone()
        },
    };
    (0..).zip(parts.chunks(width)).map(tier).collect()
}

impl Layer for Groups {
    fn is_in(&self, spec: &Spec) -> bool {
        spec.groups > 1 && spec.md_level() != Level::None
    }

    fn needs(&self, spec: &Spec) -> Needs {
        md::needs(spec.level)
    }

    fn gives(&self, _: &Base) -> Target {
        Target::Groups
    }

    fn geometry(&self, base: &Base) -> Geometry {
        let each: Vec<_> = tiers(base).iter().map(Tier::geometry).collect();
        let one = each.first().unwrap_or(&base.geometry);
        let data_members = one.redundancy.data_members * each.len() as f64;
        Geometry {
            sizes: each.iter().flat_map(|group| &group.sizes).copied().collect(),
            count: each.len() as u16,
            redundancy: Redundancy { data_members, ..one.redundancy },
            ..one.clone()
        }
    }

    fn build(&self, base: &Base, job: Job) -> Result<Vec<Step>, String> {
        let create = |(group, tier): (u16, &Tier)| tier.create(job.token.of_group(group));
        let mut steps: Vec<_> = (0..).zip(&tiers(base)).flat_map(create).collect();
        steps.extend(md::prepare(base.spec, Target::Groups));
        Ok(steps)
    }

    /// One member of the last group fails, as one disk would.
    fn condition(&self, base: &Base) -> Vec<Step> {
        tiers(base).last().map(|tier| tier.condition(Target::Groups)).unwrap_or_default()
    }

    fn ailment(&self, base: &Base, all: &Roles<BlockDevice>, is_built: bool) -> Option<Ailment> {
        let tiers = tiers(base);
        let is_last = |index| index + 1 == tiers.len();
        tiers
            .iter()
            .enumerate()
            .find_map(|(index, tier)| tier.ailment(all, is_built, is_last(index)))
    }
}
