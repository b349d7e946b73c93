//! Whether a decision names a whole stack, and what that is in production.

use itertools::Itertools;

use crate::{
    analysis::Decision,
    model::{Axis, Configuration, Defaults, Level},
    stack::{self, Stack, Subject, Usage, design},
    store::Results,
};

pub struct Buildable<'a> {
    pub decision: &'a Decision<'a>,
    pub stack: Stack,
    /// The decision with all that it leaves open filled in.
    pub configuration: Configuration,
    /// What an imported table leaves open, with the values that are taken for it.
    pub assumed: Configuration,
}

impl<'a> Buildable<'a> {
    /// The error says why nothing can be built, as the end of a sentence.
    pub fn of(decision: Option<&'a Decision<'a>>, results: &Results) -> Result<Self, String> {
        if results.sweep.as_ref().is_some_and(|sweep| sweep.rehearsal) {
            return Err("a rehearsal measures nothing".into());
        }
        if results.sweep.is_none() && results.trials.iter().all(|one| one.configuration.is_empty())
        {
            return Err(
                "these runs do not say what they were measured on, which `import --axes` can tell"
                    .into(),
            );
        }
        let decision = decision.ok_or("nothing is recommended")?;
        let named = &decision.configuration;
        if !named.get(&Axis::Directory).is_empty() {
            return Err("a directory is measured as it is, so there is nothing to build".into());
        }
        let has = |axis: &Axis| !named.get(axis).is_empty();
        let is_one_disk =
            named.typed(&Axis::Level) == Some(Level::None) && named.get(&Axis::Lvm) != "striped";
        let needed = [Axis::Level, Axis::Members, Axis::Filesystem];
        let mut missing =
            needed.iter().filter(|axis| !(has(axis) || **axis == Axis::Members && is_one_disk));
        let missing = missing.join("` or `");
        if !missing.is_empty() {
            return Err(format!("the results name no `{missing}`, and so no whole stack"));
        }
        // A result folder may have come from anywhere, and root will run the script.
        for (axis, value) in named.iter() {
            if axis.parse(value)? != value {
                return Err(format!("`{value}` is no `{axis}`"));
            }
        }
        let complete = match results.sweep {
            Some(_) => named.clone(),
            None => with_defaults(named, &results.defaults())?,
        };
        let Subject::Stack(stack) = design(&complete, &[], Usage::Production)? else {
            return Err("the results name no whole stack".into());
        };
        stack.filesystem.settings()?;
        if let Some((_, reason)) = stack.flaw(stack.raid.members as usize) {
            return Err(reason);
        }
        let is_telling =
            |axis: &Axis| matches!(axis, Axis::Chunk | Axis::Layout | Axis::Bitmap | Axis::Ashift);
        Ok(Self {
            assumed: complete.only(|axis| is_telling(axis) && !has(axis)),
            stack: *stack,
            configuration: complete,
            decision,
        })
    }

    /// Where build.sh mounts it, or the path of its raw device.
    pub fn place(&self) -> String {
        let (stack, site) = (&self.stack, &self.decision.site);
        let top = stack.names_at(site, Vec::new()).devices.of(stack.top()).first().cloned();
        top.filter(|_| stack.filesystem.kind.is_raw()).unwrap_or_else(|| site.mount.to_string())
    }
}

fn with_defaults(named: &Configuration, defaults: &Defaults) -> Result<Configuration, String> {
    let value = |axis: &Axis| {
        Some(named.get(axis)).filter(|own| !own.is_empty()).unwrap_or(defaults.of(axis))
    };
    let mut complete: Configuration =
        Axis::BUILT_IN.iter().map(|axis| (axis.clone(), value(axis))).collect();
    if named.get(&Axis::MkfsOptions).contains("ashift=") {
        complete.set(Axis::Ashift, named.get(&Axis::Ashift));
    }
    stack::normalise(complete, 1)
}
