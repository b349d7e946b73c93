//! build.sh: the steps that were measured, less those that only served the test, between the checks
//! before them and the entries that bring the stack back at each boot.

mod cautions;
mod commands;

use commands::Commands;
use itertools::Itertools;
use serde::Serialize;

use super::Buildable;
use crate::{
    model::{printable, shell_word},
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
    /// Those of the warnings that are about the stack itself.
    #[serde(skip)]
    pub risks: Vec<String>,
}

impl Script {
    pub fn of(buildable: &Buildable) -> Result<Self, String> {
        let Buildable { stack, decision, .. } = buildable;
        let members = stack.raid.members;
        let fast = stack.tiering.as_ref().map_or(0, |tiering| tiering.count());
        let with_disks = |member: &dyn Fn(u64) -> String, of_fast: &dyn Fn(u64) -> String| {
            let words = (1..=members).map(member).chain((1..=fast).map(of_fast));
            Commands::of(stack, &decision.site, &words.collect_vec())
        };
        let argument = |number| format!("\"${{{number}}}\"");
        let lasting = |number| format!("\"$(lasting_name {})\"", argument(members + number));
        let Commands { build, nodes } = with_disks(&argument, &lasting)?;
        let risks = [nodes.warnings, stack.risks(), cautions::of_settings(buildable)].concat();
        let risks = risks.iter().map(|risk| printable(risk)).collect_vec();
        let doubts = cautions::of_decision(buildable).into_iter().map(|doubt| printable(&doubt));
        let warnings = doubts.chain(risks.clone()).collect_vec();
        let words = printable(&decision.stack);
        let mount = if stack.filesystem.kind.is_raw() {
            String::new()
        } else {
            decision.site.mount.to_string()
        };

        let needs = stack.needs();
        let programs = needs
            .programs
            .iter()
            .map(|(program, package)| format!("need_program {program} {package}"));
        let drivers = needs.drivers.iter().map(|driver| format!("need_driver {driver}"));
        let mut checks = programs.chain(drivers).chain(nodes.checks).unique().collect_vec();
        checks.extend((!mount.is_empty()).then(|| format!("check_mount_point {mount}")));

        let place =
            if mount.is_empty() { String::new() } else { format!(", and is mounted on {mount}") };
        let summary = format!("{words}. It is named {}{place}.", decision.site.name);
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
        let functions = FUNCTIONS.iter().chain(&nodes.functions).unique();
        let functions = functions.filter_map(|file| Some(file.split_once('\n')?.1)).join("\n");
        let usage = if fast > 0 { " --fast DISK..." } else { "" };
        let parts = [
            format!(
                "{SCRIPT_START}:\n{comment}#\n\
                 #   sudo sh build.sh [--dry-run] [--yes] DISK...{usage}\n#\n\
                 # It checks everything before it writes, and undoes its own work after a failure.\n\
                 # For another name or place, use raidsweep choose with --name and --mount.\n\
                 set -eu\n"
            ),
            format!(
                "NAME={}\nMOUNT={}\nPLACE={}\nCOUNT={members}\nFAST_COUNT={fast}\nSTACK={}\n",
                decision.site.name,
                shell_word(&mount),
                shell_word(&buildable.place()),
                shell_word(&words)
            ),
            function("check_stack", checks),
            function("build", build.iter().map(|command| format!("run {command}"))),
            function("take_down", nodes.undo),
            function("look_after", nodes.upkeep.into_iter().unique()),
            // No line of the notes can be the end mark, since each is indented or starts with our words.
            format!("describe() {{\n    cat <<'END'\nThis builds {notes}\nEND\n}}\n"),
            format!(
                "# What follows is the same for every such stack.\n\n{functions}\nmain \"$@\"\n"
            ),
        ];
        Ok(Self {
            text: parts.join("\n"),
            commands: with_disks(&|number| format!("DISK{number}"), &|number| {
                format!("FAST{number}")
            })?
            .build,
            stack: words,
            warnings,
            risks,
        })
    }
}

fn function(name: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body = lines.into_iter().map(|line| format!("    {line}\n")).join("");
    format!("{name}() {{\n{}}}\n", if body.is_empty() { "    true\n" } else { &body })
}
