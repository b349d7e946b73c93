//! No command replaces or deletes a file that raidsweep did not write, or a folder's own data.

use crate::{
    harness::{Desk, assert_has},
    verdict::table,
};

fn imported() -> Desk {
    let desk = Desk::new();
    let entries: [(&str, &[f64]); 2] =
        [("raid10,4,xfs", &[9.0, 9.1]), ("raid6,4,xfs", &[5.0, 5.1])];
    desk.import("o", table("level,members,filesystem", &entries));
    desk
}

#[test]
fn an_output_replaces_only_an_earlier_one_that_nobody_has_edited() {
    let desk = imported();
    for (command, file) in [
        ("report o", "a.md"),
        ("report o", "a.txt"),
        ("export o", "a.parquet"),
        ("compare o o", "a.html"),
    ] {
        let command = format!("{command} --output {file}");
        desk.shell(&format!(
            "raidsweep {command}; raidsweep {command}; echo mine >>{file}; cp {file} kept"
        ))
        .ok();
        desk.run(&command).exits(2, "has been edited since");
        desk.shell(&format!("cmp {file} kept")).ok();
    }
    desk.shell("cp -r o before; ln -s o/trials.jsonl link; ln o/manifest.json twin").ok();
    for file in
        ["o/trials.jsonl", "o/plots/../manifest.json", "o/build.sh", "o/run.log", "link", "twin"]
    {
        desk.run(&format!("export o --format csv --output {file}")).exits(2, "is not replaced");
    }
    desk.shell("diff -r o before").ok();
    assert_has(&desk.shell("raidsweep export o --output /dev/stdout | cat").ok(), "raid10");
}

#[test]
fn an_extension_that_names_no_format_is_an_error() {
    let desk = imported();
    for command in
        ["report o --output build6.sh", "export o --output a.xlsx", "compare o o --output a.pdf"]
    {
        desk.run(command).exits(2, "names no format");
        assert!(!desk.path(command.rsplit(' ').next().unwrap()).exists());
    }
    desk.run("report o --format markdown --output a.wiki").ok();
}

#[test]
fn a_result_folder_spares_the_users_files() {
    let desk = imported();
    desk.write("o/plots/mine.svg", "mine");
    desk.shell("cp o/build.sh o/plots/copy").ok();
    desk.shell("raidsweep choose o --name tank; echo '# mine' >>o/build.sh; cp -r o before").ok();
    desk.run("choose o --pick raid6")
        .exits(2, "o/build.sh was not written by raidsweep, or has been edited");
    desk.shell("diff -r o before; grep mine o/plots/mine.svg; test -s o/plots/copy").ok();

    desk.sweep_in_memory("", 1);
    for name in ["build.sh", "run.json", "run.log", "report.html", "trials.torn", "plots/a.png"] {
        desk.write(&format!("own/{name}"), "mine");
        desk.run("run sweep.yaml --out own").exits(2, "choose another --out");
        assert_eq!(desk.shell("find own -type f | xargs cat; rm -r own").ok(), "mine");
    }
}

#[test]
fn failed_trials_are_kept_when_their_folder_begins_anew() {
    let desk = Desk::new();
    desk.sweep_in_memory("hooks: {before_trial: 'echo the cause; false'}", 1);
    desk.run("run sweep.yaml --out o").exits(1, "1 trial failed");
    desk.sweep_in_memory("", 1);
    desk.run("run sweep.yaml --out o").ok();
    assert_has(&desk.read("o/trials.discarded"), "the cause");
}
