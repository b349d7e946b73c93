//! Mount and mkfs options: free text, except that it may not lead a tool to another device.

use itertools::Itertools;

/// Keys that name a device or file, or make mount(8) use something other than its source.
const ELSEWHERE: [&str; 26] = [
    "altroot",
    "bind",
    "cachefile",
    "device",
    "file",
    "helper",
    "jdev",
    "journal_dev",
    "journal_path",
    "logdev",
    "keylocation",
    "loop",
    "mntpoint",
    "mountpoint",
    "move",
    "name",
    "offset",
    "rbind",
    "remount",
    "rtdev",
    "sizelimit",
    "source",
    "uhelper",
    "undo_file",
    "verity",
    "x-mount",
];

fn stays_on_the_device(text: &str) -> Result<(), String> {
    if let Some(odd) = text.chars().find(|c| !c.is_ascii() || c.is_ascii_control()) {
        return Err(format!("{odd:?} cannot be part of an option; retype it in plain ASCII"));
    }
    let lowered = text.to_ascii_lowercase();
    let leads_elsewhere = |key: &&str| {
        let key = key.trim_matches(['"', '\'', '\\']);
        // getopt lets a flag run into its value, as in `-Jdevice=`.
        let value = key.strip_prefix('-').and_then(|rest| rest.get(1..));
        ELSEWHERE.contains(&key) || value.is_some_and(|value| ELSEWHERE.contains(&value))
    };
    let culprit = lowered
        .split([',', ' '])
        .filter_map(|option| option.split(['=', '.']).next())
        .find(leads_elsewhere)
        .or_else(|| lowered.split([',', ' ']).find(|word| word.contains('/')));
    match culprit {
        Some(word) => Err(format!(
            "`{word}` could name another device or file, and raidsweep writes to the scratch \
             devices only; remove it"
        )),
        None => Ok(()),
    }
}

pub fn mount_options(text: &str) -> Result<String, String> {
    stays_on_the_device(text)?;
    let options = text.split(',').map(str::trim).filter(|o| !o.is_empty());
    if let Some(spaced) = options.clone().find(|option| option.contains(' ')) {
        return Err(format!(
            "`{spaced}` holds a space; write mount options as mount -o takes them, like \
             \"noatime,nodiratime\""
        ));
    }
    let plain = |option: &&str| {
        ["defaults", "default", "none"].iter().any(|word| option.eq_ignore_ascii_case(word))
    };
    let joined = options.filter(|option| !plain(option)).join(",");
    Ok(if joined.is_empty() { "defaults".into() } else { joined })
}

/// Empty for no options.
pub fn mkfs_options(text: &str) -> Result<String, String> {
    if ["none", "default", "defaults"].contains(&text.to_ascii_lowercase().as_str()) {
        return Ok(String::new());
    }
    let words = shlex::split(text)
        .filter(|_| !text.contains('#'))
        .ok_or_else(|| format!("`{text}` has an unclosed quote or a #"))?;
    stays_on_the_device(&words.join(" "))?;
    let quoted = words.iter().map(|word| {
        if word.is_empty() || word.contains([' ', '"', '\'', '\\']) {
            shlex::try_quote(word).unwrap_or_default().into_owned()
        } else {
            word.clone()
        }
    });
    Ok(quoted.collect_vec().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_option_names_a_second_device() {
        for text in [
            "logdev=/dev/sdb",
            "noatime,RTDEV=x",
            "journal_dev=2064",
            "journal_path=x",
            "device=sdb",
            "jdev=x",
            "X-mount.subdir=a",
            "offset=4096",
        ] {
            assert!(mount_options(text).is_err(), "{text}");
        }
        for text in [
            "-J device=LABEL=j",
            "-Jdevice=UUID=1",
            "-J size=4,'dev'ice=x",
            "-O journal_dev",
            "-l logdev=x",
            "-d file,name=x",
            "-m raid1 /dev/sdb",
        ] {
            assert!(mkfs_options(text).is_err(), "{text}");
        }
    }

    #[test]
    fn spacing_does_not_make_a_new_value() {
        assert_eq!(mount_options("defaults, noatime ,ro").unwrap(), "noatime,ro");
        assert_eq!(mkfs_options(" -m  0 -L 'a b'").unwrap(), "-m 0 -L 'a b'");
    }
}
