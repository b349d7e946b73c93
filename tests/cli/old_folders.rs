//! Folders that earlier releases wrote go on, in a guest, without repeating a trial.

use itertools::Itertools;
use serde_json::Value;

use crate::{
    harness::{Desk, Ran, assert_has},
    project,
};

/// A fixture without its last trial, as `old`.
struct Unfinished {
    desk: Desk,
    manifest: Value,
    earlier: String,
}

impl Unfinished {
    fn new(fixture: &str) -> Self {
        let desk = Desk::new();
        desk.shell(&format!(
            "cp -r '{}' old; sed -i '$d' old/trials.jsonl",
            project(fixture).display()
        ))
        .ok();
        let mut manifest: Value = serde_json::from_str(&desk.read("old/manifest.json")).unwrap();
        desk.write("sweep.yaml", manifest["sweep"]["text"].as_str().unwrap());
        // The refusal says which kernel and tools the guests have here.
        let machine = &mut manifest["machines"][0];
        machine["kernel"] = "old".into();
        machine["tools"]
            .as_object_mut()
            .unwrap()
            .values_mut()
            .for_each(|version| *version = "old".into());
        let mut folder = Self { earlier: desk.read("old/trials.jsonl"), desk, manifest };
        let refusal = folder.run().exits(2, "mdadm: was old").stderr;
        for (what, .., version) in refusal
            .split_whitespace()
            .tuple_windows::<(_, _, _, _, _)>()
            .filter(|words| words.2 == "old")
        {
            let machine = &mut folder.manifest["machines"][0];
            match what.trim_end_matches(':') {
                "kernel" => machine["kernel"] = version.into(),
                tool => machine["tools"][tool] = version.into(),
            }
        }
        folder
    }

    fn run(&self) -> Ran {
        self.desk.write("old/manifest.json", self.manifest.to_string());
        self.desk.shell("RAIDSWEEP_HOST=example raidsweep run sweep.yaml --out old")
    }

    /// Only the missing trial runs, though on a busy machine more than once.
    fn assert_goes_on_to(&self, trials: usize) {
        self.run().exits(0, &format!("after {} trials", trials - 1));
        let all = self.desk.read("old/trials.jsonl");
        let added = all.strip_prefix(&self.earlier).unwrap().lines().map(|line| {
            let trial: Value = serde_json::from_str(line).unwrap();
            (trial["configuration"].clone(), trial["repeat"].clone())
        });
        assert_eq!(added.dedup().count(), 1);
        let rows = self.desk.rows("old");
        let finished = rows.iter().filter(|row| row["status"] == "ok");
        assert_eq!(finished.unique_by(|row| row["trial"].as_u64()).count(), trials);
    }
}

#[test]
fn format_1_resumes_but_not_on_reordered_disks() {
    let mut folder = Unfinished::new("fixtures/format-1");
    folder.manifest["machines"][0]["disks"].as_array_mut().unwrap().swap(0, 3);
    folder.run().exits(2, "the order of the disks: was scratch4");
    folder.manifest["machines"][0]["disks"].as_array_mut().unwrap().swap(0, 3);
    folder.assert_goes_on_to(6);
    assert_has(&folder.desk.read("old/manifest.json"), "\"format\": 2");
}

#[test]
fn format_2_resumes_under_the_defaults_that_it_began_with_and_gets_todays_script() {
    let folder = Unfinished::new("fixtures/format-2");
    folder.assert_goes_on_to(4);
    let (desk, script) = (&folder.desk, folder.desk.read("old/build.sh"));
    assert_has(&script, "--bitmap=none");
    assert_has(&script, "--dry-run");
    assert_eq!(desk.read("old/build.sh.old"), include_str!("../../fixtures/format-2/build.sh"));
    let report = desk.json("report old");
    assert_eq!(report["require"][0], "usable >= 100GiB");
    assert!(
        report["verdicts"][0]["ranking"]
            .as_array()
            .unwrap()
            .iter()
            .all(|one| one["unflushed"].is_null())
    );
    assert_eq!(desk.json("plan sweep.yaml")["configurations"][0]["bitmap"], "internal");
}
