//! The devices of a stack by their roles, be they real, proven to be ours, or only named.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use crate::model::Target;

#[derive(Clone)]
pub struct Roles<T>(BTreeMap<Target, Vec<T>>);

impl<T> Roles<T> {
    /// Empty where there is no such device.
    pub fn of(&self, target: Target) -> &[T] {
        if let Some(devices) = self.0.get(&target) {
            return devices;
        }
        let (all, part) = match target {
            Target::Member(part) => (Target::Members, part),
            Target::Mapping(layer, part) => (Target::Mappings(layer), part),
            Target::Group(part) => (Target::Groups, part),
            _ => return &[],
        };
        self.of(all).get(usize::from(part)).map_or(&[], std::slice::from_ref)
    }

    pub fn first(&self, target: Target) -> Result<&T> {
        let role = match target {
            Target::Members | Target::Member(_) | Target::LastMember => "member",
            Target::Mappings(_) | Target::Mapping(..) => "mapping",
            Target::Groups | Target::Group(_) => "group",
            Target::Array => "array",
            Target::Volume => "volume",
            Target::Filesystem => "filesystem",
        };
        self.of(target).first().with_context(|| format!("the stack has no {role}"))
    }

    /// From the bottom up.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.0.values().flatten()
    }

    pub fn map<U>(&self, convert: impl Fn(&T) -> U) -> Roles<U> {
        self.0.iter().map(|(target, all)| (*target, all.iter().map(&convert).collect())).collect()
    }
}

impl<T> FromIterator<(Target, Vec<T>)> for Roles<T> {
    fn from_iter<I: IntoIterator<Item = (Target, Vec<T>)>>(roles: I) -> Self {
        Self(roles.into_iter().collect())
    }
}
