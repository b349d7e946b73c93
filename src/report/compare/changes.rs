//! The figures of two result folders, as a plot of what got slower and as tables of all.

use indexmap::IndexMap;
use itertools::{Itertools, izip};

use crate::{
    analysis::{Change, Direction, Estimate, Pattern},
    model::{Metric, counted},
    page::{
        Bar, Cell, Colour, Depth, Page, Plot, Row, Scale, Shape, Tab, Table, bracketed, change,
        interval, measure, reading,
    },
    report::{Units, factor, flags},
};

const MOST_BARS: usize = 15;

/// The clearly slower from the worst, then the clearly faster, and then the rest.
fn worst_first<'a>(changes: &'a [Change<'a>]) -> impl Iterator<Item = &'a Change<'a>> {
    let is_unclear = |change: &Change| change.verdict == Direction::NoClearChange;
    changes.iter().sorted_by(move |one, other| {
        is_unclear(one).cmp(&is_unclear(other)).then(other.slowdown().total_cmp(&one.slowdown()))
    })
}

struct Scales<'a> {
    units: &'a Units<'a>,
    times: Scale,
}

impl<'a> Scales<'a> {
    fn new(changes: &[Change], units: &'a Units) -> Self {
        let latencies = changes.iter().filter(|one| one.figure != Metric::Rate);
        Self { units, times: Scale::of_times(latencies.map(|one| one.before)) }
    }

    fn before_and_after(&self, one: &Change) -> (Scale, [Option<Estimate>; 2]) {
        let scale =
            if one.figure == Metric::Rate { self.units.scale(one.workload) } else { self.times };
        let sides = izip!([one.before, one.after], one.request_bytes, one.half_widths).map(
            |(value, request, half)| {
                Some(Estimate::from_log(value.ln(), half).scaled(factor(scale, one.unit, request)?))
            },
        );
        (scale, sides.collect_array().unwrap_or_default())
    }

    fn tip(&self, one: &Change) -> String {
        let (scale, sides) = self.before_and_after(one);
        let range = bracketed(one.ratio, change);
        let sides = izip!(["Before", "After"], sides)
            .filter_map(|(name, side)| Some(format!("\n{name}: {}", reading(side?, scale.name))));
        format!(
            "{}{range}{}{}",
            change(one.ratio.estimate),
            sides.format(""),
            flags::hint(&one.flags)
        )
    }

    fn row(&self, one: &Change) -> Row {
        let (scale, sides) = self.before_and_after(one);
        let cells = [
            one.name.as_str().into(),
            measure(one.workload, one.figure).into(),
            Cell { hint: Some(self.tip(one)), ..Cell::number(Some(one.ratio.estimate), change) },
            verdict(one).into(),
            flags::shown(&one.flags).join(" ").into(),
            Cell::number(one.ratio.low, |_| interval(one.ratio, change).unwrap_or_default()),
        ];
        let sides = sides.map(|side| Cell::estimate(side, scale.name));
        Row::new(cells.into_iter().chain(sides)).about(one.configuration)
    }
}

/// In percent: the rate that was lost, or the latency that was gained.
fn worsening(one: &Change) -> Estimate {
    let Estimate { estimate, low, high } = one.ratio;
    let (sign, low, high) =
        if one.figure == Metric::Rate { (-1.0, high, low) } else { (1.0, low, high) };
    let percent = |ratio: f64| (100.0 * sign * (ratio - 1.0)).max(0.0);
    Estimate { estimate: percent(estimate), low: low.map(percent), high: high.map(percent) }
}

