//! The fast devices, and the slice of each that one kind of tier gets.

use super::mapping::{self, DMSETUP};
use crate::{
    host::{BlockDevice, md},
    model::{Axis, Site, TierKind, Token, counted},
    stack::{
        Action, Class, Flaw, Job, Name, Names, Needs, Node, NodeId, Output, Port, Production,
        Removal, Review, Step, Tiering,
    },
};

/// ZFS keeps only some seconds of writes in its log, so more would go unused.
const LOG_MIB: u64 = 16 << 10;

pub struct FastDisks {
    pub output: Output,
    pub tiering: Tiering,
    pub flaw: Option<Flaw>,
}

impl Node for FastDisks {
    fn output(&self) -> Output {
        self.output.clone()
    }

    fn words(&self) -> Option<String> {
        Some(self.tiering.in_words())
    }

    fn flaw(&self) -> Option<Flaw> {
        self.flaw.clone()
    }

    fn review(&self, review: &mut Review) {
        let (wanted, there) = (self.output.count() as usize, review.fast.len());
        if there == 0 {
            let reason = "a tier needs fast devices; name them with `fast:` under `devices:`";
            review.misfits.insert(0, (Axis::Tier, reason.into()));
        } else if there < wanted {
            let (wanted, there) = (counted(wanted, "fast device"), there);
            review.misfits.push((Axis::FastMembers, format!("it needs {wanted}, and has {there}")));
        }
        for disk in &review.fast {
            review.sectors.push((disk.sector, format!("{} has sectors of", disk.path)));
            if disk.rotates && disk.model.is_some() {
                review.notes.push(format!("the fast device {} is a hard disk", disk.path));
            }
        }
    }

    fn build(&self, _: Job) -> Result<Vec<Step>, String> {
        Ok(Vec::new())
    }

    fn recognise(&self, device: &BlockDevice, token: Option<Token>) -> Option<u16> {
        (token.is_none() && device.slaves().is_empty() && !md::is_array(device)).then_some(0)
    }

    fn production(&self, _: &Site, _: &Names) -> Production {
        let mut production =
            Production { functions: vec![include_str!("production.sh")], ..Production::default() };
        if self.tiering.tier.kinds().len() > 1 {
            let most = |kind| if kind == TierKind::Log { LOG_MIB } else { 0 }.to_string();
            let sizes: Vec<_> = self.tiering.tier.kinds().map(most).collect();
            production.checks =
                vec!["need_program sfdisk fdisk".into(), "check_fast_are_whole".into()];
            production.preparation.push(format!("partition_fast {}", sizes.join(" ")));
        }
        production
    }
}

/// A trial maps it, which leaves the devices' marks in place. build.sh makes it a partition, where
/// several kinds share the devices, and otherwise uses them whole.
pub struct Slices {
    pub id: NodeId,
    pub on: Output,
    pub tiering: Tiering,
    pub kind: TierKind,
}

impl Node for Slices {
    fn output(&self) -> Output {
        Output { port: Port::new(Class::Slice, self.id), sizes: Vec::new(), ..self.on.clone() }
    }

    fn needs(&self) -> Needs {
        Needs::of("dm-mod", &[DMSETUP])
    }

    fn build(&self, job: Job) -> Result<Vec<Step>, String> {
        let tracks = self.tiering.tracks(self.kind, job.behind_tier);
        let mut map = Step::new(Action::Map { on: self.on.port, node: self.id, tracks });
        if self.tiering.is_on_zfs {
            map = map.undo(Removal::EraseEnds(tracks));
        }
        let wipe = Step::new(Action::Wipe(self.output().port));
        Ok([map.undo(Removal::RemoveMappings(self.id)), wipe].map(Step::test_only).into())
    }

    fn path(&self, part: u16, job: Job) -> Option<Name> {
        let test = format!("/dev/mapper/{}", job.token.mapping_name(self.id, part.into()));
        let number = self.tiering.tier.kinds().position(|kind| kind == self.kind)? + 1;
        Some(Name { test, production: format!("\"$(fast_partition {} {number})\"", part + 1) })
    }

    fn recognise(&self, device: &BlockDevice, token: Option<Token>) -> Option<u16> {
        token.and(mapping::part_of(self.id, device))
    }
}
