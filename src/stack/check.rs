//! Reads each setting back, so that no stack goes under a name that is not true of it.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::{Devices, Port, Setting};
use crate::host::BlockDevice;

/// Something that must hold after a step. Each node defines those that are particular to it.
pub trait Check {
    /// The devices without which there is nothing to check.
    fn port(&self) -> Port {
        Port::MOUNTED
    }

    fn compare(&self, read_back: &mut ReadBack) -> Result<Vec<Mismatch>>;
}

pub struct ReadBack<'a> {
    pub devices: &'a Devices<BlockDevice>,
    pub mount_point: &'a Path,
    /// The values in force.
    pub effective: &'a mut BTreeMap<String, String>,
    /// A stack in production may have other devices under its filesystem than it should.
    pub is_production: bool,
}

impl ReadBack<'_> {
    pub fn require(&mut self, check: &dyn Check) -> Result<()> {
        match check.compare(self)?.first() {
            Some(Mismatch { setting, finding, .. }) => {
                bail!("{setting} did not take effect: {finding}")
            }
            None => Ok(()),
        }
    }

    /// Where to look for the filesystem that was meant to be made on `port`.
    pub(super) fn filesystem_on(&self, port: Port) -> Port {
        if self.is_production { Port::MOUNTED } else { port }
    }
}

#[derive(serde::Serialize)]
pub struct Mismatch {
    pub setting: String,
    /// What there is instead.
    pub finding: String,
    /// The command that fixes it on a stack in use, where one can.
    pub remedy: Option<String>,
}

impl Mismatch {
    pub fn new(setting: impl Into<String>, finding: String) -> Self {
        Self { setting: setting.into(), finding, remedy: None }
    }

    pub fn fixed_by(self, command: String) -> Self {
        Self { remedy: Some(command), ..self }
    }
}

/// A sysfs file of each device reads as expected. With no expectation, it is only recorded.
pub(super) struct Reads {
    pub port: Port,
    pub attribute: String,
    pub expected: Option<String>,
}

impl Check for Reads {
    fn port(&self) -> Port {
        self.port
    }

    fn compare(&self, read_back: &mut ReadBack) -> Result<Vec<Mismatch>> {
        let Self { port, attribute, expected } = self;
        read_back.devices.first(*port)?;
        let (mut values, mut mismatches) = (Vec::new(), Vec::new());
        for device in read_back.devices.of(*port) {
            let setting = Setting::of(*port, device, attribute)?;
            let Some(expected) = expected else {
                values.extend(setting.read().ok());
                continue;
            };
            let value = setting.read()?;
            if value != *expected {
                mismatches.push(Mismatch {
                    setting: format!("{attribute} of {device}"),
                    finding: format!("it reads {value}, not {expected}"),
                    remedy: Some(setting.command(expected)),
                });
            }
            values.push(value);
        }
        if !values.is_empty() {
            let key = attribute.rsplit('/').next().unwrap_or(attribute);
            read_back.effective.insert(key.into(), values.iter().unique().join(", "));
        }
        Ok(mismatches)
    }
}
