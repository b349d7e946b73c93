//! A rate against one axis, with a line for each colour.

use anyhow::Result;
use itertools::Itertools;
use plotters::style::text_anchor::HPos;

use super::{Backend, Canvas, Colour, INK, RULE, fitted, round_ticks, widest};
use crate::analysis::Estimate;

const MOST_LABELS: usize = 10;

pub struct Lines {
    pub axis: String,
    pub ticks: Vec<String>,
    /// With these, the ticks lie on a logarithmic axis and the points are joined.
    pub magnitudes: Option<Vec<f64>>,
    pub unit: String,
    pub lines: Vec<Line>,
}

pub struct Line {
    pub colour: Colour,
    pub points: Vec<Point>,
}

pub struct Point {
    pub tick: usize,
    pub value: Estimate,
    /// The slowest and the fastest repeat.
    pub extremes: Option<[f64; 2]>,
    pub hollow: bool,
    pub tip: String,
}

pub fn draw(canvas: &Canvas<impl Backend>, plot: &Lines) -> Result<()> {
    let Lines { axis, ticks, magnitudes, unit, lines } = plot;
    let tops = lines.iter().flat_map(|line| &line.points).map(|point| {
        let Estimate { estimate, high, .. } = point.value;
        // One very wide interval must not flatten the rest.
        high.unwrap_or(estimate)
            .min(1.5 * estimate)
            .max(point.extremes.map_or(0.0, |[_, fastest]| fastest))
    });
    let most = 1.05 * tops.fold(f64::MIN_POSITIVE, f64::max);
    let levels = round_ticks(most);
    let left = 18.0 + widest(levels.iter().map(|level| &level.1)).max(20.0);
    let (right, top, bottom) =
        (canvas.width - 14.0, canvas.rows.start + 22.0, canvas.rows.end - 46.0);
    let y = |value: f64| bottom - (bottom - top) * (value / most).min(1.0);
    canvas.text(unit, (10.0, top - 14.0), HPos::Left, INK)?;
    for (level, label) in &levels {
        canvas.line(
            [(left, y(*level)), (right, y(*level))],
            if *level == 0.0 { INK } else { RULE },
            1.0,
        )?;
        canvas.text(label, (left - 6.0, y(*level)), HPos::Right, INK)?;
    }

    let places = match magnitudes {
        Some(magnitudes) => magnitudes.iter().map(|magnitude| magnitude.ln()).collect_vec(),
        None => (0..ticks.len()).map(|tick| tick as f64).collect(),
    };
    let (first, span) = (places[0], places[places.len() - 1] - places[0]);
    let room = (right - left) / ticks.len() as f64;
    let share = |tick: usize| if span > 0.0 { (places[tick] - first) / span } else { 0.0 };
    let x = |tick: usize| left + room / 2.0 + (right - left - room) * share(tick);
    let every = ticks.len().div_ceil(MOST_LABELS);
    let labels = fitted(ticks.iter().step_by(every), room * every as f64);
    for (place, label) in labels.iter().enumerate() {
        canvas.text(label, (x(place * every), bottom + 14.0), HPos::Center, INK)?;
    }
    let name = if magnitudes.is_some() { format!("{axis} (log scale)") } else { axis.into() };
    canvas.text(&name, (f64::midpoint(left, right), bottom + 34.0), HPos::Center, INK)?;

    let shares_ticks = lines
        .iter()
        .flat_map(|line| &line.points)
        .map(|point| point.tick)
        .duplicates()
        .next()
        .is_some();
    let apart = if shares_ticks {
        (room * 0.6 / lines.len() as f64).min(if magnitudes.is_some() { 8.0 } else { 14.0 })
    } else {
        0.0
    };
    for (index, Line { colour, points }) in lines.iter().enumerate() {
        let (rgb, shift) = (colour.rgb(), apart * (index as f64 - (lines.len() - 1) as f64 / 2.0));
        let spot = |point: &Point, value: f64| (x(point.tick) + shift, y(value));
        if magnitudes.is_some() && points.len() > 1 {
            canvas.line(points.iter().map(|point| spot(point, point.value.estimate)), rgb, 2.0)?;
        }
        for point in points {
            if let Some((low, high)) = point.value.low.zip(point.value.high) {
                canvas.line([spot(point, low), spot(point, high)], rgb, 1.0)?;
            }
            point
                .extremes
                .iter()
                .flatten()
                .try_for_each(|rate| canvas.dot(spot(point, *rate), 2.0, rgb))?;
            canvas.marker(spot(point, point.value.estimate), colour.marker, rgb, point.hollow)?;
            canvas.explain_point(spot(point, point.value.estimate), &point.tip);
        }
    }
    Ok(())
}
