//! Each kind of page on a desktop, on a phone and on paper.

use serde_json::json;

use super::{
    chromium::{Browser, DESKTOP, Key, PHONE},
    large_sweep, posted_runs, reader_of, sweep,
};
use crate::{
    harness::{Desk, assert_has, number, text},
    report::hostile_table,
};

/// A4 within Chromium's margins.
const PAPER: u32 = 718;

fn pages(desk: &Desk) -> [&'static str; 7] {
    desk.import("old", sweep(&["healthy"], 1.0));
    desk.import("new", sweep(&["healthy"], 0.7));
    desk.import("states", sweep(&["healthy", "degraded"], 1.0));
    desk.import("large", large_sweep(1.0));
    desk.import("posted", posted_runs());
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
        "for folder in old states large posted hostile; do raidsweep report $folder --output $folder.html; done
        raidsweep compare old new --output changes.html; raidsweep run sweep.yaml --out run",
    )
    .ok();
    [
        "old.html",
        "states.html",
        "large.html",
        "posted.html",
        "hostile.html",
        "changes.html",
        "run/report.html",
    ]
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
    assert_eq!(printed(&desk, &mut browser).len(), 1);
}

/// The text of each sheet.
fn printed(desk: &Desk, browser: &mut Browser) -> Vec<String> {
    let printed = browser.call("Page.printToPDF", json!({}));
    let pdf = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, text(&printed["data"]));
    desk.write("page.pdf", pdf.unwrap());
    desk.shell("pdftotext -layout page.pdf -")
        .ok()
        .split_terminator('\x0c')
        .map(Into::into)
        .collect()
}

#[test]
fn a_long_table_has_its_headings_on_every_sheet() {
    let desk = Desk::new();
    let sheets = printed(&desk, &mut reader_of(&desk, &large_sweep(1.0)));
    let row = regex::Regex::new(r"% +(tied +)?\d\.\d\d +[12] +\d+ +\d+ +3").unwrap();
    let sheets: Vec<_> = sheets.iter().filter(|sheet| row.is_match(sheet)).collect();
    assert!(sheets.len() > 1);
    sheets.iter().for_each(|sheet| assert_has(sheet, "standing"));
}

#[test]
fn the_first_screen_is_the_decision() {
    let desk = Desk::new();
    crate::outlook::large_disks(&desk, "nas", [400.0, 200.0, 300.0]);
    desk.run("choose nas --assume disks.price=280").ok();
    let mut browser = Browser::start(&desk);
    browser.open(&desk, "nas/report.html");
    assert_eq!(browser.texts(".answer h2"), ["Build RAID6 of 8 disks, xfs"]);
    assert_eq!(browser.texts(".answer dt"), ["space", "speed", "rebuild", "risk", "price"]);
    assert_eq!(
        browser.texts(".answer dd strong"),
        ["96.0 TB", "-25%", "30 h", "1 in 17,000", "2240"]
    );
    assert_has(&browser.texts(".answer p")[0], "This is settled");
    assert!(number(&browser.read("$('a[download]').getBoundingClientRect().bottom")) < 740.0);
}

#[test]
fn a_rows_name_stays_in_view_and_never_covers_the_cell_in_focus() {
    let desk = Desk::new();
    let mut browser = reader_of(&desk, &large_sweep(1.0));
    browser.resize(PHONE);
    browser.read("$('.interactive').focus()");
    let keys = [[Key::ArrowRight; 5], [Key::ArrowLeft; 5]];
    for key in keys.concat() {
        browser.press(key);
        let edges = browser.read(
            "[document.activeElement.parentElement.cells[0], document.activeElement]
            .map(cell => cell.getBoundingClientRect()).flatMap(box => [box.left, box.right])",
        );
        let [name, after_name, cell, after_cell] = [0, 1, 2, 3].map(|at| number(&edges[at]));
        assert!(name >= 0.0 && after_name <= cell + 1.0 && after_cell <= PHONE.into(), "{edges}");
    }
}
