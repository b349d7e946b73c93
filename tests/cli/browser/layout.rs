//! Each kind of page on a desktop, on a phone and on paper.

use serde_json::json;

use super::{
    chromium::{Browser, DESKTOP, PHONE},
    sweep,
};
use crate::{
    harness::{Desk, assert_has, text},
    report::hostile_table,
};

/// A4 within Chromium's margins.
const PAPER: u32 = 718;

fn pages(desk: &Desk) -> [&'static str; 5] {
    desk.import("old", sweep(&["healthy"], 1.0));
    desk.import("new", sweep(&["healthy"], 0.7));
    desk.import("states", sweep(&["healthy", "degraded"], 1.0));
    desk.import("hostile", hostile_table());
    desk.write(
        "sweep.yaml",
        "devices: {directory: .}
benchmark:
  size: 1M
  duration: 20ms
  files: 32
  repeats: 2
  workloads: [bonnie, {name: db, pattern: random, read: 100%, block: [4K, 64K], depth: [1, 8]}]",
    );
    desk.shell(
        "for folder in old states hostile; do raidsweep report $folder --output $folder.html; done
        raidsweep compare old new --output changes.html; raidsweep run sweep.yaml --out run",
    )
    .ok();
    ["old.html", "states.html", "hostile.html", "changes.html", "run/report.html"]
}

#[test]
fn nothing_is_cut_off_split_or_nameless_at_any_width() {
    let desk = Desk::new();
    let mut browser = Browser::start(&desk);
    for page in pages(&desk) {
        browser.open(&desk, page);
        browser.read(include_str!("flaws.js"));
        for (media, width) in [("print", PAPER), ("screen", PHONE), ("screen", DESKTOP)] {
            browser.call("Emulation.setEmulatedMedia", json!({"media": media}));
            browser.resize(width);
            assert_eq!(browser.read("flaws()"), json!([]), "{page}, {media}, {width}");
        }
        let tree = browser.call("Accessibility.getFullAXTree", json!({}));
        for node in tree["nodes"].as_array().unwrap() {
            let role = node["role"]["value"].as_str().unwrap_or_default();
            if ["button", "combobox", "searchbox", "link", "region"].contains(&role) {
                assert_ne!(text(&node["name"]["value"]), "", "{page}: {node}");
            }
        }
    }
}

#[test]
fn a_flaw_or_an_error_would_be_seen() {
    let desk = Desk::new();
    let page = "<!DOCTYPE html><p style='width: 1px; overflow-wrap: anywhere'>12</p>\
                <p style='width: 200vw'>`a`</p><img src=none.png><script>undefined()</script>";
    desk.write("bad.html", page);
    let mut browser = Browser::start(&desk);
    browser.open(&desk, "bad.html");
    browser.read(include_str!("flaws.js"));
    let flaws = ["the page scrolls sideways", "12 is split across lines", "backticks in `a`"];
    assert_eq!(browser.read("flaws()"), json!(flaws));
    let mishaps = std::mem::take(&mut browser.mishaps).concat();
    assert_has(&mishaps, "TypeError");
    assert_has(&mishaps, "none.png");
}

#[test]
fn it_follows_a_dark_scheme_and_reads_without_scripts() {
    let desk = Desk::new();
    desk.import("old", sweep(&["healthy"], 1.0));
    desk.run("report old --output old.html").ok();
    let mut browser = Browser::start(&desk);
    browser.call("Emulation.setScriptExecutionDisabled", json!({"value": true}));
    browser.open(&desk, "old.html");
    assert_eq!(browser.texts("button").len(), 0);
    assert_eq!(browser.texts("figure").len(), browser.read("$$('figure').length"));
    assert_has(&browser.texts(".answer h2")[0], "256K");

    let mut colours = |scheme: &str| {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        browser.call("Emulation.setEmulatedMedia", json!({"features": features}));
        browser.read(
            "[getComputedStyle(document.body).backgroundColor, getComputedStyle($('svg text')).fill]
            .map(colour => colour.match(/\\d+/)[0] > 128 ? 'light' : 'dark').join(' under ')",
        )
    };
    assert_eq!([colours("light"), colours("dark")], ["light under dark", "dark under light"]);
}

#[test]
fn the_brief_prints_on_one_page() {
    let desk = Desk::new();
    crate::outlook::large_disks(&desk, "nas", [400.0, 300.0, 200.0]);
    desk.run("report nas --brief --assume disks.price=280 --output brief.html").ok();
    let mut browser = Browser::start(&desk);
    browser.open(&desk, "brief.html");
    let printed = browser.call("Page.printToPDF", json!({}));
    let pdf = base64::Engine::decode(
        &base64::prelude::BASE64_STANDARD,
        crate::harness::text(&printed["data"]),
    );
    assert_eq!(String::from_utf8_lossy(&pdf.unwrap()).matches("/Type /Page\n").count(), 1);
}
