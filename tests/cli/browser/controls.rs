//! Using a report with a mouse, a finger and the keyboard.

use serde_json::json;

use super::{
    chromium::{Browser, Key, PHONE},
    reader_of, sweep,
};
use crate::harness::{Desk, assert_has, number, text};

const FIRST_MARK: &str = "$$('.marks rect').find(mark => mark.checkVisibility())";

fn reader_of_a_report(desk: &Desk) -> Browser {
    reader_of(desk, &sweep(&["healthy"], 1.0))
}

fn tab_to(browser: &mut Browser, selector: &str) {
    for _ in 0..100 {
        browser.press(Key::Tab);
        let outline = browser.read("getComputedStyle(document.activeElement).outlineStyle");
        assert_eq!(outline, "solid", "the focus is not shown, on the way to {selector}");
        if browser.read(&format!("document.activeElement.matches({selector:?})")) == true {
            return;
        }
    }
    panic!("Tab never reaches {selector}");
}

#[test]
fn a_mark_and_a_cell_tell_their_value_to_a_mouse_a_key_and_a_finger() {
    let desk = Desk::new();
    let mut browser = reader_of_a_report(&desk);
    browser.hover(FIRST_MARK);
    let told = browser.texts("#tip");
    assert_has(&told[0], "95% interval");
    browser.press(Key::Escape);
    assert_eq!(browser.texts("#tip").len(), 0);

    tab_to(&mut browser, "svg");
    browser.press(Key::ArrowRight);
    assert_eq!(browser.texts("#tip"), told);
    browser.press(Key::ArrowRight);
    assert_ne!(browser.texts("#tip"), told);

    browser.hover("$$('.interactive .chosen td').find(cell => cell.textContent == '440')");
    assert_has(&browser.texts("#tip")[0], "256K chunk, xfs db: 440.00 IOPS (95% interval 43");

    browser.resize(PHONE);
    browser.tap(FIRST_MARK);
    assert_eq!(browser.texts("#tip"), told);
    assert!(number(&browser.read("$('#tip').getBoundingClientRect().right")) <= PHONE.into());
}

#[test]
fn sort_and_filter_keep_the_place_and_live_in_the_address() {
    let desk = Desk::new();
    let mut browser = reader_of_a_report(&desk);
    let table = format!("#{}", text(&browser.read("$('.interactive').id")));
    let labels = |browser: &mut Browser| {
        browser
            .texts(&format!("{table} td:first-child"))
            .join(", ")
            .replace("RAID6 of 4 disks, ", "")
            .replace(" chunk,", "")
    };
    let ranked = labels(&mut browser);
    let heading = format!("$$('{table} th button').find(one => one.textContent.startsWith('db '))");
    browser.click(&heading);
    let place = browser.read("scrollY");
    browser.press(Key::Enter);
    let rising = "16K ext4, 16K xfs, 64K ext4, 64K xfs, 256K ext4, 256K xfs";
    assert_eq!((labels(&mut browser), browser.read("scrollY")), (rising.into(), place));

    browser.click("$('input')");
    browser.call("Input.insertText", json!({"text": "chunk=16k|64K xfs"}));
    assert_eq!(labels(&mut browser), "16K xfs, 64K xfs");
    assert_eq!(browser.texts("output[data-filtered]"), ["2 of 6 rows"]);
    let link = browser.read("location.href");

    browser.read("history.back()");
    browser.wait_for("!$('input').value");
    assert_eq!(labels(&mut browser), rising);
    browser.read("history.go(-2)");
    browser.wait_for("!$('[aria-sort]')");
    assert_eq!(labels(&mut browser), ranked);
    browser.go(text(&link));
    assert_eq!(labels(&mut browser), "16K xfs, 64K xfs");
    browser.go(&text(&link).replace("chunk%3D16k%7C64K", "6K"));
    assert_eq!(labels(&mut browser), "");
}

