//! Which settings matter, beside noise, drift and the differences between hosts.

use itertools::Itertools;

use crate::{
    analysis::{Basis, Verdict},
    model::{Axis, Size},
    page::{Cell, Depth, Page, Row, Table, change, interval, percent, some_of},
    report::{Charts, Finding},
};

/// A drift that is known no better than within this factor is not known.
const VAGUE_DRIFT: f64 = 1.25;

pub fn add(page: &mut Page, finding: &Finding, charts: &Charts) {
    let verdict = finding.verdict;
    let variation = &verdict.variation;
    if variation.importance.is_empty() && verdict.hosts.is_empty() {
        return;
    }
    page.heading("What matters");
    let row = |name: String, share, note: &str| {
        Row::new([name.into(), Cell::number(Some(share), percent), note.into()])
    };
    let axes = variation.importance.iter().map(|one| {
        row(
            one.axis.to_string(),
            one.share,
            if one.clear == Some(false) { "this may be only noise" } else { "" },
        )
    });
    let pairs = variation.interactions.iter().map(|one| {
        row(one.axes.iter().join(" with "), one.share, "the effect of one depends on the other")
    });
    let noise = variation.noise_share.map(|share| row("noise".into(), share, ""));
    let shares = variation.importance.iter().map(|one| one.share);
    let shares = shares.chain(variation.interactions.iter().map(|one| one.share));
    let rest =
        Some(1.0 - shares.chain(variation.noise_share).sum::<f64>()).filter(|rest| *rest >= 0.02);
    let rest =
        rest.map(|share| row("the rest".into(), share, "particular combinations, or chance"));
    page.table(
        Table::new(["cause", ">share of the differences in score", "note"]),
        axes.chain(pairs).chain(noise).chain(rest).collect_vec().into_iter(),
    );

    let differ =
        |noise| format!("Repeats of one configuration differ by about {}.", percent(noise));
    let mut sentences = Vec::from_iter(verdict.noise.map(differ));
    sentences.extend(drift(verdict));
    if matches!(verdict.basis, Basis::Search | Basis::UnfinishedSearch) {
        sentences.push(
            "A search measures mostly good configurations, so these shares are rough.".into(),
        );
    }
    sentences.extend(read_ahead(verdict));
    page.text(sentences.join(" "));

    if !verdict.hosts.is_empty() {
        page.text(
            "The hosts differ as follows. This has been taken out of every figure, so that no \
             host decides the winner.",
        );
        let row = |(host, ratio): (&&str, &f64)| {
            Row::new([(*host).into(), Cell::number(Some(*ratio), change)])
        };
        page.table(Table::new(["host", ">against their average"]), verdict.hosts.iter().map(row));
    }
    if page.depth == Depth::Full {
        page.tabs(charts.heat_map(finding));
    }
}

fn drift(verdict: &Verdict) -> Option<String> {
    let drift = verdict.drift?;
    let range = interval(drift, change)?;
    let (way, amount) =
        (if drift.estimate < 1.0 { "fell" } else { "rose" }, percent((drift.estimate - 1.0).abs()));
    Some(match drift.is_clear()? {
        true => format!(
            "Scores drifted: whatever the configuration, they {way} by about {amount} from the first \
             trial to the last. Look for heat, a filling SSD or other load."
        ),
        false if drift.high? / drift.low? > VAGUE_DRIFT => {
            "There are too few trials to tell whether the machine got slower during the run.".into()
        }
        false => format!("The machine kept its pace through the run (95% interval {range})."),
    })
}

fn read_ahead(verdict: &Verdict) -> Option<String> {
    let left_alone = verdict
        .ranking
        .iter()
        .filter(|entry| entry.configuration.get(&Axis::ReadAhead) == "default");
    let pairs = left_alone.filter_map(|entry| {
        let chunk: Size = entry.configuration.typed(&Axis::Chunk)?;
        Some((chunk, entry.trial.effective.get("read_ahead_kb")?))
    });
    let pairs = pairs.sorted().unique_by(|(chunk, _)| *chunk).collect_vec();
    let shown = pairs.iter().map(|(chunk, kib)| format!("{kib}K at {chunk}"));
    (!pairs.iter().map(|pair| pair.1).all_equal()).then(|| {
        format!(
            "The default read-ahead moved together with the chunk size ({}), so part of the \
             chunk's effect on buffered reads may be its doing; set `read_ahead` to tell them \
             apart.",
            some_of(shown, 6)
        )
    })
}
