//! One stack has to serve under every condition. This finds the one whose worst loss is least, says
//! how sure that is by drawing from each condition's posterior, and picks what to measure next.

use std::collections::{HashMap, HashSet};

use itertools::{Itertools, izip};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{
    Basis, Candidate, CloseCall, Question, Selection,
    close_call::takes_over_a_night,
    rivals::{LESSER_THREAT, MOST_RIVALS, RISK},
    selection::MOST_SAFER,
};
use crate::{
    model::{Axis, Configuration},
    outlook::Outlook,
};

const DRAWS: usize = 1000;

/// A candidate under one condition: the place of the selection, and its own place there.
type Cell = (usize, usize);

pub struct Minimax<'a> {
    /// One for each combination of conditions under which something has a score.
    pub(super) selections: Vec<&'a Selection<'a>>,
    pub(super) rows: Vec<Row>,
    /// The place of the row to build.
    pub(super) choice: Option<usize>,
    /// Another has a smaller worst loss, by too little to give up safety for.
    pub(super) is_for_safety: bool,
    /// Set once speed has been given up as what decides.
    pub(super) close_call: Option<CloseCall>,
    /// In each selection, the places of those against whose best a loss is counted.
    yardsticks: Vec<Vec<usize>>,
    margin: f64,
}

/// A configuration without its conditions.
pub(super) struct Row {
    pub choices: Configuration,
    /// Its place in each selection, where it is planned there.
    pub places: Vec<Option<usize>>,
}

/// What the draws say of the choice.
#[derive(Default)]
pub(super) struct Confidence {
    pub is_settled: bool,
    /// By how much its worst loss exceeds the least of any at most, with 95% confidence.
    pub could_lose: Option<f64>,
    /// How much the uncertainty of each cell adds to the draws in which the choice is wrong.
    blame: HashMap<Cell, f64>,
    /// The row that loses least, in each of those draws.
    winners: Vec<usize>,
}

/// A row's worst loss on the log scale, with the two cells that it is the difference of.
pub(super) struct Loss {
    pub size: f64,
    pub own: Cell,
    best: Cell,
}

