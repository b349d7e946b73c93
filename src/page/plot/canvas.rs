//! What all plots share: colours, text, markers, the title and the legend.

use std::{cell::RefCell, ops::Range};

use anyhow::Result;
use plotters::{
    coord::{Shift, ranged1d::Ranged, types::RangedCoordf64},
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use super::{TEXT_SIZE, fitted, font, text_width, wrapped};
use crate::model::printable;

const LINE: f64 = 18.0;
/// The page's dark scheme knows these two, and white, by their values.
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
    RGBColor(125, 125, 125),
    RGBColor(200, 190, 40),
];

/// The outline of each marker, where the first is a circle.
const MARKERS: [&[Spot]; 8] = [
    &[],
    &[(-0.8, -0.8), (0.8, -0.8), (0.8, 0.8), (-0.8, 0.8)],
    &[(0.0, -1.2), (1.1, 0.8), (-1.1, 0.8)],
    &[(0.0, -1.2), (1.2, 0.0), (0.0, 1.2), (-1.2, 0.0)],
    &[(0.0, 1.2), (1.1, -0.8), (-1.1, -0.8)],
    &[(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)],
    &[(1.2, 0.0), (-0.8, 1.1), (-0.8, -1.1)],
    &[(-1.2, 0.0), (0.8, 1.1), (0.8, -1.1)],
];
/// In pixels to each side, how far a point answers to a pointer.
const REACH: f64 = 7.0;

/// A hue, and a marker that tells lines apart where they share the hue, or are printed in grey.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Colour {
    pub hue: usize,
    pub(super) marker: usize,
}

impl Colour {
    pub const COUNT: usize = PALETTE.len();

    pub fn nth(place: usize) -> Self {
        Self { hue: place % Self::COUNT, marker: place % MARKERS.len() }
    }

    /// The same hues, with another marker for each that comes again.
    pub fn told_apart(colours: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for Self { hue, marker } in colours {
            let earlier = all.iter().filter(|one| one.hue == hue).count();
            all.push(Self { hue, marker: (marker + earlier) % MARKERS.len() });
        }
        all
    }

    pub(super) fn rgb(self) -> RGBColor {
        PALETTE[self.hue]
    }
}

pub struct Key {
    pub name: String,
    pub colour: Colour,
}

impl Key {
    /// The colours in their order, one for each name.
    pub fn legend(names: impl IntoIterator<Item: Into<String>>) -> Vec<Self> {
        let key = |(place, name)| Self { name, colour: Colour::nth(place) };
        names.into_iter().map(Into::into).enumerate().map(key).collect()
    }
}

/// In pixels of the SVG, from the top left.
pub type Spot = (f64, f64);

/// A point, a bar or a cell, with what it tells a reader who points at it.
pub struct Mark {
    pub corners: [Spot; 2],
    pub tip: String,
}

/// What draws an SVG or a PNG.
pub trait Backend: DrawingBackend<ErrorType: 'static> {}

impl<B: DrawingBackend<ErrorType: 'static>> Backend for B {}

pub struct Canvas<B: Backend> {
    marks: RefCell<Vec<Mark>>,
    points: RefCell<Vec<(Spot, String)>>,
    area: DrawingArea<B, Shift>,
    zoom: f64,
    pub width: f64,
    /// What is left under the title and the legend.
    pub rows: Range<f64>,
}

/// Round numbers from 0 to `most`, with their labels.
pub fn round_ticks(most: f64) -> Vec<(f64, String)> {
    let ticks = RangedCoordf64::from(0.0..most).key_points(7);
    ticks.into_iter().map(|tick| (tick, (tick as f32).to_string())).collect()
}

/// The title's lines and the legend's keys, each with its place.
pub struct Header {
    lines: Vec<(Spot, String)>,
    keys: Vec<(Spot, String, Colour)>,
    pub height: u32,
}

impl Header {
    pub fn new(title: &str, legend: &[Key], width: u32) -> Self {
        let width = f64::from(width);
        let spots = (1..).map(|line| (10.0, LINE * f64::from(line)));
        let lines: Vec<_> = spots.zip(wrapped(title, width * 0.82)).collect();
        let mut next = (16.0, LINE * lines.len() as f64 + 24.0);
        let mut bottom = next.1 - 6.0;
        let place = |(name, key): (String, &Key)| {
            let room = text_width(&name) + 34.0;
            let is_full = next.0 > 16.0 && next.0 + room > width + 20.0;
            let spot = if is_full { (16.0, next.1 + LINE) } else { next };
            (next, bottom) = ((spot.0 + room, spot.1), spot.1 + 16.0);
            (spot, name, key.colour)
        };
        let names = fitted(legend.iter().map(|key| &key.name), width - 30.0);
        let keys = names.into_iter().zip(legend).map(place).collect();
        Self { lines, keys, height: bottom as u32 }
    }
}

impl<B: Backend> Canvas<B> {
    pub fn new(
        backend: B,
        (width, height): (u32, u32),
        zoom: u32,
        header: &Header,
    ) -> Result<Self> {
        let rows = header.height.into()..height.into();
        let canvas = Self {
            marks: RefCell::default(),
            points: RefCell::default(),
            area: backend.into_drawing_area(),
            zoom: zoom.into(),
            width: width.into(),
            rows,
        };
        canvas.area.fill(&WHITE)?;
        let bold = font(17.0 * canvas.zoom).style(FontStyle::Bold).color(&INK);
        let bold = bold.pos(Pos::new(HPos::Left, VPos::Center));
        for (spot, line) in &header.lines {
            canvas.area.draw_text(line, &bold, canvas.pixel(*spot))?;
        }
        for (spot, name, colour) in &header.keys {
            canvas.marker(*spot, colour.marker, colour.rgb(), false)?;
            canvas.text(name, (spot.0 + 10.0, spot.1), HPos::Left, INK)?;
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
        let style = font(TEXT_SIZE * self.zoom).color(&colour).pos(Pos::new(side, VPos::Center));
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

    pub fn marker(&self, at: Spot, shape: usize, colour: RGBColor, hollow: bool) -> Result<()> {
        let fills = [(5.0, colour), (3.0, WHITE)];
        for (size, colour) in fills.into_iter().take(1 + usize::from(hollow)) {
            let outline: Vec<_> = MARKERS[shape]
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

    pub fn explain(&self, corners: [Spot; 2], tip: &str) {
        self.marks.borrow_mut().push(Mark { corners, tip: tip.into() });
    }

    /// Points that fall on one pixel share a tip.
    pub fn explain_point(&self, (x, y): Spot, tip: &str) {
        let (at, mut points) = ((x.round(), y.round()), self.points.borrow_mut());
        match points.iter_mut().find(|(other, _)| *other == at) {
            Some((_, shared)) => *shared += &format!("\n{tip}"),
            None => points.push((at, tip.into())),
        }
    }

    /// A point reaches halfway to its nearest neighbour at most, so that it never answers for that.
    pub fn finish(self) -> Result<Vec<Mark>> {
        self.area.present()?;
        let (points, mut marks) = (self.points.into_inner(), self.marks.into_inner());
        for ((x, y), tip) in &points {
            let distances = points.iter().map(|(at, _)| (at.0 - x).abs().max((at.1 - y).abs()));
            let reach = distances.filter(|one| *one > 0.0).fold(2.0 * REACH, f64::min) / 2.0;
            let corners = [(x - reach, y - reach), (x + reach, y + reach)];
            marks.push(Mark { corners, tip: tip.clone() });
        }
        Ok(marks)
    }
}
