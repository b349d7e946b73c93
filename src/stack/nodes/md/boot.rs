//! Whether mdadm.conf will bring an array back at the next boot.

use anyhow::Result;

use crate::{
    host::{BlockDevice, boot},
    stack::Mismatch,
};

fn hex_digits(uuid: &str) -> String {
    uuid.to_lowercase().chars().filter(char::is_ascii_hexdigit).collect()
}

pub fn check(array: &BlockDevice) -> Result<Vec<Mismatch>> {
    let (uuid, conf, entries) =
        (hex_digits(&array.read("md/uuid")?), boot::mdadm_conf(), boot::md_entries("ARRAY"));
    let value = |entry: &[String], key: &str| {
        let mut pairs = entry.iter().filter_map(|word| word.split_once('='));
        pairs.find(|pair| pair.0.eq_ignore_ascii_case(key)).map(|pair| pair.1.to_owned())
    };
    let is_for_it =
        |entry: &&Vec<String>| value(entry, "uuid").is_some_and(|own| hex_digits(&own) == uuid);
    let Some(entry) = entries.iter().find(is_for_it) else {
        let finding =
            format!("it has no ARRAY line for {array}, which may be missing or renamed at boot");
        return Ok(vec![
            Mismatch::new(conf, finding)
                .fixed_by(format!("mdadm --detail --brief {array} >>{conf}")),
        ]);
    };
    let mut findings = Vec::new();
    if entry[0].eq_ignore_ascii_case("<ignore>") {
        findings.push(format!("it tells mdadm to ignore {array}"));
    }
    let searched = boot::md_entries("DEVICE").concat();
    if !searched.is_empty() && !searched.iter().any(|word| word == "partitions") {
        findings.push(format!(
            "its DEVICE line lacks `partitions`, so a member of {array} may be missed at boot"
        ));
    }
    if entries.iter().filter(|other| is_for_it(other) || other.first() == entry.first()).count() > 1
    {
        findings.push(format!(
            "it has several ARRAY lines for {}, so mdadm may assemble nothing",
            entry[0]
        ));
    }
    let spares =
        (array.slaves().len() as u64).saturating_sub(array.count("md/raid_disks").unwrap_or(0));
    if value(entry, "spares")
        .and_then(|count| count.parse().ok())
        .is_some_and(|count: u64| count > spares)
    {
        findings.push(format!(
            "it counts a spare that {} lacks, which mdmonitor reports daily",
            entry[0]
        ));
    }
    Ok(findings.into_iter().map(|finding| Mismatch::new(conf, finding)).collect())
}