impl<'a> Minimax<'a> {
    /// `None` unless scores under several conditions can be set side by side.
    pub fn of(selections: &'a [Selection<'a>], question: &Question) -> Option<Self> {
        let is_scored =
            |selection: &&Selection| !matches!(selection.set.basis, Basis::Flagged | Basis::Runs);
        let selections = selections.iter().filter(is_scored).collect_vec();
        if selections.len() < 2 {
            return None;
        }
        // Under a pick, the loss also counts what the rules would have chosen.
        let is_yardstick =
            |one: &Candidate| one.could_score() && (one.is_eligible || !one.objections.any());
        let yardsticks = |selection: &&Selection| {
            selection.set.candidates.iter().positions(is_yardstick).collect()
        };
        let mut minimax = Self {
            rows: rows(&selections),
            yardsticks: selections.iter().map(yardsticks).collect(),
            selections,
            choice: None,
            is_for_safety: false,
            close_call: None,
            margin: question.margin(),
        };
        minimax.choice = least_loss(&minimax.expected_losses());
        if question.defaults.weighs_risk {
            minimax.spare_ssds();
            minimax.prefer_safety();
        }
        Some(minimax)
    }

    /// The rows whose worst loss is expected within the tolerance of the least, and that `beat` the
    /// choice otherwise. The least loss comes first.
    fn as_good(&self, beat: fn(&Outlook, &Outlook) -> bool) -> Vec<(usize, &'a Outlook)> {
        let losses = self.expected_losses();
        let cell = |row: usize| {
            Some((
                losses[row].as_ref()?.size,
                &self.candidate(self.cells(&self.rows[row])?[0]).outlook,
            ))
        };
        let ends = least_loss(&losses).and_then(cell).zip(self.choice.and_then(cell));
        let Some(((least, _), (_, own))) = ends else { return Vec::new() };
        (0..self.rows.len())
            .filter_map(|row| Some((row, cell(row)?)))
            .filter(|(_, (loss, outlook))| beat(outlook, own) && *loss <= least + self.margin)
            .sorted_by_key(|(_, (loss, _))| (loss * 1e7) as i64)
            .map(|(row, (_, outlook))| (row, outlook))
            .collect()
    }

    /// As for one condition, it is for the SSDs to show their worth.
    fn spare_ssds(&mut self) {
        let plainer = self.as_good(Outlook::spares_ssds_of).into_iter();
        let plainest = plainer.min_by_key(|(_, outlook)| outlook.fast_devices);
        self.choice = plainest.map(|(row, _)| row).or(self.choice);
    }

    /// Takes the safest row whose worst loss is surely within the tolerance of the least.
    fn prefer_safety(&mut self) {
        let (choice, safer) = (self.choice, self.as_good(Outlook::is_safer_than).into_iter());
        let safest_first = safer.sorted_by_key(|(_, it)| (it.risk_class(), it.fast_devices));
        for (row, _) in safest_first.take(MOST_SAFER) {
            self.choice = Some(row);
            if self.confidence().is_settled {
                self.is_for_safety = true;
                return;
            }
        }
        self.choice = choice;
    }

    /// As [`Selection::call_if_close`]. Each condition's verdict is settled before this choice, so
    /// that takes at least as long as they do together.
    pub(super) fn call_if_close(&mut self, question: &Question, seconds_each: Option<f64>) {
        let projections = self.selections.iter().flat_map(|selection| selection.projection());
        let trials = projections.map(|(_, trials)| trials).sum();
        if !takes_over_a_night(trials, seconds_each)
            || !self.selections.iter().all(|selection| selection.knows_noise())
        {
            return;
        }
        let (losses, confidence) = (self.expected_losses(), self.confidence());
        let Some(choice) = self.choice.filter(|_| !confidence.is_settled) else { return };
        let size = |row: usize| Some(losses[row].as_ref()?.size);
        let wins = confidence.winners.iter().counts();
        let is_close = |row: &usize| {
            size(*row) <= size(choice).map(|least| least + self.margin)
                || wins.get(row).is_some_and(|wins| *wins as f64 >= RISK * DRAWS as f64)
        };
        let close = (0..self.rows.len()).filter(|row| size(*row).is_some()).filter(is_close);
        let close =
            close.sorted_by_key(|row| (*row != choice, size(*row).map(|loss| (loss * 1e7) as i64)));
        let leaders =
            close.filter_map(|row| Some((row, &self.candidate(losses[row].as_ref()?.own).outlook)));
        if let Some((row, call)) =
            CloseCall::among(leaders.collect(), question.defaults.weighs_risk)
        {
            (self.choice, self.close_call) = (Some(row), Some(call));
        }
    }

    pub(super) fn candidate(&self, (selection, place): Cell) -> &'a Candidate<'a> {
        &self.selections[selection].set.candidates[place]
    }

    /// `None` unless the row can win under every condition.
    fn cells(&self, row: &Row) -> Option<Vec<Cell>> {
        let cells =
            row.places.iter().enumerate().map(|(selection, place)| Some((selection, (*place)?)));
        cells.map(|cell| cell.filter(|cell| self.candidate(*cell).can_win())).collect()
    }

    /// Of each row that can win, and has a `score` under every condition.
    fn losses(&self, score: impl Fn(Cell) -> Option<f64>) -> Vec<Option<Loss>> {
        let best = |(selection, places): (usize, &Vec<usize>)| {
            let scored = places
                .iter()
                .filter_map(|place| Some(((selection, *place), score((selection, *place))?)));
            scored.max_by(|one, other| one.1.total_cmp(&other.1))
        };
        let bests = self.yardsticks.iter().enumerate().map(best).collect_vec();
        let worst = |row: &Row| {
            let loss = |(own, best): (Cell, &Option<(Cell, f64)>)| {
                let (best, top) = (*best)?;
                Some(Loss { size: top - score(own)?, own, best })
            };
            let each: Option<Vec<_>> = izip!(self.cells(row)?, &bests).map(loss).collect();
            each?.into_iter().max_by(|one, other| one.size.total_cmp(&other.size))
        };
        self.rows.iter().map(worst).collect()
    }

    pub(super) fn expected_losses(&self) -> Vec<Option<Loss>> {
        self.losses(|(selection, place)| self.selections[selection].expected[place])
    }

    fn posterior_means(&self, (selection, place): Cell) -> Option<f64> {
        Some(self.selections[selection].posterior_means()?[place])
    }

    pub(super) fn confidence(&self) -> Confidence {
        let mut confidence = Confidence::default();
        let is_listed = self.selections.iter().all(|selection| selection.set.unlisted == 0);
        let Some(choice) = self.choice.filter(|_| is_listed) else { return confidence };
        if self.rows.iter().filter_map(|row| self.cells(row)).count() == 1 {
            return Confidence { is_settled: true, could_lose: Some(0.0), ..confidence };
        }
        // Seeded, so that the same trials always give the same answer.
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut regrets = Vec::new();
        for _ in 0..DRAWS {
            let drawn: Option<Vec<_>> =
                self.selections.iter().map(|selection| selection.draw(&mut random)).collect();
            let Some(drawn) = drawn else { return confidence };
            let losses = self.losses(|(selection, place)| Some(drawn[selection][place]));
            let Some(winner) = least_loss(&losses) else { return confidence };
            let (Some(own), Some(rival)) = (&losses[choice], &losses[winner]) else {
                return confidence;
            };
            regrets.push(own.size - rival.size);
            if own.size - rival.size > self.margin {
                confidence.winners.push(winner);
                for (cell, sign) in
                    [(own.best, 1.0), (own.own, -1.0), (rival.best, -1.0), (rival.own, 1.0)]
                {
                    let surprise =
                        drawn[cell.0][cell.1] - self.posterior_means(cell).unwrap_or_default();
                    *confidence.blame.entry(cell).or_default() += sign * surprise;
                }
            }
        }
        regrets.sort_by(f64::total_cmp);
        let regret = regrets[((1.0 - RISK) * DRAWS as f64) as usize];
        confidence.is_settled = regret <= self.margin && self.unconfirmed(choice).is_empty();
        confidence.could_lose = Some(1.0 - (-regret).exp());
        confidence
    }

    /// The cells of a row that have fewer than two scores, since one alone may be an outlier.
    fn unconfirmed(&self, row: usize) -> Vec<Cell> {
        let cells = self.cells(&self.rows[row]).unwrap_or_default().into_iter();
        cells.filter(|(selection, place)| self.selections[*selection].repeats(*place) < 2).collect()
    }

    /// `None` once the choice is settled, or no candidate that `is_open` could change it.
    pub fn next(&self, is_open: &dyn Fn(&Candidate) -> bool) -> Option<&'a Configuration> {
        let open = |cells: Vec<Cell>| {
            let candidates = cells.into_iter().map(|cell| self.candidate(cell));
            candidates
                .filter(|one| is_open(one))
                .min_by_key(|one| one.latest())
                .map(|one| one.configuration)
        };
        // After a search, the likeliest row may not have been measured under every condition.
        let likeliest = least_loss(&self.losses(|cell| self.posterior_means(cell)));
        let confidence = self.confidence();
        if confidence.is_settled {
            return None;
        }
        let mut hopefuls = self.choice.into_iter().chain(likeliest);
        hopefuls.find_map(|row| open(self.unconfirmed(row))).or_else(|| {
            let by_blame = |one: &(Cell, f64), other: &(Cell, f64)| {
                other.1.total_cmp(&one.1).then(one.0.cmp(&other.0))
            };
            let blamed = confidence.blame.into_iter().sorted_by(by_blame).collect_vec();
            let most = blamed.first()?.1;
            let weighty = blamed.into_iter().filter(|(cell, blame)| {
                *blame >= LESSER_THREAT * most && is_open(self.candidate(*cell))
            });
            open(weighty.take(MOST_RIVALS + 1).map(|(cell, _)| cell).collect())
        })
    }
}

