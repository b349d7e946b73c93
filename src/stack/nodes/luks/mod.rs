//! LUKS on the array, or on each disk where there is no md array.

mod boot;

use anyhow::Result;

use super::mapping::{self, DMSETUP};
use crate::{
    host::BlockDevice,
    model::{Axis, Site, Size, Token},
    stack::{
        Action, Arg, Job, Mismatch, Name, Names, Needs, Node, NodeId, Output, Production, Removal,
        Review, Standing, Step, Tool,
    },
};

pub const CRYPTSETUP: Tool = Tool {
    program: "cryptsetup",
    package: "cryptsetup-bin",
    used_by: &[(Axis::Encryption, "luks")],
};
const HEADER: Size = Size::mib(16);
const SMALLEST: Size = Size(HEADER.0 + Size::mib(4).0);

pub struct Luks {
    pub id: NodeId,
    pub on: Output,
}

fn production_name(site: &Site, part: usize) -> String {
    format!("{}_crypt{}", site.name, part + 1)
}

impl Node for Luks {
    fn output(&self) -> Output {
        let left = |size: &Size| Size(size.0.saturating_sub(self.on.aligned(HEADER)));
        self.on.mapped(self.id, self.on.sizes.iter().map(left))
    }

    fn words(&self) -> Option<String> {
        Some("LUKS".into())
    }

    fn needs(&self) -> Needs {
        Needs { space: SMALLEST, ..Needs::of("dm-crypt", &[CRYPTSETUP, DMSETUP]) }
    }

    fn review(&self, review: &mut Review) {
        review.require_size(&self.on, SMALLEST);
        let sector = review.disks.iter().map(|disk| disk.physical_sector.min(Size::kib(4))).max();
        // Of equal sizes the last is named, and a disk's own is the plainer cause.
        review
            .sectors
            .splice(..0, sector.map(|size| (size, "LUKS on these drives has sectors of".into())));
    }

    fn build(&self, job: Job) -> Result<Vec<Step>, String> {
        let cryptsetup = |args: Vec<Arg>| Step::run("cryptsetup", args);
        let mut steps = Vec::new();
        for (part, device) in self.on.parts().into_iter().map(Arg::Device).enumerate() {
            let mut format =
                vec!["luksFormat".into(), "--batch-mode".into(), "--type=luks2".into()];
            // A random key needs no stretching, and the cipher is the same.
            let label = format!("--label={}", job.token.name());
            let quick = ["--pbkdf=pbkdf2", "--pbkdf-force-iterations=1000", &label];
            format.extend(quick.map(Arg::test_only).into_iter().chain([Arg::Key, device.clone()]));
            let name = job.token.mapping_name(self.id, part);
            let name = Arg::either(name, production_name(job.site, part));
            let open = cryptsetup(vec!["open".into(), Arg::Key, device, name]);
            steps.extend([cryptsetup(format), open.undo(Removal::RemoveMappings(self.id))]);
        }
        // Under a new key the disk reads as noise, which now and then passes for a signature.
        steps.push(Step::new(Action::Wipe(self.output().port)).test_only());
        Ok(steps)
    }

    fn path(&self, part: u16, job: Job) -> Option<Name> {
        Some(Name {
            test: format!("/dev/mapper/{}", job.token.mapping_name(self.id, part.into())),
            production: format!("/dev/mapper/{}", production_name(job.site, part.into())),
        })
    }

    fn recognise(&self, device: &BlockDevice, token: Option<Token>) -> Option<u16> {
        match token {
            Some(_) => mapping::part_of(self.id, device),
            None => device.text("dm/uuid")?.starts_with("CRYPT-").then_some(0),
        }
    }

    fn production(&self, site: &Site, names: &Names) -> Production {
        let key = &names.key_file;
        let below = names.devices.of(self.on.port);
        let mapping = |part| production_name(site, part);
        let mappings: Vec<_> = (0..below.len()).map(mapping).collect();
        let each = |line: &dyn Fn(&String, &String) -> String| {
            mappings.iter().zip(below).map(|(name, device)| line(name, device)).collect()
        };
        Production {
            functions: vec![include_str!("production.sh")],
            checks: vec![format!("check_luks {key} {}", mappings.join(" "))],
            preparation: vec![format!("make_key {key}")],
            persistence: each(&|name, device| format!("add_to_crypttab {name} {device} {key}")),
            undo: each(&|name, _| format!("settle_udev; cryptsetup close {name}")),
            upkeep: vec![format!("echo 'Key: {key}. Copy it to a safe place now.'")],
            fstab: None,
            warnings: vec![format!(
                "The key is {key}. Keep a copy elsewhere: without it the data is lost, and with it \
                 anyone can read the disks."
            )],
        }
    }

    fn check_boot(&self, standing: &Standing) -> Vec<Result<Vec<Mismatch>>> {
        standing.devices.of(self.output().port).iter().map(boot::check).collect()
    }
}
