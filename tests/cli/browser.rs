//! The HTML report in headless Chromium.

use crate::{
    harness::{Desk, assert_has},
    report::hostile_table,
};

/// The page after its scripts have run, and what they wrote to the console.
fn open(desk: &Desk, page: &str) -> (String, Vec<String>) {
    desk.write("page.html", page);
    let sandbox = if nix::unistd::geteuid().is_root() { "--no-sandbox" } else { "" };
    let ran = desk.shell(&format!(
        "$(command -v chromium chromium-browser | head -n 1) {sandbox} --headless --disable-gpu --disable-quic --no-first-run \
         --disable-background-networking --disable-component-update --disable-sync \
         --user-data-dir=profile --enable-logging=stderr --dump-dom \"file://$PWD/page.html\""
    ));
    let console =
        ran.stderr.lines().filter(|line| line.contains(":CONSOLE")).map(str::to_owned).collect();
    (ran.ok(), console)
}

#[test]
fn the_table_sorts_and_filters_with_no_errors_and_no_requests() {
    let desk = Desk::new();
    desk.import("table", hostile_table());
    let report = desk.run("report table --format html").ok();
    assert!(
        !report.contains(" src=") && !report.contains("url(") && !report.contains("href=\"http")
    );
    let (page, console) =
        open(&desk, &format!("{report}<script>{}</script>", include_str!("browser.js")));
    assert_has(&page, "<title>1000 700 400 100, 100 400 700 1000, 100 400, 0 requests</title>");
    assert_eq!(console, [""; 0]);

    let (_, console) = open(&desk, "<script>undefined()</script>");
    assert_eq!(console.len(), 1, "errors would go unseen");
}