/// The place of the row that has it.
pub(super) fn least_loss(losses: &[Option<Loss>]) -> Option<usize> {
    let sizes =
        losses.iter().enumerate().filter_map(|(row, loss)| Some((row, loss.as_ref()?.size)));
    sizes.min_by(|one, other| one.1.total_cmp(&other.1)).map(|one| one.0)
}

fn rows(selections: &[&Selection]) -> Vec<Row> {
    let places = |selection: &&Selection| -> HashMap<Configuration, usize> {
        selection.set.candidates.iter().map(|one| one.configuration.choices()).zip(0..).collect()
    };
    let columns = selections.iter().map(places).collect_vec();
    let all = columns.iter().flat_map(HashMap::keys).unique().sorted().collect_vec();
    // It is the one choice that applies under some conditions only.
    let is_tuned = |choices: &Configuration| !choices.get(&Axis::SyncSpeedMin).is_empty();
    let untuned = |choices: &Configuration| choices.only(|axis| *axis != Axis::SyncSpeedMin);
    let completed: HashSet<_> =
        all.iter().filter(|one| is_tuned(one)).map(|one| untuned(one)).collect();
    let row = |choices: &Configuration| {
        let place = |column: &HashMap<_, _>| {
            column.get(choices).or_else(|| column.get(&untuned(choices))).copied()
        };
        Row { places: columns.iter().map(place).collect(), choices: choices.clone() }
    };
    all.into_iter().filter(|one| !completed.contains(one)).map(row).collect()
}
