//! One row for each configuration: bars, or latency percentiles.

use anyhow::Result;
use itertools::Itertools;
use plotters::{prelude::DrawingBackend, style::text_anchor::HPos};

use super::canvas::{Canvas, Colour, INK, RULE, round_ticks, shortened, text_width};
use crate::analysis::Estimate;

const ROW: f64 = 21.0;
const PERCENTILES: [&str; 4] = ["p50", "p99", "p99.9", "max"];

pub struct Bar {
    pub label: String,
    pub value: Estimate,
    pub colour: Colour,
    pub hollow: bool,
    /// Written after its end.
    pub note: String,
}

pub struct Spread {
    pub label: String,
    pub colour: Colour,
    /// In microseconds.
    pub marks: [Option<f64>; 4],
}

pub fn height(rows: usize) -> u32 {
    (rows as f64 * ROW) as u32 + 50
}

/// Where the rows lie, beside their labels.
struct Frame {
    left: f64,
    right: f64,
    top: f64,
}

impl Frame {
    fn draw<'a>(
        canvas: &Canvas<impl DrawingBackend<ErrorType: 'static>>,
        labels: impl ExactSizeIterator<Item = &'a String> + Clone,
        margin: f64,
        ticks: impl IntoIterator<Item = (f64, String)>,
        unit: &str,
    ) -> Result<Self> {
        let room = labels
            .clone()
            .map(|label| text_width(label))
            .fold(0.0, f64::max)
            .min(canvas.width * 0.46)
            + 1.0;
        let bottom = canvas.rows.end - 46.0;
        let frame = Self {
            left: room + 18.0,
            right: canvas.width - margin,
            top: bottom - labels.len() as f64 * ROW,
        };
        let mut free_from = 0.0;
        for (share, label) in ticks {
            let (x, half) = (frame.x(share), text_width(&label) / 2.0);
            canvas.line([(x, frame.top), (x, bottom)], RULE, 1.0)?;
            if x - half > free_from {
                canvas.text(&label, (x, bottom + 12.0), HPos::Center, INK)?;
                free_from = x + half + 6.0;
            }
        }
        canvas.text(unit, (frame.x(0.5), bottom + 32.0), HPos::Center, INK)?;
        for (row, label) in labels.enumerate() {
            canvas.text(
                &shortened(label, room),
                (frame.left - 8.0, frame.y(row)),
                HPos::Right,
                INK,
            )?;
        }
        Ok(frame)
    }

    fn x(&self, share: f64) -> f64 {
        self.left + (self.right - self.left) * share.clamp(0.0, 1.0)
    }

    fn y(&self, row: usize) -> f64 {
        self.top + (row as f64 + 0.5) * ROW
    }
}

pub fn draw(
    canvas: &Canvas<impl DrawingBackend<ErrorType: 'static>>,
    unit: &str,
    bars: &[Bar],
) -> Result<()> {
    // One very wide interval must not shrink the rest.
    let end =
        |bar: &Bar| bar.value.high.unwrap_or(bar.value.estimate).min(1.5 * bar.value.estimate);
    let most = bars.iter().map(end).fold(1e-9, f64::max);
    let margin = 16.0 + bars.iter().map(|bar| text_width(&bar.note)).fold(0.0, f64::max);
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
    }
    Ok(())
}

pub fn draw_latencies(
    canvas: &Canvas<impl DrawingBackend<ErrorType: 'static>>,
    rows: &[Spread],
) -> Result<()> {
    let powers = rows.iter().flat_map(|row| row.marks.iter().flatten()).map(|time| time.log10());
    let (least, most) = powers.minmax().into_option().unwrap_or_default();
    let (first, last) = (least.floor() as i32, most.floor() as i32 + 1);
    let share = |power: f64| (power - f64::from(first)) / f64::from(last - first);
    let tick = |power: i32| {
        let (unit, from) =
            [("s", 6), ("ms", 3)].into_iter().find(|(_, from)| power >= *from).unwrap_or(("µs", 0));
        (share(power.into()), format!("{} {unit}", 10_f32.powi(power - from)))
    };
    let frame = Frame::draw(
        canvas,
        rows.iter().map(|row| &row.label),
        28.0,
        (first..=last).map(tick),
        "latency (log scale)",
    )?;
    let measured =
        (0..PERCENTILES.len()).filter(|shape| rows.iter().any(|row| row.marks[*shape].is_some()));
    for (place, shape) in measured.enumerate() {
        let at = (16.0 + 70.0 * place as f64, canvas.rows.start + 6.0);
        canvas.marker(at, shape, INK, false)?;
        canvas.text(PERCENTILES[shape], (at.0 + 10.0, at.1), HPos::Left, INK)?;
    }
    for (row, Spread { colour, marks, .. }) in rows.iter().enumerate() {
        let spots = marks.map(|time| time.map(|time| (frame.x(share(time.log10())), frame.y(row))));
        canvas.line(spots.into_iter().flatten(), colour.rgb(), 1.0)?;
        for (shape, spot) in spots.into_iter().enumerate() {
            spot.map_or(Ok(()), |spot| canvas.marker(spot, shape, colour.rgb(), false))?;
        }
    }
    Ok(())
}
