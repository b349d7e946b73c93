//! A drive's health, from smartctl's JSON.

use std::time::Duration;

use serde_json::Value;

use super::{BlockDevice, Program};
use crate::model::Vitals;

/// The usual ratings in °C, for drives that state none.
const HOT_HARD_DISK: i64 = 60;
const HOT_SSD: i64 = 70;
const NVME_HEAT_WARNING: i64 = 1 << 1;
/// Makers number these differently. Each counts down from 100.
const LIFE_LEFT: [&str; 4] =
    ["Wear_Leveling_Count", "Media_Wearout_Indicator", "SSD_Life_Left", "Percent_Lifetime_Remain"];

/// `None` without smartctl, or if the drive tells it nothing.
pub fn vitals(disk: &BlockDevice) -> Option<Vitals> {
    let flags = ["--json", "--info", "--health", "--attributes", "--log=error"];
    // These add the rated temperature, of an NVMe drive and of an ATA one.
    let flags = flags.into_iter().chain(["--capabilities", "--log=scttempsts"]);
    let words = flags.map(String::from).chain([disk.to_string()]);
    // Its exit status is a mask of what it found, so a sick drive's is not 0.
    let said = Program::new("smartctl", words).limit(Duration::from_secs(30)).finish().ok()?;
    read(&serde_json::from_slice(&said.stdout).ok()?)
}

fn read(json: &Value) -> Option<Vitals> {
    let number = |pointer: &str| json.pointer(pointer)?.as_i64();
    let nvme = |key: &str| json["nvme_smart_health_information_log"][key].as_i64();
    let ata = || json["ata_smart_attributes"]["table"].as_array().into_iter().flatten();
    let raw = |id: i64| {
        let raw = &ata().find(|attribute| attribute["id"] == id)?["raw"];
        // Some pack other counts into the value's high bits, which the text sets apart.
        let shown = || raw["string"].as_str()?.split(' ').next()?.parse().ok();
        shown().or(raw["value"].as_i64())
    };
    // Some SSDs count their reads under this number.
    let is_uncorrectable =
        |one: &Value| one["name"].as_str().is_some_and(|name| name.to_lowercase().contains("unc"));
    let offline_errors =
        raw(198).filter(|_| ata().any(|one| one["id"] == 198 && is_uncorrectable(one)));
    let life_left = ata().find(|one| LIFE_LEFT.iter().any(|name| one["name"] == *name));
    let scsi_errors = ["read", "write", "verify"]
        .map(|kind| json["scsi_error_counter_log"][kind]["total_uncorrected_errors"].as_i64());
    let celsius = number("/temperature/current");
    let usual = if number("/rotation_rate") > Some(0) { HOT_HARD_DISK } else { HOT_SSD };
    let rated = number("/temperature/op_limit_max").or(number("/temperature/drive_trip"));
    let vitals = Vitals {
        passed: json["smart_status"]["passed"].as_bool(),
        celsius,
        is_hot: celsius >= Some(rated.filter(|rated| *rated > 0).unwrap_or(usual))
            || nvme("critical_warning").is_some_and(|bits| bits & NVME_HEAT_WARNING != 0),
        hot_minutes: nvme("warning_temp_time"),
        reallocated_sectors: raw(5).or(number("/scsi_grown_defect_list")),
        pending_sectors: raw(197),
        media_errors: nvme("media_errors")
            .or(raw(187))
            .or(offline_errors)
            .or(scsi_errors.into_iter().flatten().reduce(i64::saturating_add)),
        wear_percent: nvme("percentage_used")
            .or(number("/scsi_percentage_used_endurance_indicator"))
            .or(life_left.and_then(|one| Some(100 - one["value"].as_i64()?.clamp(0, 100)))),
    };
    (vitals != Vitals::default()).then_some(vitals)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_protocol_has_its_own_words() {
        let ata = read(&json!({"temperature": {"current": 61}, "ata_smart_attributes": {"table": [
            {"id": 5, "raw": {"value": 131_072_003, "string": "3 (2000 0)"}},
            {"id": 177, "name": "Wear_Leveling_Count", "value": 93},
            {"id": 197, "raw": {"value": 8}},
        ]}}))
        .unwrap();
        assert_eq!([ata.reallocated_sectors, ata.pending_sectors], [Some(3), Some(8)]);
        assert_eq!((ata.wear_percent, ata.is_hot), (Some(7), false));
        let sas = read(&json!({
            "rotation_rate": 7200, "temperature": {"current": 61}, "scsi_grown_defect_list": 4,
            "scsi_error_counter_log": {
                "read": {"total_uncorrected_errors": 2}, "write": {"total_uncorrected_errors": 1},
            },
        }))
        .unwrap();
        assert_eq!(
            (sas.reallocated_sectors, sas.media_errors, sas.is_hot),
            (Some(4), Some(3), true)
        );
        let errors = |name| {
            let table = [json!({"id": 198, "name": name, "raw": {"value": 7}})];
            read(&json!({"ata_smart_attributes": {"table": table}}))?.media_errors
        };
        assert_eq!(["Offline_Uncorrectable", "Host_Reads_GiB"].map(errors), [Some(7), None]);
        let nvme = json!({"nvme_smart_health_information_log": {"critical_warning": 2}});
        assert!(read(&nvme).unwrap().is_hot);
        assert_eq!(read(&json!({"smartctl": {"exit_status": 1}})), None);
    }
}
