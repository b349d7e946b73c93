//! Writes what a result folder shows of its decision: the page, the plots and build.sh.

use std::path::Path;

use anyhow::Result;

use crate::{
    analysis::Analysis,
    host::files,
    model::printable,
    page::Format,
    report::Report,
    store::{Ledger, PAGE, PLOTS, Results, SCRIPT},
};

/// Writes the page alone, and returns the label and the name of the leader.
pub fn page(results: &Results, folder: &Path) -> Result<Option<(String, String)>> {
    let analysis = Analysis::as_decided(results)?;
    let page = Report::new(&analysis).render(Format::Html, None)?;
    Ledger::of_folder(folder).write(&folder.join(PAGE), page.as_bytes())?;
    Ok(analysis.leader())
}

/// Before the decision can change, so that a crash never leaves the script of an earlier one.
pub fn withdraw_script(folder: &Path) -> Result<()> {
    Ledger::of_folder(folder).remove(&folder.join(SCRIPT))
}

pub fn all(report: &Report, folder: &Path) -> Result<()> {
    let (mut ledger, path) = (Ledger::of_folder(folder), folder.join(SCRIPT));
    // The script comes first, since the page says whether it is there.
    let scripted = match &report.script {
        Ok(script) => {
            ledger.write(&path, script.text.as_bytes()).map(|()| files::make_executable(&path))
        }
        Err(_) => ledger.remove(&path),
    };
    ledger.write(&folder.join(PAGE), report.render(Format::Html, None)?.as_bytes())?;
    // Earlier plots may be of axes that are gone.
    ledger.clear(&folder.join(PLOTS));
    report.save_plots(&folder.join(PLOTS), &mut ledger).and(scripted)
}

/// The lines that end a command: where the page and the script are.
pub fn paths(report: &Report, folder: &Path) -> String {
    let script = match &report.script {
        Ok(_) => folder.join(SCRIPT).display().to_string(),
        Err(reason) => format!("none: {reason}"),
    };
    format!("Report: {}\nScript: {}\n", folder.join(PAGE).display(), printable(&script))
}
