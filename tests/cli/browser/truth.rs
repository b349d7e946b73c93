//! Whatever a page shows twice, or beside something else, it shows truly.

use serde_json::json;

use super::{
    chromium::{Browser, PHONE},
    large_sweep, posted_runs, reader_of, reader_of_a_comparison,
};
use crate::harness::{Desk, assert_has, number, text};

#[test]
fn every_point_tells_its_own_value_however_near_the_next_lies() {
    let desk = Desk::new();
    let mut browser = reader_of(&desk, &large_sweep(1.0));
    let marks = "$$('figure[aria-label=\"db by chunk\"] .marks rect')";
    let own: Vec<String> =
        serde_json::from_value(browser.read(&format!("{marks}.map(mark => mark.textContent)")))
            .unwrap();
    assert_eq!(own.len(), 12);
    for (place, own) in own.iter().enumerate() {
        browser.hover(&format!("{marks}[{place}]"));
        assert_eq!(browser.texts("#tip"), std::slice::from_ref(own));
    }
}

#[test]
fn a_tip_goes_when_its_table_scrolls() {
    let desk = Desk::new();
    let mut browser = reader_of(&desk, &large_sweep(1.0));
    browser.resize(PHONE);
    browser.tap("$('.interactive td[title]')");
    assert_eq!(browser.texts("#tip").len(), 1);
    browser.read("$('.interactive').scrollTop = 200");
    browser.wait_for("$('#tip').hidden");
}

#[test]
fn side_by_side_agrees_with_the_ranking_and_the_answer() {
    let desk = Desk::new();
    let mut browser = reader_of(&desk, &large_sweep(1.0));
    let verdict = &desk.json("report old")["verdicts"][0];
    let shown = browser.read("$('#pairs tbody tr').cells[3].title");
    let (_, range) = text(&shown).trim_end_matches(')').split_once("interval ").unwrap();
    for (bound, end) in range.split(" to ").zip(["low", "high"]) {
        assert!(
            (bound.parse::<f64>().unwrap() - number(&verdict["gain"][end])).abs() < 1e-3,
            "{shown}"
        );
    }
    let ranking = verdict["ranking"].as_array().unwrap();
    browser.choose("B", text(&ranking.iter().rfind(|one| one["tied"] == true).unwrap()["stack"]));
    assert!(browser.row("#pairs", "score").ends_with(" tied"));

    browser.choose("Compare", "chunk");
    browser.choose("A", "64K");
    browser.choose("B", "16K");
    assert_has(&browser.texts("#pairs p")[0], "means over 54 configurations");
    browser.choose("B", "64K");
    assert_has(&browser.texts("#pairs p")[0], "A and B are the same");
    assert_eq!(browser.texts("#pairs td").len(), 0);
}

#[test]
fn a_latency_plot_has_a_scale_a_legend_and_a_caption_of_what_is_drawn() {
    let desk = Desk::new();
    let mut browser = reader_of(&desk, &large_sweep(1.0));
    browser.click("$$('.tabs button').find(one => one.textContent == 'Latency')");
    let labels = browser.texts("[data-name=Latency] svg text");
    let labels: Vec<_> = labels.iter().map(|label| label.trim()).collect();
    assert!(labels.iter().filter(|label| label.ends_with(" ms")).count() >= 2, "{labels:?}");
    assert!(["xfs", "ext4", "p99"].iter().all(|key| labels.contains(key)), "{labels:?}");
    let caption = browser.texts("[data-name=Latency] .caption").concat();
    assert!(caption.contains("p99") && !caption.contains("p50"), "{caption}");
}

#[test]
fn a_value_has_one_colour_in_every_plot() {
    let desk = Desk::new();
    desk.write(
        "sweep.yaml",
        "devices: {directory: /dev/shm}
parameters: {a: [one, two], b: [three, four]}
benchmark: {size: 1M, duration: 300ms, repeats: 1, workloads: [{name: db, pattern: random, read: 100%, depth: [1, 2]}]}",
    );
    desk.run("run sweep.yaml --out run").ok();
    let mut browser = Browser::start(&desk);
    browser.open(&desk, "run/report.html");
    // A legend's text follows its marker.
    let keys = browser.read(
        "$$('svg :is(circle, polygon) + text').map(key => [key.closest('section').dataset.name, \
         key.textContent.trim(), key.previousElementSibling.getAttribute('fill')])",
    );
    let keys: Vec<[String; 3]> = serde_json::from_value(keys).unwrap();
    let is_value = |name: &str| ["a=one", "a=two", "b=three", "b=four"].contains(&name);
    let mut tabs = std::collections::BTreeSet::new();
    for [_, value, colour] in keys.iter().filter(|[_, name, _]| is_value(name)) {
        for [tab, name, own] in keys.iter().filter(|[_, name, _]| name.contains(value)) {
            assert_eq!(own, colour, "{name} in {tab}");
            tabs.insert(&**tab);
        }
    }
    assert!(tabs.contains("Rate over time") && tabs.contains("By depth"), "{keys:?}");
}

#[test]
fn a_flag_goes_wherever_its_figure_does_and_a_run_keeps_its_number_and_its_machine() {
    let desk = Desk::new();
    let mut browser = reader_of(&desk, &posted_runs());
    let best = browser.row("[id^=the-best-at-each]", "block_write");
    assert_eq!(best, "block_write store #3 *1953 cpu_bound");
    let quick = browser.row("#all-figures-table", "store #3");
    assert!(quick.contains("*1953") && !quick.contains(" 0 "), "{quick}");
    browser.click("$$('.tabs button').find(one => one.textContent == 'Rate')");
    browser.hover("$('figure[aria-label=block_write] .marks rect')");
    assert_has(&browser.texts("#tip")[0], "Flagged cpu_bound");

    assert_has(&browser.row("#left-out-table", "store"), "store #3");
    let said = "#what-was-said-of-each-run-table";
    assert_has(&browser.row(said, "store #3"), "Follows store #1: Hardware: a Xeon");
    assert!(!browser.row(said, "laptop").contains("Xeon"));

    browser.choose("A", "store #3");
    browser.choose("B", "laptop");
    assert_has(&browser.texts("#pairs p")[0], "B is laptop: “Hardware: an old laptop");
    assert_has(text(&browser.read("$('select[name=B]').selectedOptions[0].text")), "an old laptop");
    assert_has(
        &browser.row("#pairs", "block_write ("),
        "*1953 29.3 66.7 cannot tell: too few repeats (cpu_bound)",
    );
    assert_has(&browser.row("#pairs", "block_read ("), "cannot tell: only B has it");
}

#[test]
fn a_comparison_plots_the_loss_that_it_names_first_and_says_how_many_it_leaves_out() {
    let desk = Desk::new();
    let mut browser = reader_of_a_comparison(&desk);
    assert_has(&browser.texts(".answer h2")[0], "recommendation");
    assert!(browser.texts(".answer p")[1].starts_with("db is "));
    let tips = browser.texts("figure svg:first-child .marks rect");
    assert!(tips.len() == 15 && tips.iter().all(|tip| tip.contains("\ndb: -")), "{tips:?}");
    let changes = desk.json("compare old new")["changes"].take();
    let slower = changes.as_array().unwrap().iter().filter(|one| one["verdict"] == json!("slower"));
    assert_has(&browser.texts(".tabs .caption")[0], &format!("15 of {}", slower.count()));
}
