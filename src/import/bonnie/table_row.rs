//! One row of a table: a size or a count of files, and then its figures.

use itertools::Itertools;

use super::{Heading, Phase, Section, Word, row};
use crate::model::Size;

/// With `-f`, the per-character phases are blank.
pub const FAST_PHASES: [usize; 4] = [1, 2, 4, 5];

pub enum Subject<'a> {
    /// With the end of the name, if that ran into it.
    Data {
        size: Size,
        name: &'a str,
        classic: bool,
    },
    Files(u64),
}

pub struct TableRow<'a> {
    pub subject: Subject<'a>,
    pub phases: [Phase; 6],
    /// The words that it took, the size among them.
    pub length: usize,
    /// It has the k, m and g of bonnie++ 1.98.
    pub suffixed: bool,
}

/// The row whose size is the first word. Without a heading, only a size with a unit is sure enough.
pub fn read<'a>(words: &[Word<'a>], heading: &Heading) -> Option<TableRow<'a>> {
    let (first, rest) = words.split_first()?;
    let figures =
        &rest[..rest.iter().take(22).take_while(|word| row::is_figure(word.text)).count()];
    if figures.len() < 8 {
        return None;
    }
    let with_unit = row::size(first.text);
    let subject = match (with_unit, heading.section) {
        (Some((name, size)), _) => Subject::Data { size, name, classic: false },
        (None, Section::Io) => Subject::Data {
            size: heading.bare_size(first.text)?,
            name: "",
            classic: heading.classic,
        },
        (None, Section::Files) => Subject::Files(row::files(first.text)?),
        (None, Section::None) => return None,
    };
    let classic = matches!(subject, Subject::Data { classic: true, .. });
    let attempt = |count: usize| {
        let (cells, after) = figures.split_at_checked(count)?;
        // What follows on its line is a note or a whole further row, and never more of its figures.
        let trailing = after.iter().take_while(|word| word.gap.is_some()).count();
        let wrapped = cells.iter().any(|word| word.gap.is_none());
        let may_have_notes = count == 12 && !wrapped && (classic || with_unit.is_some());
        let is_whole = trailing == 0 || trailing > 8 || trailing == 1 && may_have_notes;
        let pairs = cells.iter().map(|word| word.text).tuples();
        let phases: Vec<_> = pairs
            .map(|(rate, cpu)| row::phase(rate, cpu))
            .collect::<Option<_>>()
            .filter(|_| is_whole)?;
        let plausible =
            has_the_right_digits(cells, classic, heading) && (count == 12 || is_fast_run(cells));
        plausible.then_some(phases)
    };
    let mut phases = [Phase::default(); 6];
    let count = if let Some(all) = attempt(12) {
        phases.copy_from_slice(&all);
        12
    } else {
        let some = attempt(8).filter(|_| {
            with_unit.is_some() && figures.len() != 9 && !(10..=12).contains(&figures.len())
        })?;
        FAST_PHASES.into_iter().zip(some).for_each(|(index, phase)| phases[index] = phase);
        8
    };
    if classic && heading.rates_in_mib {
        phases[..5].iter_mut().for_each(|phase| phase.rate = phase.rate.map(|mib| mib * 1024.0));
    }
    if heading.is_html && heading.rates_in_mib && with_unit.is_some() {
        for phase in phases.get_disjoint_mut([1, 2, 4]).ok()? {
            (phase.rate, phase.rounding) = (phase.rate.map(|mib| mib * 1024.0), 1024.0);
        }
    }
    let suffixed = figures[..count].iter().any(|word| row::has_suffix(word.text));
    Some(TableRow { subject, phases, length: count + 1, suffixed })
}

/// Tells a row from other numbers, and from itself read one word too early.
fn has_the_right_digits(cells: &[Word], classic: bool, heading: &Heading) -> bool {
    let shares = || cells.iter().skip(1).step_by(2).filter_map(|word| row::number(word.text));
    let decimals =
        |word: &Word| word.text.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    // Only the seeks have several processes.
    let single_process = shares().take(cells.len() / 2 - 1).all(|share| share < 400.0);
    let whole_rates = cells.iter().step_by(2).take(5).all(|word| decimals(word) == 0);
    single_process
        && (!classic
            || cells.iter().all(|word| decimals(word) <= 1)
                && (heading.rates_in_mib || whole_rates))
}

/// Eight figures may also be a whole row that was cut short.
fn is_fast_run(cells: &[Word]) -> bool {
    let seeks = cells[6].text;
    let blank_column = cells[0].gap.is_none_or(|gap| gap >= 8);
    let collapsed = cells.iter().all(|word| word.gap.is_none_or(|gap| gap == 1));
    // Seeks below 1000 have a decimal, and the per-character rate in their place never has.
    let could_be_seeks = row::number(seeks).is_none_or(|rate| rate >= 1000.0);
    !row::has_suffix(seeks) && (seeks.contains('.') || blank_column || collapsed && could_be_seeks)
}
