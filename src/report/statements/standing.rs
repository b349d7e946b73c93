//! Where a configuration stands in a ranking, for tables and plots alike.

use crate::analysis::{Entry, Verdict};

pub const OF_THE_HIGHEST: &str = "% of the highest score";

/// Its part in the verdict.
pub fn standing(entry: &Entry, verdict: &Verdict) -> Vec<&'static str> {
    let choices = Some(entry.configuration.choices());
    let leads = verdict.recommended == choices;
    let has_peers = || verdict.ranking.iter().filter(|one| one.tied).nth(1).is_some();
    let words = [
        (entry.is_decided, "recommended"),
        (leads && !entry.is_decided, "best here"),
        (entry.tied && !leads && verdict.noise.is_some() && has_peers(), "tied"),
        (verdict.baseline == choices, "baseline"),
        (entry.finalist, "finalist"),
        (entry.is_ruled_out(), "ruled out"),
        (entry.score.is_none(), "no score"),
    ];
    words.into_iter().filter(|(applies, _)| *applies).map(|(_, word)| word).collect()
}