pub fn add_slower(page: &mut Page, changes: &[Change], patterns: &[Pattern], units: &Units) {
    page.heading("What got slower");
    let scales = Scales::new(changes, units);
    let mut slower =
        worst_first(changes).filter(|one| one.verdict == Direction::Slower).collect_vec();
    let caption = if slower.is_empty() {
        page.text("Nothing is clearly slower.");
        let untested =
            worst_first(changes).filter(|one| one.p_value.is_none() && one.slowdown() > 1.0);
        slower.extend(untested);
        "These measured slower, but without repeats, or with a flag, that may be chance."
    } else {
        "The loss that the summary names first is at the top, and the rest follow from the \
         worst. Whiskers are 95% intervals."
    };
    slower.sort_by(|one, other| worsening(other).estimate.total_cmp(&worsening(one).estimate));
    let named = patterns.iter().find(|pattern| pattern.direction == Direction::Slower);
    slower.sort_by_key(|one| named.is_none_or(|pattern| !pattern.covers(one)));
    let rest = (slower.len() > MOST_BARS).then(|| {
        format!(" These are {MOST_BARS} of {}; the tables below have them all.", slower.len())
    });
    let bar = |one: &&Change| {
        let name = measure(one.workload, one.figure);
        Bar {
            label: format!("{name}: {}", one.name),
            value: worsening(one),
            colour: Colour::nth(5),
            hollow: one.verdict != Direction::Slower,
            note: change(one.ratio.estimate),
            tip: format!("{}\n{name}: {}", one.name, scales.tip(one)),
        }
    };
    let bars = slower.iter().take(MOST_BARS).map(bar).collect_vec();
    let plot = (!bars.is_empty()).then(|| {
        let shape = Shape::Bars { unit: "% less rate, or % more latency".into(), bars };
        Plot::new("How much worse".into(), Vec::new(), shape).wide()
    });
    page.tabs([Tab::new("Slower", &format!("{caption}{}", rest.unwrap_or_default()), plot)]);
}

fn verdict(one: &Change) -> String {
    match one.verdict {
        Direction::Faster => "faster".into(),
        Direction::Slower => "slower".into(),
        Direction::NoClearChange if one.p_value.is_some() => "no clear change".into(),
        Direction::NoClearChange if one.spoiled_by.is_empty() => "cannot tell: no repeats".into(),
        Direction::NoClearChange => "cannot tell: flagged".into(),
    }
}

/// Tables for each unit. What did not clearly change is folded away, or in a terminal only counted.
pub fn add_all(page: &mut Page, changes: &[Change], units: &Units) {
    let scales = Scales::new(changes, units);
    let unit = |one: &Change| (one.figure == Metric::Rate, scales.before_and_after(one).0.name);
    let is_same = |one: &&Change| one.verdict == Direction::NoClearChange && one.p_value.is_some();
    let is_full = page.depth == Depth::Full;
    let mut tables = IndexMap::<_, Vec<_>>::new();
    for one in worst_first(changes).filter(|one| is_full || !is_same(one)) {
        tables.entry(unit(one)).or_default().push(one);
    }
    for ((is_rate, unit), changes) in tables {
        page.heading(format!("{} in {unit}", if is_rate { "Rates" } else { "Latencies" }));
        let (same, others): (Vec<_>, Vec<_>) = changes.into_iter().partition(is_same);
        let fold = format!("{} with no clear change", counted(same.len(), "figure"));
        page.table(table(unit), others.into_iter().map(|one| scales.row(one)));
        let mut folded = Table { fold: Some(fold), ..table(unit) };
        folded.note(
            "Among many figures a few stand out by chance. So an interval may just miss 0%, and \
             the change still not be called clear.",
        );
        page.table(folded, same.into_iter().map(|one| scales.row(one)));
    }
    if !is_full && changes.iter().any(|one| is_same(&one)) {
        page.text(
            "The figures with no clear change are left out; the HTML page and the JSON have them.",
        );
    }
}

fn table(unit: &'static str) -> Table {
    let mut table =
        Table::new(["configuration", "figure", ">change", "verdict", "flags", ">95% interval"]);
    ["before", "after"].into_iter().for_each(|side| table.add_measure(side, unit));
    Table { filter: Some("changes"), optional_from: Some(5), ..table }
}
