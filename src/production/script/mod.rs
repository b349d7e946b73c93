//! build.sh: the steps that were measured, less those that only served the test, between the checks
//! before them and the entries that bring the stack back at each boot.

mod cautions;
mod commands;

use commands::Commands;
use itertools::Itertools;
use serde::Serialize;

use super::Buildable;
use crate::{
    model::{Filesystem, spelling::printable},
    stack::{self, shell_word},
    store::SCRIPT_START,
};

/// The shell functions that every script has.
const FUNCTIONS: [&str; 5] = [
    include_str!("main.sh"),
    include_str!("machine.sh"),
    include_str!("disks.sh"),
    include_str!("claims.sh"),
    include_str!("entries.sh"),
];

#[derive(Clone, Serialize)]
pub struct Script {
    /// The text of build.sh.
    #[serde(rename = "script")]
    pub text: String,
    /// The whole stack in words.
    pub stack: String,
    /// Its steps for reading, with DISK1 and on for the disks.
    pub commands: Vec<String>,
    /// What to know before running it.
    pub warnings: Vec<String>,
}

impl Script {
    pub fn of(buildable: &Buildable) -> Result<Self, String> {
        let Buildable { spec, decision, .. } = buildable;
        let with_disks = |word: fn(u64) -> String| {
            Commands::of(spec, &decision.site, &(1..=spec.members).map(word).collect_vec())
        };
        let Commands { build, layers } = with_disks(|number| format!("\"${{{number}}}\""))?;
        let warnings =
            [cautions::of_decision(buildable), layers.warnings, cautions::of_options(spec)]
                .concat();
        let warnings = warnings.iter().map(|warning| printable(warning)).collect_vec();
        let stack = printable(&spec.in_words());
        let mount = if spec.filesystem == Filesystem::None {
            String::new()
        } else {
            decision.site.mount.to_string()
        };

        let needs = stack::needs(spec);
        let programs = needs
            .programs
            .iter()
            .map(|(program, package)| format!("need_program {program} {package}"));
        let drivers = needs.drivers.iter().map(|driver| format!("need_driver {driver}"));
        let mut checks = programs.chain(drivers).chain(layers.checks).collect_vec();
        checks.extend((!mount.is_empty()).then(|| format!("check_mount_point {mount}")));

        let place =
            if mount.is_empty() { String::new() } else { format!(", and is mounted on {mount}") };
        let summary = format!("{stack}. It is named {}{place}.", spec.name);
        let notes =
            std::iter::once(summary).chain(warnings.iter().map(|one| format!("Warning: {one}")));
        let notes = notes
            .map(|note| {
                textwrap::fill(
                    &note,
                    textwrap::Options::new(96)
                        .subsequent_indent("  ")
                        .break_words(false)
                        .word_splitter(textwrap::WordSplitter::NoHyphenation),
                )
            })
            .join("\n");
        let comment = notes.lines().map(|line| format!("# {line}\n")).join("");
        // Without its first line, which is for the linter.
        let functions = FUNCTIONS.iter().chain(&layers.functions).unique();
        let functions = functions.filter_map(|file| Some(file.split_once('\n')?.1)).join("\n");
        let parts = [
            format!(
                "{SCRIPT_START}:\n{comment}#\n\
                 #   sudo sh build.sh [--dry-run] [--yes] DISK...\n#\n\
                 # It checks everything before it writes, and undoes its own work after a failure.\n\
                 # For another name or place, use raidsweep choose with --name and --mount.\n\
                 set -eu\n"
            ),
            format!(
                "NAME={}\nMOUNT={}\nCOUNT={}\nSTACK={}\n",
                spec.name,
                shell_word(&mount),
                spec.members,
                shell_word(&stack)
            ),
            function("check_stack", checks),
            function("build", build.iter().map(|command| format!("run {command}"))),
            function("take_down", layers.undo),
            function("look_after", layers.upkeep),
            // No line of the notes can be the end mark, since each is indented or starts with our words.
            format!("describe() {{\n    cat <<'END'\nThis builds {notes}\nEND\n}}\n"),
            format!(
                "# What follows is the same for every such stack.\n\n{functions}\nmain \"$@\"\n"
            ),
        ];
        Ok(Self {
            text: parts.join("\n"),
            commands: with_disks(|number| format!("DISK{number}"))?.build,
            stack,
            warnings,
        })
    }
}

fn function(name: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body = lines.into_iter().map(|line| format!("    {line}\n")).join("");
    format!("{name}() {{\n{}}}\n", if body.is_empty() { "    true\n" } else { &body })
}
