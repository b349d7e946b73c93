//! Scores over two axes, darker for higher.

use anyhow::Result;
use itertools::Itertools;
use plotters::{
    prelude::{DrawingBackend, RGBColor, WHITE},
    style::text_anchor::HPos,
};

use super::canvas::{Canvas, INK, shortened, text_width};

const ROW: f64 = 32.0;
/// In percentage points. A narrower range gets paler colours, so that noise does not look like much.
const LEAST_RANGE: f64 = 20.0;

pub struct Grid {
    /// The axis's name and its values.
    pub across: (String, Vec<String>),
    pub down: Vec<String>,
    /// Row by row, in percent.
    pub cells: Vec<Vec<Option<f64>>>,
}

impl Grid {
    pub(super) fn height(&self) -> u32 {
        (self.down.len() as f64 * ROW) as u32 + 48
    }

    pub(super) fn draw(
        &self,
        canvas: &Canvas<impl DrawingBackend<ErrorType: 'static>>,
    ) -> Result<()> {
        let room =
            self.down.iter().map(|label| text_width(label)).fold(0.0, f64::max).min(170.0) + 1.0;
        let (left, bottom) = (room + 18.0, canvas.rows.end - 46.0);
        let width = (canvas.width - 12.0 - left) / self.across.1.len() as f64;
        let (least, most) = self
            .cells
            .iter()
            .flatten()
            .flatten()
            .copied()
            .minmax()
            .into_option()
            .unwrap_or_default();
        for (column, label) in self.across.1.iter().enumerate() {
            canvas.text(
                &shortened(label, width),
                (left + (column as f64 + 0.5) * width, bottom + 12.0),
                HPos::Center,
                INK,
            )?;
        }
        canvas.text(
            &self.across.0,
            (f64::midpoint(left, canvas.width), bottom + 32.0),
            HPos::Center,
            INK,
        )?;
        for (row, (label, cells)) in self.down.iter().zip(&self.cells).enumerate() {
            let top = bottom - (self.down.len() - row) as f64 * ROW;
            canvas.text(
                &shortened(label, room),
                (left - 8.0, top + ROW / 2.0),
                HPos::Right,
                INK,
            )?;
            for (column, score) in
                cells.iter().enumerate().filter_map(|(column, score)| Some((column, (*score)?)))
            {
                let (x, depth) = (
                    left + column as f64 * width,
                    1.0 - (most - score) / (most - least).max(LEAST_RANGE),
                );
                let blend = |pale: f64, dark: f64| (pale + (dark - pale) * depth) as u8;
                let colour = RGBColor(blend(244.0, 63.0), blend(241.0, 40.0), blend(250.0, 125.0));
                canvas.rectangle(
                    [(x + 1.0, top + 1.0), (x + width - 1.0, top + ROW - 1.0)],
                    colour,
                    false,
                )?;
                let ink = if depth > 0.55 { WHITE } else { INK };
                canvas.text(
                    &format!("{score:.0}"),
                    (x + width / 2.0, top + ROW / 2.0),
                    HPos::Center,
                    ink,
                )?;
            }
        }
        Ok(())
    }
}
