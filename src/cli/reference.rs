//! The tables of docs/reference.md, from the declarations that the program itself goes by.

use itertools::Itertools;
use strum::{EnumMessage, IntoEnumIterator};

use crate::{
    export,
    model::{Axis, BuiltIn, Domain, Flag, Metric},
};

/// As Markdown, with a blank line between them.
pub fn tables() -> String {
    [axes(), workloads(), flags(), outlook(), columns(), figures()].join("\n")
}

fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows = [head, ["---"; N]].map(|row| row.map(String::from)).into_iter().chain(rows);
    let cell = |text: &String| text.split_whitespace().join(" ").trim_end_matches('.').to_owned();
    rows.map(|row| format!("| {} |\n", row.iter().map(cell).join(" | "))).join("")
}

fn code(word: impl ToString) -> String {
    Some(word.to_string()).filter(|it| !it.is_empty()).map_or(String::new(), |it| format!("`{it}`"))
}

fn axes() -> String {
    let row = |axis: &Axis| {
        let values = match axis.domain() {
            Domain::Words(words) => format!("{}. ", words.iter().map(code).join(" ")),
            Domain::Count(least, most) => format!("{least} to {most}. "),
            Domain::Parsed(_) | Domain::Setting(_) => String::new(),
        };
        let mark = if axis.is_condition() { " †" } else { "" };
        // These depend on the disks, as their help says.
        let default = if matches!(axis, Axis::Bitmap | Axis::Zone) { "" } else { axis.default() };
        [code(axis) + mark, values + axis.help(), code(default)]
    };
    table(["axis", "values and meaning", "default"], Axis::BUILT_IN.iter().map(row))
}

fn workloads() -> String {
    let row = |test: BuiltIn| Some([code(test), test.get_documentation()?.into()]);
    table(["workload", "what it does"], BuiltIn::iter().filter_map(row))
}

fn flags() -> String {
    let row = |flag: Flag| {
        let mark = if flag.costs_the_score() { " ‡" } else { "" };
        [code(flag) + mark, flag.get_documentation().unwrap_or_default().into()]
    };
    table(["flag", "when it is set"], Flag::iter().map(row))
}

fn outlook() -> String {
    let metrics = Metric::directed().filter(|metric| metric.is_of_configuration());
    table(["metric", "meaning"], metrics.map(|metric| [code(metric), metric.help().into()]))
}

fn columns() -> String {
    let lines = textwrap::fill(&export::column_names().join(" "), 120);
    format!("```text\n{lines}\n```\n")
}

fn figures() -> String {
    let explained = Metric::STORED.iter().filter(|(metric, _)| !metric.help().is_empty());
    table(["column", "meaning"], explained.map(|(metric, name)| [code(name), metric.help().into()]))
}
