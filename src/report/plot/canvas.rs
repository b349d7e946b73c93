//! What all plots share: colours, text, markers, the title and the legend.

use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;
use plotters::{
    coord::{Shift, ranged1d::Ranged, types::RangedCoordf64},
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use crate::model::spelling::printable;

pub const FONT: &str = "sans-serif";
/// About the width of a letter, for making room.
pub const LETTER: f64 = 6.9;
const SHORTEST_NAME: usize = 3;
pub const INK: RGBColor = RGBColor(0x22, 0x27, 0x2e);
pub const RULE: RGBColor = RGBColor(0xdf, 0xe3, 0xe8);

/// Okabe and Ito's, which stay apart for colour-blind readers.
const PALETTE: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(80, 80, 80),
    RGBColor(200, 190, 40),
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Colour(pub usize);

impl Colour {
    pub const COUNT: usize = PALETTE.len();

    pub(super) fn rgb(self) -> RGBColor {
        PALETTE[self.0 % Self::COUNT]
    }
}

pub struct Key {
    pub name: String,
    pub colour: Colour,
}

/// In pixels of the SVG, from the top left.
pub type Spot = (f64, f64);

pub struct Canvas<B: DrawingBackend> {
    area: DrawingArea<B, Shift>,
    zoom: f64,
    pub width: f64,
    /// What is left under the title and the legend.
    pub rows: Range<f64>,
}

/// Labels differ in their values, so the name in `name=value` is cut first, and then the middle.
pub fn shortened(text: &str, room: f64) -> String {
    let (text, most) = (printable(text), (room / LETTER).max(3.0) as usize);
    let with_names_of = |length: usize| {
        let cut = |word: &str| match word.split_once('=') {
            Some((name, value)) if name.chars().count() > length => {
                format!("{}…={value}", name.chars().take(length - 1).collect::<String>())
            }
            _ => word.to_owned(),
        };
        text.split(' ').map(cut).join(" ")
    };
    let mut attempts = (SHORTEST_NAME..=most).rev().map(with_names_of);
    attempts.find(|label| label.chars().count() <= most).unwrap_or_else(|| {
        let letters = with_names_of(SHORTEST_NAME).chars().collect_vec();
        let (head, tail) = (&letters[..most / 2], &letters[letters.len() - (most - 1) / 2..]);
        head.iter().chain(&['…']).chain(tail).collect()
    })
}

pub fn text_width(text: &str) -> f64 {
    text.chars().count() as f64 * LETTER
}

/// Round numbers from 0 to `most`, with their labels.
pub fn round_ticks(most: f64) -> Vec<(f64, String)> {
    let ticks = RangedCoordf64::from(0.0..most).key_points(7);
    ticks.into_iter().map(|tick| (tick, (tick as f32).to_string())).collect()
}

fn place_keys(legend: &[Key], width: u32) -> Vec<(Spot, String)> {
    let mut next = (16.0, 42.0);
    let place = |key: &Key| {
        let name = shortened(&key.name, 200.0);
        let room = text_width(&name) + 34.0;
        let spot =
            if next.0 + room > f64::from(width) + 20.0 { (16.0, next.1 + 18.0) } else { next };
        next = (spot.0 + room, spot.1);
        (spot, name)
    };
    legend.iter().map(place).collect()
}

pub fn header_height(legend: &[Key], width: u32) -> u32 {
    place_keys(legend, width).last().map_or(36, |((_, y), _)| *y as u32 + 16)
}

impl<B: DrawingBackend<ErrorType: 'static>> Canvas<B> {
    pub fn new(
        backend: B,
        (width, height): (u32, u32),
        zoom: u32,
        title: &str,
        legend: &[Key],
    ) -> Result<Self> {
        let rows = header_height(legend, width).into()..height.into();
        let canvas = Self {
            area: backend.into_drawing_area(),
            zoom: zoom.into(),
            width: width.into(),
            rows,
        };
        canvas.area.fill(&WHITE)?;
        let bold = (FONT, 17.0 * canvas.zoom).into_font().style(FontStyle::Bold).color(&INK);
        let title = shortened(title, canvas.width * 0.8);
        canvas.area.draw_text(
            &title,
            &bold.pos(Pos::new(HPos::Left, VPos::Center)),
            canvas.pixel((10.0, 18.0)),
        )?;
        for (key, (spot, name)) in legend.iter().zip(place_keys(legend, width)) {
            canvas.marker(spot, key.colour.0, key.colour.rgb(), false)?;
            canvas.text(&name, (spot.0 + 10.0, spot.1), HPos::Left, INK)?;
        }
        Ok(canvas)
    }

    fn pixel(&self, (x, y): Spot) -> (i32, i32) {
        let pixel = |length: f64| (length.clamp(-9999.0, 9999.0) * self.zoom).round() as i32;
        (pixel(x), pixel(y))
    }

    fn stroke(&self, colour: RGBColor, width: f64) -> ShapeStyle {
        colour.stroke_width((width * self.zoom) as u32)
    }

    pub fn text(&self, text: &str, at: Spot, side: HPos, colour: RGBColor) -> Result<()> {
        let style =
            (FONT, 15.0 * self.zoom).into_font().color(&colour).pos(Pos::new(side, VPos::Center));
        Ok(self.area.draw_text(&printable(text), &style, self.pixel(at))?)
    }

    pub fn line(
        &self,
        through: impl IntoIterator<Item = Spot>,
        colour: RGBColor,
        width: f64,
    ) -> Result<()> {
        let pixels: Vec<_> = through.into_iter().map(|spot| self.pixel(spot)).collect();
        Ok(self.area.draw(&PathElement::new(pixels, self.stroke(colour, width)))?)
    }

    pub fn rectangle(&self, corners: [Spot; 2], colour: RGBColor, hollow: bool) -> Result<()> {
        let style = if hollow { self.stroke(colour, 1.0) } else { colour.filled() };
        Ok(self.area.draw(&Rectangle::new(corners.map(|spot| self.pixel(spot)), style))?)
    }

    pub fn dot(&self, at: Spot, radius: f64, colour: RGBColor) -> Result<()> {
        Ok(self.area.draw(&Circle::new(self.pixel(at), radius * self.zoom, colour.filled()))?)
    }

    /// Shapes tell the lines apart in grey print.
    pub fn marker(&self, at: Spot, shape: usize, colour: RGBColor, hollow: bool) -> Result<()> {
        let fills = [(5.0, colour), (3.0, WHITE)];
        for (size, colour) in fills.into_iter().take(1 + usize::from(hollow)) {
            let corners: &[Spot] = match shape % 4 {
                0 => &[],
                1 => &[(-0.8, -0.8), (0.8, -0.8), (0.8, 0.8), (-0.8, 0.8)],
                2 => &[(0.0, -1.2), (1.1, 0.8), (-1.1, 0.8)],
                _ => &[(0.0, -1.2), (1.2, 0.0), (0.0, 1.2), (-1.2, 0.0)],
            };
            let outline: Vec<_> = corners
                .iter()
                .map(|(x, y)| self.pixel((at.0 + x * size, at.1 + y * size)))
                .collect();
            if outline.is_empty() {
                self.dot(at, size - 0.5, colour)?;
            } else {
                self.area.draw(&Polygon::new(outline, colour.filled()))?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.area.present()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_label_loses_its_axes_names_before_their_values() {
        let label = "32K stripe_cache_size=256 read_ahead=1M xfs";
        let within = |letters: f64| shortened(label, (letters + 0.5) * LETTER);
        assert_eq!(within(43.0), label);
        assert_eq!(within(30.0), "32K stripe…=256 read_a…=1M xfs");
        assert_eq!(within(9.0), "32K … xfs");
        assert_eq!(shortened("a=b", 0.0), "a=b");
    }
}
