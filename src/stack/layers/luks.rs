//! LUKS on the array, or on each disk where there is no md array.

use crate::{
    model::{Action, Arg, Axis, Encryption, Phase, Size, Step, Target, Undo},
    stack::{
        Names, Needs, Production, Spec,
        geometry::Geometry,
        layer::{Base, Job, Layer},
    },
};

const HEADER: Size = Size::mib(16);

pub struct Luks;

impl Layer for Luks {
    fn is_in(&self, spec: &Spec) -> bool {
        spec.encryption == Encryption::Luks
    }

    fn needs(&self, _: &Spec) -> Needs {
        let mut needs = Needs::of("dm-crypt", "cryptsetup", "cryptsetup-bin");
        needs.programs.push(("dmsetup", "dmsetup"));
        needs
    }

    fn programs(&self, wanted: &dyn Fn(&Axis, &str) -> bool) -> Vec<&'static str> {
        if wanted(&Axis::Encryption, "luks") { vec!["cryptsetup", "dmsetup"] } else { Vec::new() }
    }

    fn smallest(&self) -> Size {
        Size(HEADER.0 + Size::mib(4).0)
    }

    fn gives(&self, base: &Base) -> Target {
        Target::Mappings(base.place)
    }

    fn geometry(&self, Base { geometry: below, .. }: &Base) -> Geometry {
        let left = |size: &Size| Size(size.0.saturating_sub(below.aligned(HEADER)));
        Geometry { sizes: below.sizes.iter().map(left).collect(), ..below.clone() }
    }

    fn build(&self, base: &Base, job: Job) -> Result<Vec<Step>, String> {
        let cryptsetup = |args: Vec<Arg>| Step::run(Phase::Encryption, "cryptsetup", args);
        let mut steps = Vec::new();
        for (part, device) in base.parts().into_iter().map(Arg::Device).enumerate() {
            let mut format =
                vec!["luksFormat".into(), "--batch-mode".into(), "--type=luks2".into()];
            // A random key needs no stretching, and the cipher is the same.
            let label = format!("--label={}", job.token.name());
            let quick = ["--pbkdf=pbkdf2", "--pbkdf-force-iterations=1000", &label];
            format.extend(quick.map(Arg::test_only).into_iter().chain([Arg::Key, device.clone()]));
            let name = job.token.mapping_name(base.place, part);
            let name = Arg::either(name, Names::production_mapping(&base.spec.name, part));
            let open = cryptsetup(vec!["open".into(), Arg::Key, device, name]);
            steps.extend([cryptsetup(format), open.undo(Undo::RemoveMappings(base.place))]);
        }
        // Under a new key the disk reads as noise, which now and then passes for a signature.
        steps.push(Step::new(Phase::Encryption, Action::Wipe(self.gives(base))).test_only());
        Ok(steps)
    }

    fn production(&self, base: &Base, names: &Names) -> Production {
        let key = &names.key_file;
        let below = names.devices.of(base.target);
        let mapping = |part| Names::production_mapping(&base.spec.name, part);
        let mappings: Vec<_> = (0..below.len()).map(mapping).collect();
        let each = |line: &dyn Fn(&String, &String) -> String| {
            mappings.iter().zip(below).map(|(name, device)| line(name, device)).collect()
        };
        Production {
            functions: vec![include_str!("luks.sh")],
            checks: vec![format!("check_luks {key} {}", mappings.join(" "))],
            preparation: vec![format!("make_key {key}")],
            persistence: each(&|name, device| format!("add_to_crypttab {name} {device} {key}")),
            undo: each(&|name, _| format!("settle_udev; cryptsetup close {name}")),
            upkeep: vec![format!("echo 'Key: {key}. Copy it to a safe place now.'")],
            warnings: vec![format!(
                "The key is {key}. Keep a copy elsewhere: without it the data is lost, and with it \
                 anyone can read the disks."
            )],
        }
    }
}
