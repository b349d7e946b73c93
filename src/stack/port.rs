//! How steps name devices: by the node that makes them, and never by path.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use strum::Display;

/// A node's place in the order of building.
pub type NodeId = u8;

/// What the kernel takes a device for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    #[strum(to_string = "member")]
    Disk,
    /// A part of a fast device.
    Slice,
    Mapping,
    Array,
    #[strum(to_string = "bcache device")]
    Bcache,
    Volume,
    Zvol,
    Filesystem,
}

/// All the devices that a node makes, or one of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Port {
    pub class: Class,
    pub node: NodeId,
    pub part: Option<u16>,
}

impl Port {
    pub const MEMBERS: Self = Self::new(Class::Disk, 0);
    pub const FAST: Self = Self::new(Class::Disk, 1);
    /// Whichever devices the mounted filesystem stands on.
    pub const MOUNTED: Self = Self::new(Class::Filesystem, NodeId::MAX);

    pub const fn new(class: Class, node: NodeId) -> Self {
        Self { class, node, part: None }
    }

    pub fn whole(self) -> Self {
        Self { part: None, ..self }
    }
}

/// Something for each device of a stack: the live device, the proof that it is ours, or its name.
#[derive(Clone)]
pub struct Devices<T>(BTreeMap<Port, Vec<T>>);

impl<T> Devices<T> {
    /// The slice is empty where there is no such device.
    pub fn of(&self, port: Port) -> &[T] {
        let part = || self.0.get(&port.whole())?.get(usize::from(port.part?));
        match self.0.get(&port) {
            Some(devices) => devices,
            None => part().map_or(&[], std::slice::from_ref),
        }
    }

    pub fn first(&self, port: Port) -> Result<&T> {
        self.of(port).first().with_context(|| format!("the stack has no {}", port.class))
    }

    pub fn of_class(&self, class: Class) -> impl Iterator<Item = &T> {
        self.0.iter().filter(move |(port, _)| port.class == class).flat_map(|(_, all)| all)
    }

    pub fn all(&self) -> impl Iterator<Item = &T> {
        self.0.values().flatten()
    }

    pub fn map<U>(&self, convert: impl Fn(&T) -> U) -> Devices<U> {
        self.0.iter().map(|(port, all)| (*port, all.iter().map(&convert).collect())).collect()
    }
}

impl<T> FromIterator<(Port, Vec<T>)> for Devices<T> {
    fn from_iter<I: IntoIterator<Item = (Port, Vec<T>)>>(ports: I) -> Self {
        Self(ports.into_iter().collect())
    }
}
