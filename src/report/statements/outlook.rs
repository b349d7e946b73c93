//! An outlook in words and in cells, and what it rests on.

use itertools::Itertools;

use crate::{
    model::{Assumptions, Machine, Metric, Size, Unit, counted},
    outlook::Outlook,
    page::{Cell, Table, amount, odds},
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

/// What is known of one stack, in up to three sentences.
pub fn in_words(outlook: &Outlook) -> Vec<String> {
    let space = outlook.usable_bytes.map(|size| format!("has {} usable", size.as_capacity()));
    let survives = outlook.survives.map(|count| match count {
        0 => "survives no failed disk".into(),
        count => format!("survives {}", counted(count as usize, "failed disk")),
    });
    let price = outlook.price.map(|price| {
        let each = outlook.price_per_tb.map(|each| format!(", or {each:.0} for each TB"));
        format!("costs {price:.0}{}", each.unwrap_or_default())
    });
    let mut facts = [space, survives, price].into_iter().flatten().collect_vec();
    let mut sentences = Vec::from_iter(facts.pop().map(|last| match facts.is_empty() {
        true => format!("It {last}."),
        false => format!("It {} and {last}.", facts.join(", ")),
    }));
    let rebuild = outlook.rebuild_hours.map(|hours| {
        let source = if outlook.rebuild_is_measured {
            "scaled from a measured slice"
        } else {
            "not measured"
        };
        format!("Rebuilding a disk takes about {} ({source}).", amount(Unit::Hours, hours))
    });
    let risk = outlook.array_loss.zip(outlook.data_loss).map(|(array, data)| {
        let (array, data) = (amount(Unit::Chance, array), amount(Unit::Chance, data));
        match array == data {
            true => format!("The chance of losing everything is {array}."),
            false => {
                format!("The chance of losing the array is {array}, and of losing any data {data}.")
            }
        }
    });
    sentences
        .extend(Some(rebuild.into_iter().chain(risk).join(" ")).filter(|text| !text.is_empty()));
    sentences.extend(
        outlook
            .ssd_life_years
            .map(|years| format!("Its SSDs wear out in {}.", amount(Unit::Years, years))),
    );
    sentences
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
