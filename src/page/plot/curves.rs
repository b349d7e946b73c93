//! One measured quantity against another, or against time, with a line for each colour.

use anyhow::Result;
use itertools::Itertools;
use plotters::style::text_anchor::HPos;

use super::{Backend, Canvas, Colour, INK, RULE, canvas::Spot, round_ticks, text_width, widest};

/// Values that span more than this factor get a logarithmic axis, if they may.
const WIDEST_LINEAR: f64 = 30.0;
/// A line of more points has no marker on each.
const MOST_MARKERS: usize = 16;

pub struct Curves {
    pub across: String,
    pub up: String,
    /// As for a latency, whose tail would flatten the rest.
    pub may_be_logarithmic: bool,
    pub curves: Vec<Curve>,
}

pub struct Curve {
    pub colour: Colour,
    pub stops: Vec<Stop>,
}

pub struct Stop {
    pub at: Spot,
    pub hollow: bool,
    /// Written beside it, where there is room.
    pub note: String,
    pub tip: String,
}

impl Curves {
    fn spots(&self) -> impl Iterator<Item = Spot> {
        self.curves.iter().flat_map(|curve| &curve.stops).map(|stop| stop.at)
    }

    pub(super) fn draw(&self, canvas: &Canvas<impl Backend>) -> Result<()> {
        let heights = self.spots().map(|spot| spot.1).minmax();
        let (least, most) = heights.into_option().unwrap_or_default();
        let is_log = self.may_be_logarithmic && least > 0.0 && most > WIDEST_LINEAR * least;
        let (first, last) = (least.log10().floor(), most.log10().ceil());
        let most = (1.08 * most).max(1e-9);
        let levels = match is_log {
            true => (first as i32..=last as i32)
                .map(|power| (10_f64.powi(power), 10_f32.powi(power).to_string()))
                .collect(),
            false => round_ticks(most),
        };
        let share =
            |up: f64| if is_log { (up.log10() - first) / (last - first) } else { up / most };
        let farthest = 1.05 * self.spots().map(|spot| spot.0).fold(1e-9, f64::max);
        let left = 18.0 + widest(levels.iter().map(|level| &level.1)).max(20.0);
        let (right, top, bottom) =
            (canvas.width - 20.0, canvas.rows.start + 26.0, canvas.rows.end - 46.0);
        let x = |across: f64| left + (right - left) * across / farthest;
        let y = |up: f64| bottom - (bottom - top) * share(up);

        let name = format!("{}{}", self.up, if is_log { " (log scale)" } else { "" });
        canvas.text(&name, (10.0, top - 18.0), HPos::Left, INK)?;
        for (level, label) in &levels {
            canvas.line([(left, y(*level)), (right, y(*level))], RULE, 1.0)?;
            canvas.text(label, (left - 6.0, y(*level)), HPos::Right, INK)?;
        }
        canvas.line([(left, bottom), (right, bottom)], INK, 1.0)?;
        let ticks = round_ticks(farthest);
        let needed = (widest(ticks.iter().map(|tick| &tick.1)) + 8.0) * ticks.len() as f64;
        for (tick, label) in ticks.iter().step_by((needed / (right - left)) as usize + 1) {
            canvas.line([(x(*tick), bottom), (x(*tick), bottom + 4.0)], INK, 1.0)?;
            canvas.text(label, (x(*tick), bottom + 14.0), HPos::Center, INK)?;
        }
        canvas.text(
            &self.across,
            (f64::midpoint(left, right), bottom + 34.0),
            HPos::Center,
            INK,
        )?;

        let mut noted = Vec::<Spot>::new();
        for Curve { colour, stops } in &self.curves {
            let spot = |stop: &Stop| (x(stop.at.0), y(stop.at.1));
            canvas.line(stops.iter().map(spot), colour.rgb(), 2.0)?;
            for (place, stop) in stops.iter().enumerate() {
                let at = spot(stop);
                if stops.len() <= MOST_MARKERS || place % 8 == colour.marker {
                    canvas.marker(at, colour.marker, colour.rgb(), stop.hollow)?;
                }
                canvas.explain_point(at, &stop.tip);
                let room = text_width(&stop.note) + 4.0;
                let is_clear =
                    |one: &Spot| (one.0 - at.0).abs() > room || (one.1 - at.1).abs() > 14.0;
                if !stop.note.is_empty() && noted.iter().all(is_clear) {
                    canvas.text(&stop.note, (at.0 - 6.0, at.1 - 10.0), HPos::Right, INK)?;
                    noted.push(at);
                }
            }
        }
        Ok(())
    }
}
