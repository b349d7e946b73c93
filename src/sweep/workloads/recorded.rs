//! A workload that plays a load file, as typed.

use anyhow::Result;

use super::{COMMON, Defaults, synthetic};
use crate::{
    model::{Load, Recorded, Workload, spelling},
    sweep::{Node, recording},
};

/// Those of a pattern's options that the load file leaves open, and its depth.
pub const OPTIONS: [&str; 7] =
    ["depth", "size", "duration", "rate", "compressible", "warmup", "until"];

pub(super) fn parse(node: &Node, defaults: Defaults) -> Result<Vec<Workload>> {
    let fields = node.fields(&[&COMMON[..], &["recorded"], &OPTIONS].concat())?;
    let recording = recording::load(&fields.require("recorded")?.path()?)?;
    let name = fields.parse("name", spelling::identifier)?.unwrap_or("recorded".into());
    let Recorded { recording, pattern } = Recorded::new(recording, defaults.duration);
    let workload = |(name, pattern)| {
        Workload::new(name, Load::Recorded(Recorded { recording: recording.clone(), pattern }))
    };
    Ok(synthetic::variants(node, &fields, name, pattern)?.into_iter().map(workload).collect())
}
