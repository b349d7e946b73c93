//! The report's formats, and users' text in them.

use std::fs;

use itertools::Itertools;

use crate::harness::{Desk, assert_has};

pub const HOSTILE: &str = "</svg></td><script>alert(1)</script>|[x](y)";

pub fn hostile_table() -> String {
    let cells = ["16K", "64K"]
        .into_iter()
        .cartesian_product([HOSTILE, "../../up"])
        .cartesian_product([100, 101]);
    let row = |(trial, ((chunk, note), rate)): (usize, ((&str, &str), usize))| {
        format!("{trial},{chunk},{note},<b>read,{},9,50\n", rate + trial / 2 * 300)
    };
    format!(
        "trial,chunk,param_note,workload,ops_per_s,latency_p99_us,cpu_percent\n{}",
        cells.enumerate().map(row).join("")
    )
}

#[test]
fn users_text_stays_text_in_every_format() {
    let desk = Desk::new();
    desk.import("table", hostile_table());
    for format in ["html", "markdown"] {
        let page = desk.run(&format!("report table --format {format} --plots plots")).ok();
        assert!(
            !page.contains("<script>alert")
                && !page.contains("<b>")
                && page.contains("&lt;script&gt;alert"),
            "{format}"
        );
    }
    assert_has(&desk.run("report table --format markdown").ok(), r"\|\[x\](y)");
    let plots = fs::read_dir(desk.path("plots")).unwrap().map(|entry| entry.unwrap().path());
    let (drawings, pictures): (Vec<_>, Vec<_>) =
        plots.partition(|path| path.extension().unwrap() == "svg");
    assert!(drawings.len() >= 6 && drawings.len() == pictures.len());
    for drawing in drawings {
        let svg = fs::read_to_string(drawing).unwrap();
        let document = roxmltree::Document::parse(&svg).unwrap();
        assert!(
            !document
                .descendants()
                .any(|node| node.has_tag_name("script") || node.has_tag_name("b"))
        );
    }
    for picture in pictures {
        png::Decoder::new(std::io::Cursor::new(fs::read(picture).unwrap())).read_info().unwrap();
    }
}

#[test]
fn the_script_quotes_options_warns_of_risks_and_its_steps_do_nothing_when_pasted() {
    let desk = Desk::new();
    let table = |options| {
        format!(
            "trial,workload,ops_per_s,level,members,filesystem,mount_options\n1,w,9,raid1,2,ext4,\"{options}\"\n"
        )
    };
    desk.import("odd", table("data=writeback,$(true);x"));
    let script = desk.read("odd/build.sh");
    let mount = script.lines().find_map(|line| line.strip_prefix("    run mount ")).unwrap();
    assert_has(&desk.shell(&format!("echo {mount}")).ok(), "-o data=writeback,$(true);x /dev");
    assert_has(&script, "`data=writeback` trades safety for speed");
    let report = desk.run("report odd").ok();
    let steps = report.split("\n\n").find(|block| block.contains("mdadm --create")).unwrap();
    assert_eq!(desk.program("sh", &["-xc", steps]).run().unwrap().stderr, b"");

    desk.import("astray", table("logdev=/dev/sda"));
    assert_has(
        &desk.run("report astray").ok(),
        "There is no build.sh: `logdev` could name another device",
    );
}

#[test]
fn a_labs_template_is_rendered_over_the_json() {
    let desk = Desk::new();
    desk.import("table", hostile_table());
    desk.write("own.hbs", "{{#each verdicts}}{{recommended.chunk}}{{/each}} {{workloads.[0]}}");
    assert_eq!(desk.run("report table --template own.hbs").ok(), "64K &lt;b&gt;read");
    assert_eq!(desk.run("report table --template own.hbs --format text").ok(), "64K <b>read");
    desk.write("own.hbs", "{{#each");
    desk.run("report table --template own.hbs").exits(2, "the template fails");
}

#[test]
fn text_fits_a_narrow_terminal_and_has_colour_only_where_it_is_wanted() {
    let desk = Desk::new();
    desk.import("table", hostile_table().replace(HOSTILE, "plain"));
    let narrow = desk.shell("COLUMNS=50 raidsweep report table").ok();
    assert!(
        narrow.lines().all(|line| line.chars().count() <= 50) && !narrow.contains('\x1b'),
        "{narrow}"
    );
    let is_coloured = |setting| {
        desk.shell(&format!(
            "TERM=xterm env {setting} script -qec 'raidsweep report table' /dev/null"
        ))
        .ok()
        .contains('\x1b')
    };
    assert!(is_coloured("-u NO_COLOR") && !is_coloured("NO_COLOR=1"));
}

#[test]
fn a_workloads_lists_are_the_axes_of_its_plots() {
    let desk = Desk::new();
    desk.write(
        "sweep.yaml",
        "devices: {directory: .}
benchmark: {size: 1M, duration: 20ms, repeats: 1, workloads: [{name: db, pattern: random, read: 100%, block: [4K, 16K, 64K], depth: [1, 8]}]}",
    );
    desk.run("run sweep.yaml --out out").ok();
    let plot = |name: &str| desk.read(&format!("out/plots/db-{name}.svg"));
    assert_eq!(plot("by-block").matches("<title>").count(), 6);
    assert_has(&plot("by-block"), "block (log scale)");
    assert_has(&plot("by-depth"), "depth (log scale)");
    assert_has(&plot("latency-by-depth"), "IOPS");
}