#[test]
fn any_two_rows_or_values_stand_side_by_side() {
    let desk = Desk::new();
    let mut browser = reader_of_a_report(&desk);
    browser.choose("A", "RAID6 of 4 disks, 16K chunk, ext4");
    browser.choose("B", "RAID6 of 4 disks, 64K chunk, xfs");
    assert_eq!(browser.row("#pairs", "db (IOPS)"), "db (IOPS) 100 220 0.455 B is clearly better");
    assert_has(&browser.row("#pairs", "backup"), "1.00 no clear difference");

    tab_to(&mut browser, "select[name=Compare]");
    while browser.read("document.activeElement.value") != "filesystem" {
        browser.press(Key::ArrowDown);
    }
    browser.choose("A", "xfs");
    browser.choose("B", "ext4");
    assert_eq!(browser.row("#pairs", "db (IOPS)"), "db (IOPS) 220 200 1.10 A is clearly better");
}

#[test]
fn axes_that_change_together_are_compared_together() {
    let desk = Desk::new();
    let rows = "1,0%,fresh,read,100\n2,0%,fresh,read,101\n3,80%,aged,read,50\n4,80%,aged,read,50.5";
    desk.import("ages", format!("trial,fullness,age,workload,ops_per_s\n{rows}\n"));
    desk.run("report ages --output ages.html").ok();
    let mut browser = Browser::start(&desk);
    browser.open(&desk, "ages.html?pair=age%0Afresh%0Aaged");
    assert_has(&browser.texts("#pairs p")[0], "They also differ in fullness.");
    assert_has(&browser.texts("#pairs td").join(" "), "2.00 A is clearly better");
}

#[test]
fn the_contents_lead_somewhere_the_script_is_offered_and_a_key_copies_the_sweep() {
    let desk = Desk::new();
    let folder = crate::project("fixtures/format-1");
    desk.run(&format!("report '{}' --output built.html", folder.display())).ok();
    let mut browser = Browser::start(&desk);
    browser.open(&desk, "built.html");
    let astray = "$$('nav a').filter(link => !document.getElementById(link.hash.slice(1))).length";
    assert!(browser.texts("nav a").len() > 3 && browser.read(astray) == 0);
    tab_to(&mut browser, ".controls:has(+ pre) button");
    browser.press(Key::Enter);
    browser.wait_for("$('.controls:has(+ pre) output').value");
    assert_has(text(&browser.read("navigator.clipboard.readText()")), "devices:");
    let encoded = "$('a[download=\"build.sh\"]').href.split('base64,')[1]";
    let script = browser.read(&format!(
        "new TextDecoder().decode(Uint8Array.from(atob({encoded}), byte => byte.charCodeAt(0)))"
    ));
    assert_eq!(
        script,
        desk.json(&format!("report '{}'", folder.display()))["verdicts"][0]["recipe"]["script"]
    );
}

#[test]
fn a_comparison_leads_with_the_worst_loss_and_plots_it() {
    let desk = Desk::new();
    desk.import("old", sweep(&["healthy"], 1.0));
    desk.import("new", sweep(&["healthy"], 0.7));
    desk.run("compare old new --output changes.html").ok();
    let mut browser = Browser::start(&desk);
    browser.open(&desk, "changes.html");
    assert_eq!(browser.texts("main > h2")[0], "What got slower");
    browser.hover(FIRST_MARK);
    assert_has(&browser.texts("#tip")[0], "xfs");
}

#[test]
fn a_link_opens_where_it_was_made_and_the_arrow_keys_in_a_list_are_one_step_back() {
    let desk = Desk::new();
    let mut browser = reader_of_a_report(&desk);
    assert_has(&browser.texts("nav").concat(), "you can share it");
    browser.filter("xfs");
    let link = browser.read("location.href");
    browser.go("about:blank");
    browser.go(text(&link));
    let top = number(&browser.read("$('input').getBoundingClientRect().top"));
    assert!((0.0..700.0).contains(&top) && number(&browser.read("scrollY")) > 700.0, "{top}");

    // The three with xfs, and the baseline that is chosen.
    assert_eq!(browser.read("$$('select[name=A] option').length"), 4);
    let steps = number(&browser.read("$('select[name=A]').focus(), history.length"));
    (0..2).for_each(|_| browser.press(Key::ArrowDown));
    assert_has(text(&browser.read("$('select[name=A]').value")), "16K chunk");
    assert_eq!(number(&browser.read("history.length")), steps + 1.0);
}
