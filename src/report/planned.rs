//! What is known of a plan before anything is measured: its disks, and its outlooks.

use itertools::Itertools;

use super::statements::outlook;
use crate::{
    analysis::Names,
    model::{Axis, Configuration, Disk, Requirement},
    outlook::{Grounds, Outlook},
    page::{Cell, Table, terminal},
};

/// The rest are in the JSON.
const MOST_ROWS: usize = 40;
/// Those that differ in one of these share no row, or its name would not say what it stands for.
const TELLING: [Axis; 5] = [Axis::Level, Axis::RaidBy, Axis::Lvm, Axis::Tier, Axis::TierMode];

fn disks(disks: &[Disk]) -> Table {
    let mut table = Table::new(["disk", ">size", "kind", "model"]);
    for disk in disks {
        let kind = if disk.rotates {
            "hard disk"
        } else if disk.is_ssd() {
            "SSD"
        } else {
            ""
        };
        let size = if disk.size.0 > 0 { disk.size.as_capacity() } else { String::new() };
        table.push([disk.path.clone(), size, kind.into(), disk.model.clone().unwrap_or_default()]);
    }
    table
}

/// Configurations that show the same figures share a row, named by what they have in common.
pub fn text(
    (configurations, names): (&[Configuration], &Names),
    outlooks: &[Outlook],
    grounds: Grounds,
    rules: &[Requirement],
) -> String {
    if outlooks.iter().all(|one| one.survives.is_none()) {
        return String::new();
    }
    let shown = |outlook: &Outlook| outlook::cells(outlook).map(|cell| cell.text);
    let mut rows = indexmap::IndexMap::<_, (&Outlook, Vec<&Configuration>)>::new();
    for (configuration, outlook) in configurations.iter().zip(outlooks) {
        let key = (TELLING.map(|axis| configuration.get(&axis)), shown(outlook));
        rows.entry(key).or_insert((outlook, Vec::new())).1.push(configuration);
    }
    let sets_own_limit = rules.iter().any(|rule| Outlook::RISKS.contains(&rule.metric));
    let limits_risk = !sets_own_limit && outlooks.iter().any(|one| !one.is_over_the_usual_limit());
    let mut table = Table::new(["configurations"]);
    outlook::add_columns(&mut table);
    table.add_columns(["ruled out by"]);
    for (outlook, alike) in rows.values().take(MOST_ROWS) {
        let is_broken =
            |rule: &&Requirement| outlook.get(rule.metric).is_some_and(|value| !rule.admits(value));
        let usual = (limits_risk && outlook.is_over_the_usual_limit())
            .then(|| format!("data_loss <= {}%", 100.0 * Outlook::USUAL_LIMIT));
        let broken =
            rules.iter().filter(is_broken).map(ToString::to_string).chain(usual).join(", ");
        table.push(
            std::iter::once(Cell::from(names.shared_by(alike)))
                .chain(outlook::cells(outlook))
                .chain([broken.into()]),
        );
    }
    let more = (rows.len() > MOST_ROWS).then(|| {
        format!(
            "These are the first {MOST_ROWS} of {} outlooks; the JSON has them all.",
            rows.len()
        )
    });
    let basis = outlook::grounds(grounds.assumed, &outlooks.iter().collect_vec(), grounds.machine);
    let mut tables = [disks(grounds.machine.map_or(&[], |machine| &machine.disks)), table];
    tables.iter_mut().for_each(Table::tidy);
    let paragraphs = more
        .into_iter()
        .chain([basis])
        .filter(|text| !text.is_empty())
        .map(|text| terminal::paragraph("", &text));
    tables.iter().map(terminal::table).chain(paragraphs).map(|part| format!("\n{part}\n")).join("")
}
