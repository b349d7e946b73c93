//! What a layer of a stack answers for. It takes devices, and gives devices or a mount.

use super::{Names, Roles, Spec, geometry::Geometry};
use crate::{
    host::BlockDevice,
    model::{Axis, Size, Step, Target, Token},
};

pub(super) trait Layer: Sync {
    fn is_in(&self, spec: &Spec) -> bool;

    /// The axes that mean something to it only at times, and whether they do here. This and the
    /// next are asked of a layer that is not in the stack too.
    fn axes(&self, _spec: &Spec) -> Vec<(Axis, bool)> {
        Vec::new()
    }

    /// Why no machine could build it, with the axis most to blame.
    fn impossibility(&self, _spec: &Spec) -> Option<(Axis, String)> {
        None
    }

    fn needs(&self, _spec: &Spec) -> Needs {
        Needs::default()
    }

    /// The programs that it needs for those values of the axes that are `wanted`.
    fn programs(&self, _wanted: &dyn Fn(&Axis, &str) -> bool) -> Vec<&'static str> {
        Vec::new()
    }

    /// The least that each device under it may have.
    fn smallest(&self) -> Size {
        Size(0)
    }

    fn gives(&self, base: &Base) -> Target {
        base.target
    }

    /// Of the devices that it gives.
    fn geometry(&self, base: &Base) -> Geometry {
        base.geometry.clone()
    }

    /// The steps that make and tune it, each with its read-back and its undo.
    fn build(&self, base: &Base, job: Job) -> Result<Vec<Step>, String>;

    /// The steps that put it in the state under test, once the whole stack stands.
    fn condition(&self, _base: &Base) -> Vec<Step> {
        Vec::new()
    }

    /// The steps that empty its caches. Their undo is that of `build`.
    fn eviction(&self, _base: &Base) -> Vec<Step> {
        Vec::new()
    }

    /// The steps that keep its own cache out of direct I/O, or let it back in.
    fn caching(&self, _base: &Base, _is_off: bool) -> Vec<Step> {
        Vec::new()
    }

    fn production(&self, _base: &Base, _: &Names) -> Production {
        Production::default()
    }

    fn ailment(&self, _base: &Base, _: &Roles<BlockDevice>, _is_built: bool) -> Option<Ailment> {
        None
    }

    fn cautions(&self, _base: &Base) -> Vec<String> {
        Vec::new()
    }
}

/// What a layer stands on.
pub(super) struct Base<'a> {
    pub spec: &'a Spec,
    /// The layer's own place in the stack.
    pub place: u8,
    pub target: Target,
    pub geometry: Geometry,
}

impl Base<'_> {
    pub fn limit(&self) -> Option<Size> {
        self.geometry.limit
    }

    /// Each of its devices alone.
    pub fn parts(&self) -> Vec<Target> {
        (0..self.geometry.count).map(|index| self.target.part(index)).collect()
    }

    /// The size of each device, up to the limit.
    pub fn sizes(&self, less: impl Fn(Size) -> Size) -> impl Iterator<Item = Size> {
        self.geometry.sizes.iter().map(move |size| self.limit().unwrap_or(less(*size)))
    }
}

/// The trial that a layer is built for.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub token: Token,
    /// The size of the benchmark's data.
    pub data: Size,
}

#[derive(Default)]
pub struct Needs {
    /// Of the kernel.
    pub drivers: Vec<String>,
    /// Each with its package.
    pub programs: Vec<(&'static str, &'static str)>,
}

impl Needs {
    pub(super) fn of(driver: impl ToString, program: &'static str, package: &'static str) -> Self {
        Self { drivers: vec![driver.to_string()], programs: vec![(program, package)] }
    }
}

/// What build.sh needs beside a layer's steps. Each command is one line for the shell.
#[derive(Default)]
pub struct Production {
    /// The shell functions that its commands call.
    pub functions: Vec<&'static str>,
    /// The commands that refuse, before anything is written.
    pub checks: Vec<String>,
    /// Those before all steps.
    pub preparation: Vec<String>,
    /// Those that bring it back at each boot.
    pub persistence: Vec<String>,
    /// Those that take it down after a failure, however much of it stands.
    pub undo: Vec<String>,
    /// Those that switch on its scrubs and alerts, and say how it is.
    pub upkeep: Vec<String>,
    pub warnings: Vec<String>,
}

impl Production {
    /// With a layer that stands on this, and so is taken down first.
    pub(super) fn under(self, above: Self) -> Self {
        Self {
            functions: [self.functions, above.functions].concat(),
            checks: [self.checks, above.checks].concat(),
            preparation: [self.preparation, above.preparation].concat(),
            persistence: [self.persistence, above.persistence].concat(),
            undo: [above.undo, self.undo].concat(),
            upkeep: [self.upkeep, above.upkeep].concat(),
            warnings: [self.warnings, above.warnings].concat(),
        }
    }
}

pub struct Ailment {
    pub device: BlockDevice,
    pub how: &'static str,
}
