//! An outlook in words and in cells, and what it rests on.

use crate::{
    model::{Assumptions, Machine, Metric, Size, Unit, counted},
    outlook::Outlook,
    page::{Cell, Fact, Table, amount, odds},
};

const COLUMNS: [(Metric, &str, &str); 8] = [
    (Metric::Usable, "usable", ""),
    (Metric::Survives, "survives", "failed disks"),
    (Metric::RebuildTime, "rebuild", "of one disk"),
    (Metric::ArrayLoss, "array lost", "in a year"),
    (Metric::DataLoss, "any data lost", "in a year"),
    (Metric::Price, "price", ""),
    (Metric::PricePerTb, "price", "for each TB"),
    (Metric::SsdLife, "SSD life", ""),
];

pub fn add_columns(table: &mut Table) {
    for (_, name, unit) in COLUMNS {
        if unit.is_empty() {
            table.add_columns([format!(">{name}")])
        } else {
            table.add_measure(name, unit)
        }
    }
}

/// A rebuild time that was not measured has `~` before it.
pub fn cells(outlook: &Outlook) -> [Cell; 8] {
    COLUMNS.map(|(metric, ..)| {
        Cell::number(outlook.get(metric).filter(|value| value.is_finite()), |value| match metric {
            Metric::Usable => Size(value as u64).as_capacity(),
            Metric::Survives => value.to_string(),
            Metric::RebuildTime if !outlook.rebuild_is_measured => {
                format!("~{}", amount(Unit::Hours, value))
            }
            Metric::ArrayLoss | Metric::DataLoss => odds(value),
            _ => amount(metric.unit(), value),
        })
    })
}

/// What is known of one stack, with its `speed` among that.
pub fn facts(outlook: &Outlook, speed: Option<Fact>) -> Vec<Fact> {
    let fact = |name, value, note: &str| Fact { name, value, note: note.into() };
    let source = match outlook.rebuild_is_measured {
        true => "for one disk, scaled from a measured slice",
        false => "for one disk, estimated and not measured",
    };
    let each = outlook.price_per_tb.map(|each| format!("or {each:.0} for each TB"));
    let facts = [
        outlook.usable_bytes.map(|size| fact("space", size.as_capacity(), "usable")),
        speed,
        outlook.rebuild_hours.map(|hours| fact("rebuild", amount(Unit::Hours, hours), source)),
        risk(outlook),
        outlook.price.map(|price| fact("price", format!("{price:.0}"), &each.unwrap_or_default())),
        outlook.ssd_life_years.map(|years| fact("SSD life", amount(Unit::Years, years), "")),
    ];
    facts.into_iter().flatten().collect()
}

fn risk(outlook: &Outlook) -> Option<Fact> {
    let survives = outlook.survives.map(|count| match count {
        0 => "survives no failed disk".into(),
        count => format!("survives {}", counted(count as usize, "failed disk")),
    })?;
    let Some((array, data)) = outlook.array_loss.zip(outlook.data_loss) else {
        return Some(Fact { name: "risk", value: survives, note: String::new() });
    };
    let lost = match odds(array) == odds(data) {
        true => "everything".into(),
        false => format!("any data, and {} of losing everything", odds(array)),
    };
    let note = format!("chance a year of losing {lost}; it {survives}");
    Some(Fact { name: "risk", value: odds(data), note })
}

/// The assumptions behind these outlooks, and what the model leaves out. It is empty without chances.
pub fn grounds(assumed: &Assumptions, outlooks: &[&Outlook], machine: Option<&Machine>) -> String {
    if outlooks.iter().all(|one| one.data_loss.is_none()) {
        return String::new();
    }
    let percent = |share: f64| (share * 1e8).round() / 1e6;
    let mut sentences = vec![format!(
        "The chances assume that {}% of the disks fail in a year, that a rebuild starts {} after a \
         failure, {:e} unreadable sectors for each bit read, and that ZFS or btrfs is {}% full; \
         `assume` sets these.",
        percent(assumed.disks.failures),
        amount(Unit::Hours, assumed.replacement.as_secs_f64() / 3600.0),
        assumed.disks.unreadable,
        percent(assumed.fullness),
    )];
    if outlooks.iter().any(|one| one.fast_devices > 0) {
        sentences.push(format!("Of the SSDs, {}% fail in a year.", percent(assumed.fast.failures)));
    }
    if outlooks.iter().any(|one| one.rebuild_hours.is_some() && !one.rebuild_is_measured) {
        let source =
            if assumed.rebuild_rate.is_some() { "`rebuild_rate`" } else { "the kind of disk" };
        sentences.push(format!(
            "A rebuild time with ~ is a guess from {source}; the workload `rebuild` measures it."
        ));
    }
    if machine.is_some_and(|machine| machine.disks.iter().any(|disk| disk.is_virtual)) {
        sentences.push(
            "These disks are virtual, so the hours and chances are not those of real ones.".into(),
        );
    }
    sentences.push(
        "Disks are taken to fail independently, and controllers, bugs, people and fire are left out, \
         so use the chances to compare, and keep a backup."
            .into(),
    );
    sentences.join(" ")
}
