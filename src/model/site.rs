//! What a stack is called in production, and where it is mounted. Both go into a script that root
//! runs and into fstab, so they hold only letters that mean nothing special there.

use std::str::FromStr;

use derive_more::Display;
use itertools::Itertools;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::Token;

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Site {
    pub name: StackName,
    pub mount: MountPoint,
}

/// Valid for an md array, a volume group, a mapping and a pool alike.
#[derive(Debug, Clone, PartialEq, SerializeDisplay, DeserializeFromStr, Display)]
pub struct StackName(String);

#[derive(Debug, Clone, PartialEq, SerializeDisplay, DeserializeFromStr, Display)]
pub struct MountPoint(String);

impl Site {
    pub fn new(name: StackName, mount: Option<MountPoint>) -> Self {
        Self { mount: mount.unwrap_or_else(|| MountPoint(format!("/srv/{name}"))), name }
    }
}

impl Default for Site {
    fn default() -> Self {
        Self::new(StackName::default(), None)
    }
}

impl Default for StackName {
    fn default() -> Self {
        Self("data".into())
    }
}

impl FromStr for StackName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // md has room for 32 letters, the number of a group included.
        const LONGEST: usize = 28;
        const RESERVED: [&str; 6] = ["mirror", "raidz", "draid", "spare", "snapshot", "pvmove"];
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
        let starts_well = text.starts_with(|first: char| first.is_ascii_alphabetic());
        if !starts_well || text.len() > LONGEST || !text.chars().all(is_plain) {
            return Err(format!(
                "a name is at most {LONGEST} letters, digits, `_` and `-`, and starts with a letter"
            ));
        }
        // mdadm takes these for the number of a device.
        let is_numbered = |prefix: &&str| {
            text.strip_prefix(*prefix).is_some_and(|rest| rest.parse::<u32>().is_ok())
        };
        if RESERVED.iter().any(|start| text.starts_with(start))
            || ["md", "md_d", "d"].iter().any(is_numbered)
            || text == "log"
            || Token::is_any(text)
        {
            return Err(format!("`{text}` has a meaning of its own to md, LVM, ZFS or raidsweep"));
        }
        Ok(Self(text.into()))
    }
}

impl FromStr for MountPoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split('/').filter(|part| !["", "."].contains(part)).collect_vec();
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/_-.".contains(letter);
        if !text.starts_with('/') || parts.is_empty() || parts.contains(&"..") {
            Err("a mount point is a whole path below /, such as /srv/data".into())
        } else if text.len() > 200 || !text.chars().all(is_plain) {
            Err("a mount point is at most 200 letters, digits, `/`, `_`, `-` and `.`".into())
        } else if ["dev", "proc", "run", "sys"].contains(&parts[0]) {
            Err(format!("/{} is made anew at each boot; mount it elsewhere", parts[0]))
        } else {
            Ok(Self(format!("/{}", parts.join("/"))))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_a_shell_or_fstab_acts_on_gets_through() {
        for name in ["", "1a", "a b", "a;b", "a/b", "-a", "mirror1", "md0", "log", "a\n", "ä"] {
            assert!(name.parse::<StackName>().is_err(), "{name}");
        }
        for path in ["", "/", "srv", "/srv/../etc", "/a b", "/$HOME", "/a#b", "/run/a", "/a\n"] {
            assert!(path.parse::<MountPoint>().is_err(), "{path}");
        }
        assert_eq!("//srv/./tank/".parse::<MountPoint>().unwrap().to_string(), "/srv/tank");
        assert_eq!(Site::new("tank".parse().unwrap(), None).mount.to_string(), "/srv/tank");
    }
}
