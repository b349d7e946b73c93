//! The plots of the scores.

use itertools::Itertools;

use super::{Charts, MOST_BARS, shown, values};
use crate::{
    analysis::{Basis, Entry, Estimate},
    model::Axis,
    page::{Bar, Grid, Plot, Shape, Tab, percent, reading},
    report::{Finding, OF_THE_HIGHEST, flags, standing},
};

const MOST_CELLS_ACROSS: usize = 16;

impl Charts<'_> {
    pub fn ranking(&self, finding: &Finding) -> Tab {
        let verdict = finding.verdict;
        let bar = |entry: &Entry| {
            let score = entry.score?;
            let note = [percent(score.estimate), standing(entry, verdict).join(", ")].join("  ");
            Some(Bar {
                label: entry.name.clone(),
                value: score.scaled(100.0),
                colour: self.colour(entry),
                hollow: verdict.basis == Basis::Flagged,
                note,
                tip: format!(
                    "{}\n{}{}",
                    entry.name,
                    reading(score.scaled(100.0), OF_THE_HIGHEST),
                    flags::hint(flags::of_score(entry, self.report.goal).map(|(_, flag)| flag))
                ),
            })
        };
        let bars = Self::leaders(finding, MOST_BARS).filter_map(bar).collect_vec();
        let whiskers = if verdict.noise.is_some() { "Whiskers are 95% intervals. " } else { "" };
        let (shown, all) = (bars.len(), verdict.ranking.len());
        let rest =
            (shown < all).then(|| format!("These are {shown} of {all}; All figures has the rest."));
        let caption = format!("{whiskers}{}", rest.unwrap_or_default());
        let plot = self.bars(finding, "Score".into(), OF_THE_HIGHEST, bars).map(Plot::wide);
        Tab::new("Score", &caption, plot)
    }

    pub fn heat_map(&self, finding: &Finding) -> Option<Tab> {
        let entries = || finding.verdict.ranking.iter().filter(|entry| entry.score.is_some());
        let axes = finding
            .verdict
            .variation
            .importance
            .iter()
            .map(|one| (&one.axis, values(entries(), &one.axis)));
        let fitting =
            axes.filter(|(_, values)| (2..=MOST_CELLS_ACROSS).contains(&values.len())).take(2);
        let (across, down) =
            fitting.sorted_by_key(|(axis, _)| **axis != Axis::Chunk).collect_tuple()?;
        let scores = entries().map(|entry| {
            ((entry.configuration.get(down.0), entry.configuration.get(across.0)), entry.score)
        });
        let scores = scores.into_group_map();
        let cell = |key: (&str, &str)| {
            let all = scores.get(&key)?.iter().flatten().copied().collect_vec();
            let score = Estimate::mean(&all).scaled(100.0);
            let place = format!("{}={} {}={}", down.0, shown(key.0), across.0, shown(key.1));
            let mean =
                if all.len() > 1 { format!(", the mean of {}", all.len()) } else { String::new() };
            Some((score.estimate, format!("{place}{mean}\n{}", reading(score, OF_THE_HIGHEST))))
        };
        let grid = Grid {
            across: (across.0.to_string(), across.1.iter().map(|value| shown(value)).collect()),
            down: down.1.iter().map(|value| shown(value)).collect(),
            cells: down
                .1
                .iter()
                .map(|row| across.1.iter().map(|column| cell((*row, *column))).collect())
                .collect(),
        };
        let averaged = if finding.verdict.axes.len() > 2 {
            ", averaged over what was measured of the other axes"
        } else {
            ""
        };
        let caption = format!(
            "The two axes that matter most. Each cell is a percentage of the highest \
             score{averaged}."
        );
        let plot =
            self.plot(finding, format!("Score by {} and {}", across.0, down.0), Shape::Heat(grid));
        Some(Tab::new("Heat map", &caption, [plot]))
    }
}
