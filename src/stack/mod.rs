//! From a configuration to the layers that it is built of, and the steps that build them.

pub mod filesystems;
mod geometry;
mod layer;
mod layers;
mod render;
mod roles;
mod rules;
mod setting;
mod spec;
#[cfg(test)]
mod tests;

use itertools::Itertools;
pub use layer::{Ailment, Needs, Production};
pub use render::{Names, Purpose, shell_word};
pub use roles::Roles;
pub use rules::{fill_defaults, impossibility, needs, normalise, programs, programs_for};
pub use setting::{CACHE_TYPE, Setting};
pub use spec::Spec;

use self::{
    geometry::Geometry,
    layer::{Base, Job, Layer},
};
use crate::{
    host::BlockDevice,
    model::{Size, Step, Target, Token},
};

/// A configuration's layers from the bottom up, each with what it stands on.
pub struct Stack<'a> {
    layers: Vec<(&'static dyn Layer, Base<'a>)>,
    top: Base<'a>,
}

impl<'a> Stack<'a> {
    /// For everything that does not depend on the size of the disks.
    pub fn of(spec: &'a Spec) -> Self {
        Self::on(spec, &[])
    }

    pub fn on(spec: &'a Spec, disks: &[Size]) -> Self {
        let geometry = Geometry::of_disks(spec, disks);
        let mut top = Base { spec, place: 0, target: Target::Members, geometry };
        let mut layers = Vec::new();
        for layer in layers::ALL.into_iter().filter(|layer| layer.is_in(spec)) {
            let (target, geometry) = (layer.gives(&top), layer.geometry(&top));
            let above = Base { spec, place: top.place + 1, target, geometry };
            layers.push((layer, std::mem::replace(&mut top, above)));
        }
        Self { layers, top }
    }

    /// The device that is measured, or that holds the filesystem.
    pub fn top(&self) -> Target {
        self.top.target
    }

    /// The roles that devices play in it from the bottom up, each with how many do.
    pub fn targets(&self) -> impl Iterator<Item = (Target, usize)> {
        let bases = self.layers.iter().map(|(_, base)| base).chain([&self.top]);
        bases.map(|base| (base.target, base.geometry.count.into())).unique_by(|one| one.0)
    }

    /// The size that some layer needs of each device, and the smaller one that it would get.
    pub fn shortfall(&self) -> Option<(Size, Size)> {
        self.layers.iter().find_map(|(layer, base)| {
            let least = base.sizes(|size| size).min()?;
            (least < layer.smallest()).then(|| (layer.smallest(), least))
        })
    }

    /// With members of this size, no layer falls short.
    pub fn smallest_member(&self) -> Size {
        Size(self.layers.iter().map(|(layer, _)| layer.smallest().0).sum())
    }

    /// Everything between marked, blank members and a stack that is ready to measure `data`
    /// bytes on. A layer is tuned before the next is built, which may go by what it finds.
    pub fn steps(&self, token: Token, data: Size) -> Result<Vec<Step>, String> {
        let job = Job { token, data };
        let built = self.layers.iter().map(|(layer, base)| layer.build(base, job));
        let mut steps: Vec<_> = built.flatten_ok().try_collect()?;
        steps.extend(self.layers.iter().flat_map(|(layer, base)| layer.condition(base)));
        Ok(steps)
    }

    /// Makes every layer forget what it has cached.
    pub fn eviction(&self) -> Vec<Step> {
        self.layers.iter().rev().flat_map(|(layer, base)| layer.eviction(base)).collect()
    }

    /// Keeps files' data out of the layers' own caches, or lets it back in.
    pub fn caching(&self, is_off: bool) -> Vec<Step> {
        self.layers.iter().flat_map(|(layer, base)| layer.caching(base, is_off)).collect()
    }

    pub fn production(&self, names: &Names) -> Production {
        let each = self.layers.iter().map(|(layer, base)| layer.production(base, names));
        each.fold(Production::default(), Production::under)
    }

    /// The first thing that is wrong with its devices. Until it `is_built`, some may be missing.
    pub fn ailment(&self, devices: &Roles<BlockDevice>, is_built: bool) -> Option<Ailment> {
        self.layers.iter().find_map(|(layer, base)| layer.ailment(base, devices, is_built))
    }

    /// What the user should know before it is built on real disks.
    pub fn cautions(&self) -> Vec<String> {
        self.layers.iter().flat_map(|(layer, base)| layer.cautions(base)).collect()
    }
}
