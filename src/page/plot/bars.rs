//! One row for each configuration: bars, or latency percentiles.

use anyhow::Result;
use itertools::Itertools;
use plotters::style::text_anchor::HPos;

use super::{Backend, Canvas, Colour, INK, RULE, fitted, round_ticks, text_width, widest};
use crate::{analysis::Estimate, model::Unit, page::numbers::Scale};

const ROW: f64 = 22.0;
/// For a label that stands above its bar.
const LABEL: f64 = 16.0;
const PERCENTILES: [&str; 4] = ["p50", "p99", "p99.9", "max"];

pub struct Bar {
    pub label: String,
    pub value: Estimate,
    pub colour: Colour,
    pub hollow: bool,
    /// Written after its end.
    pub note: String,
    pub tip: String,
}

pub struct Spread {
    pub label: String,
    pub colour: Colour,
    /// In microseconds, each with its tip.
    pub marks: [Option<(f64, String)>; 4],
}

/// Long labels go above their bars, where they have the whole width.
fn row_height(widest_label: f64, width: f64) -> f64 {
    if widest_label > 0.42 * width { ROW + LABEL } else { ROW }
}

pub fn height<'a>(labels: impl ExactSizeIterator<Item = &'a String>, width: u32) -> u32 {
    (labels.len() as f64 * row_height(widest(labels), width.into())) as u32 + 50
}

/// Where the rows lie, beside or under their labels.
struct Frame {
    left: f64,
    right: f64,
    top: f64,
    row: f64,
}

impl Frame {
    fn draw<'a>(
        canvas: &Canvas<impl Backend>,
        labels: impl ExactSizeIterator<Item = &'a String> + Clone,
        margin: f64,
        ticks: impl IntoIterator<Item = (f64, String)>,
        unit: &str,
    ) -> Result<Self> {
        let room = widest(labels.clone());
        let (row, bottom) = (row_height(room, canvas.width), canvas.rows.end - 46.0);
        let left = if row > ROW { 20.0 } else { room + 18.0 };
        let frame = Self {
            left,
            right: (canvas.width - margin).max(left + 60.0),
            top: bottom - labels.len() as f64 * row,
            row,
        };
        let mut free_from = 0.0;
        for (share, label) in ticks {
            let (x, half) = (frame.x(share), text_width(&label) / 2.0);
            canvas.line([(x, frame.top), (x, bottom)], RULE, 1.0)?;
            let x = x.max(half + 1.0);
            if x - half > free_from {
                canvas.text(&label, (x, bottom + 12.0), HPos::Center, INK)?;
                free_from = x + half + 6.0;
            }
        }
        let middle = frame.x(0.5).max(text_width(unit) / 2.0 + 4.0);
        canvas.text(unit, (middle, bottom + 32.0), HPos::Center, INK)?;
        for (place, label) in fitted(labels, canvas.width - 22.0).iter().enumerate() {
            match row > ROW {
                true => canvas.text(label, (left, frame.y(place) - LABEL - 1.0), HPos::Left, INK),
                false => canvas.text(label, (left - 8.0, frame.y(place)), HPos::Right, INK),
            }?;
        }
        Ok(frame)
    }

    fn x(&self, share: f64) -> f64 {
        self.left + (self.right - self.left) * share.clamp(0.0, 1.0)
    }

    fn y(&self, place: usize) -> f64 {
        self.top + (place + 1) as f64 * self.row - ROW / 2.0
    }
}

pub fn draw(canvas: &Canvas<impl Backend>, unit: &str, bars: &[Bar]) -> Result<()> {
    // One very wide interval must not shrink the rest.
    let end =
        |bar: &Bar| bar.value.high.unwrap_or(bar.value.estimate).min(1.5 * bar.value.estimate);
    let most = bars.iter().map(end).fold(1e-9, f64::max);
    let margin = 12.0 + widest(bars.iter().map(|bar| &bar.note));
    let ticks = round_ticks(most).into_iter().map(|(tick, label)| (tick / most, label));
    let frame = Frame::draw(canvas, bars.iter().map(|bar| &bar.label), margin, ticks, unit)?;
    for (row, bar) in bars.iter().enumerate() {
        let (x, y) = (|value: f64| frame.x(value / most), frame.y(row));
        canvas.rectangle(
            [(frame.left, y - 7.0), (x(bar.value.estimate), y + 7.0)],
            bar.colour.rgb(),
            bar.hollow,
        )?;
        if let Some(low) = bar.value.low {
            canvas.line([(x(low), y), (x(end(bar)), y)], INK, 1.0)?;
        }
        canvas.text(&bar.note, (x(end(bar)) + 6.0, y), HPos::Left, INK)?;
        let under = y + ROW / 2.0;
        canvas.explain([(2.0, under - frame.row), (canvas.width - 2.0, under)], &bar.tip);
    }
    Ok(())
}

/// Round microseconds from below the least to above the most. Over a short range they are closer.
fn latency_ticks(least: f64, most: f64) -> Vec<f64> {
    let steps: &[f64] = if most < 30.0 * least { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let powers = least.log10().floor() as i32..=most.log10().floor() as i32 + 1;
    let all = powers.cartesian_product(steps).map(|(power, step)| step * 10_f64.powi(power));
    let all = all.collect_vec();
    let first = all.iter().rposition(|tick| *tick <= least).unwrap_or(0);
    all.into_iter().skip(first).take_while_inclusive(|tick| *tick <= most).collect()
}

pub fn draw_latencies(canvas: &Canvas<impl Backend>, rows: &[Spread]) -> Result<()> {
    let times = rows.iter().flat_map(|row| row.marks.iter().flatten()).map(|mark| mark.0);
    let (least, most) = times.minmax().into_option().unwrap_or((1.0, 1.0));
    let ticks = latency_ticks(least, most);
    let (first, last) = ticks.iter().minmax().into_option().unwrap_or((&least, &most));
    let share = |time: f64| (time / first).ln() / (last / first).ln();
    let tick = |time: &f64| {
        let scale = Scale::of(Unit::Microseconds, *time);
        (share(*time), format!("{} {}", (time * scale.factor) as f32, scale.name))
    };
    let labels = rows.iter().map(|row| &row.label);
    let frame = Frame::draw(canvas, labels, 28.0, ticks.iter().map(tick), "latency (log scale)")?;
    let measured =
        (0..PERCENTILES.len()).filter(|shape| rows.iter().any(|row| row.marks[*shape].is_some()));
    for (place, shape) in measured.enumerate() {
        let at = (16.0 + 70.0 * place as f64, canvas.rows.start + 6.0);
        canvas.marker(at, shape, INK, false)?;
        canvas.text(PERCENTILES[shape], (at.0 + 10.0, at.1), HPos::Left, INK)?;
    }
    for (row, Spread { colour, marks, .. }) in rows.iter().enumerate() {
        let spot = |(time, _): &(f64, String)| (frame.x(share(*time)), frame.y(row));
        canvas.line(marks.iter().flatten().map(spot), colour.rgb(), 1.0)?;
        for (shape, mark) in marks.iter().enumerate() {
            let Some(mark) = mark else { continue };
            canvas.marker(spot(mark), shape, colour.rgb(), false)?;
            canvas.explain_point(spot(mark), &mark.1);
        }
    }
    Ok(())
}
