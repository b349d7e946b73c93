//! Reads a user's mkfs options the way that the mkfs program will.

pub struct Grammar {
    /// The letters of the flags that take no value.
    pub switches: &'static str,
    pub long_switches: &'static [&'static str],
    /// Flags that use another device or file, skip mkfs's own checks, change the filesystem's
    /// type, or replace the UUID or label by which we know our own work.
    pub forbidden: &'static [&'static str],
}

pub struct MkfsOption {
    pub flag: String,
    pub value: String,
    /// As mkfs gets it.
    pub words: Vec<String>,
}

impl Grammar {
    pub fn read(&self, options: &str) -> Result<Vec<MkfsOption>, String> {
        let words = shlex::split(options).ok_or("a quote is not closed")?;
        let mut words = words.into_iter().rev().collect::<Vec<_>>();
        let mut settings = Vec::new();
        while let Some(word) = words.pop() {
            if !word.starts_with('-') || word == "-" || word == "--" {
                return Err(format!("mkfs would take `{word}` for a device or a size; remove it"));
            }
            let long = word.starts_with("--");
            let split = if long { word.find('=').unwrap_or(word.len()) } else { 2 };
            let (flag, attached) = word.split_at_checked(split).unwrap_or((&word, ""));
            // A long flag may be cut short.
            let spells = |known: &&str| *known == flag || long && known.starts_with(flag);
            if self.forbidden.iter().any(spells) {
                return Err(format!(
                    "`{flag}` could reach beyond the scratch devices, or change what raidsweep \
                     must set itself; remove it"
                ));
            }
            let mut setting =
                MkfsOption { flag: flag.into(), value: String::new(), words: vec![word.clone()] };
            if self.long_switches.iter().any(spells) || !long && self.switches.contains(&flag[1..])
            {
                if !long && !attached.is_empty() {
                    setting.words = vec![flag.into()];
                    words.push(format!("-{attached}"));
                }
            } else if !attached.is_empty() {
                setting.value = attached.trim_start_matches('=').into();
            } else if let Some(value) = words.pop_if(|next| !next.starts_with('-')) {
                setting.value.clone_from(&value);
                setting.words.push(value);
            }
            settings.push(setting);
        }
        Ok(settings)
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        model::{
            Axis,
            Filesystem::{self, *},
        },
        stack::{Stack, Usage},
    };

    fn check_options(filesystem: Filesystem, options: &str) -> Result<(), String> {
        let values = [
            (Axis::Level, "none"),
            (Axis::Filesystem, &filesystem.to_string()),
            (Axis::MkfsOptions, options),
        ];
        Stack::of(&values.into_iter().collect(), &[], Usage::TRIAL)
            .unwrap()
            .filesystem
            .settings()
            .map(drop)
    }

    #[test]
    fn a_second_device_is_refused_however_it_is_spelled() {
        for (filesystem, options) in [
            (Ext4, "-qF"),
            (Ext4, "-z undo"),
            (Ext4, "-j sdb"),
            (Xfs, "-p proto"),
            (Reiserfs, "--journal-dev=sdb"),
            (Reiserfs, "-jsdb"),
            (Jfs, "-Oj sdb"),
            (Btrfs, "-m raid1 sdb"),
            (Btrfs, "--mix sdb"),
            (Btrfs, "-- sdb"),
            (F2fs, "-c sdb"),
        ] {
            assert!(check_options(filesystem, options).is_err(), "{filesystem} {options}");
        }
    }

    #[test]
    fn ordinary_options_pass() {
        for (filesystem, options) in [
            (Ext4, "-j -m0 -O ^has_journal -L 'my data'"),
            (Xfs, "-l size=64m -m crc=0"),
            (Btrfs, "--csum xxhash -m single"),
        ] {
            assert_eq!(check_options(filesystem, options), Ok(()), "{options}");
        }
    }
}
