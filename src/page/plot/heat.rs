//! Scores over two axes, darker for higher.

use anyhow::Result;
use itertools::Itertools;
use plotters::{
    prelude::{BLACK, RGBColor},
    style::text_anchor::HPos,
};

use super::{Backend, Canvas, INK, fitted, widest};

const ROW: f64 = 32.0;
/// In percentage points. A narrower range gets paler colours, so that noise does not look like much.
const LEAST_RANGE: f64 = 20.0;
/// The cells keep their colours in the dark scheme, so their text is neither `INK` nor white.
const PALE: RGBColor = RGBColor(250, 250, 250);

pub struct Grid {
    /// The axis's name and its values.
    pub across: (String, Vec<String>),
    pub down: Vec<String>,
    /// Row by row, in percent, each with its tip.
    pub cells: Vec<Vec<Option<(f64, String)>>>,
}

impl Grid {
    pub(super) fn height(&self) -> u32 {
        (self.down.len() as f64 * ROW) as u32 + 64
    }

    pub(super) fn draw(&self, canvas: &Canvas<impl Backend>) -> Result<()> {
        let room = widest(&self.down).min(0.3 * canvas.width) + 1.0;
        let (left, bottom) = (room + 14.0, canvas.rows.end - 62.0);
        let width = (canvas.width - 6.0 - left) / self.across.1.len() as f64;
        let scores = self.cells.iter().flatten().flatten().map(|cell| cell.0);
        let (least, most) = scores.minmax().into_option().unwrap_or_default();
        // Labels that are wider than their columns take turns on two lines.
        let lines = if widest(&self.across.1) > width { 2 } else { 1 };
        for (column, label) in fitted(&self.across.1, width * lines as f64).iter().enumerate() {
            let (x, y) = ((column as f64 + 0.5) * width, 12.0 + 16.0 * (column % lines) as f64);
            canvas.text(label, (left + x, bottom + y), HPos::Center, INK)?;
        }
        let middle = (f64::midpoint(left, canvas.width), bottom + 16.0 * (lines + 1) as f64);
        canvas.text(&self.across.0, middle, HPos::Center, INK)?;
        for (row, (label, cells)) in fitted(&self.down, room).iter().zip(&self.cells).enumerate() {
            let top = bottom - (self.down.len() - row) as f64 * ROW;
            canvas.text(label, (left - 6.0, top + ROW / 2.0), HPos::Right, INK)?;
            for (column, cell) in cells.iter().enumerate() {
                let Some((score, tip)) = cell else { continue };
                let x = left + column as f64 * width;
                let depth = 1.0 - (most - score) / (most - least).max(LEAST_RANGE);
                let blend = |pale: f64, dark: f64| (pale + (dark - pale) * depth) as u8;
                let colour = RGBColor(blend(244.0, 63.0), blend(241.0, 40.0), blend(250.0, 125.0));
                let corners = [(x + 1.0, top + 1.0), (x + width - 1.0, top + ROW - 1.0)];
                canvas.rectangle(corners, colour, false)?;
                canvas.explain(corners, tip);
                let (centre, ink) =
                    ((x + width / 2.0, top + ROW / 2.0), if depth > 0.6 { PALE } else { BLACK });
                canvas.text(&format!("{score:.0}"), centre, HPos::Center, ink)?;
            }
        }
        Ok(())
    }
}
