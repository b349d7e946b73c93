//! What a node of the graph answers for. It takes devices, and gives devices or a mount.

use anyhow::Result;

use super::{
    Devices, Flaw, Mismatch, Name, Names, Output, Production, Repair, Review, Standing, Step,
};
use crate::{
    host::BlockDevice,
    model::{Axis, Site, Size, Token},
};

pub trait Node {
    /// The devices that it gives, with the failed drives that each of them works without.
    fn output(&self) -> Output;

    /// Its part of the stack's name, such as `LUKS`.
    fn words(&self) -> Option<String> {
        None
    }

    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// Why no machine could build it.
    fn flaw(&self) -> Option<Flaw> {
        None
    }

    fn review(&self, _: &mut Review) {}

    /// `member` is the space used on each disk, and `pace` the bytes that one streams in a second.
    fn slow_step(&self, _member: Size, _pace: f64) -> Option<SlowStep> {
        None
    }

    /// The steps that make and tune it, each with its read-back and its undo.
    fn build(&self, job: Job) -> Result<Vec<Step>, String>;

    /// The steps that put it in the state under test, once the whole stack stands.
    fn condition(&self, _: Job) -> Vec<Step> {
        Vec::new()
    }

    /// `None` unless it provides redundancy, or can at least be scrubbed.
    fn repair(&self) -> Option<Repair> {
        None
    }

    /// The steps that empty its caches. Their undo is that of `build`.
    fn eviction(&self) -> Vec<Step> {
        Vec::new()
    }

    /// The steps that keep files' data out of its own cache, or let it back in.
    fn caching(&self, _is_off: bool) -> Vec<Step> {
        Vec::new()
    }

    /// The steps that have its cache on the fast devices take in nothing new and write out what is
    /// dirty, or that put it back to work.
    fn resting(&self, _rests: bool, _: Job) -> Vec<Step> {
        Vec::new()
    }

    /// The path of one of the devices that it makes.
    fn path(&self, _part: u16, _: Job) -> Option<Name> {
        None
    }

    /// Which of its devices this is, if any. A trial's are known by its token. In production there
    /// is none, and they are known by their kind alone.
    fn recognise(&self, _: &BlockDevice, _: Option<Token>) -> Option<u16> {
        None
    }

    /// What has gone wrong with its devices. Until the stack `is_built`, some may be missing.
    fn failure(&self, _: &Devices<BlockDevice>, _is_built: bool) -> Option<Failure> {
        None
    }

    fn production(&self, _: &Site, _: &Names) -> Production {
        Production::default()
    }

    /// What would keep it from coming back at the next boot, one result for each thing looked at.
    fn check_boot(&self, _: &Standing) -> Vec<Result<Vec<Mismatch>>> {
        Vec::new()
    }
}

/// What the steps are made for.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub token: Token,
    /// The benchmark's data, and each member's share of it.
    pub data: Size,
    pub share: Size,
    /// See [`crate::model::Workload::space_behind_tier`].
    pub behind_tier: Size,
    pub site: &'a Site,
    /// See [`Repair::needs_early_failure`].
    pub fails_early: bool,
}

impl<'a> Job<'a> {
    pub(super) fn new(token: Token, site: &'a Site) -> Self {
        let none = Size(0);
        Self { token, data: none, share: none, behind_tier: none, site, fails_early: false }
    }
}

pub struct Tool {
    pub program: &'static str,
    pub package: &'static str,
    /// A sweep needs it if it has one of these values. With none listed, any sweep may.
    pub used_by: &'static [(Axis, &'static str)],
}

#[derive(Default)]
pub struct Needs {
    /// The kernel's drivers.
    pub drivers: Vec<String>,
    /// Each program with its package.
    pub programs: Vec<(&'static str, &'static str)>,
    /// The least space that it works with on each device.
    pub space: Size,
}

impl Needs {
    pub(super) fn of(driver: impl ToString, tools: &[Tool]) -> Self {
        let programs = tools.iter().map(|tool| (tool.program, tool.package)).collect();
        Self { drivers: vec![driver.to_string()], programs, space: Size(0) }
    }
}

/// A part of a trial that grows with the members rather than with the data.
pub struct SlowStep {
    pub name: &'static str,
    pub seconds: f64,
    /// The bytes that it writes to each member.
    pub written: f64,
}

pub struct Failure {
    pub device: BlockDevice,
    pub how: &'static str,
}
