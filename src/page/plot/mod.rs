//! Plots as data, and their way to SVG and PNG.

mod bars;
mod canvas;
mod curves;
mod heat;
mod labels;
mod lines;

use std::{fs, path::Path};

use anyhow::{Context, Result};
pub use bars::{Bar, Spread};
use canvas::{Backend, Canvas, Header, INK, Mark, RULE, round_ticks};
pub use canvas::{Colour, Key};
pub use curves::{Curve, Curves, Stop};
pub use heat::Grid;
use itertools::Itertools;
use labels::{TEXT_SIZE, fitted, font, text_width, widest, wrapped};
pub use lines::{Line, Lines, Point};
use plotters::prelude::{BitMapBackend, SVGBackend};
use serde::Serialize;

use super::prose::escape_html;
use crate::{model::printable, store::Ledger};

/// In pixels. A phone shows the usual width a little smaller, and has its own for what is wide.
const USUAL: u32 = 420;
const WIDE: u32 = 720;
const NARROW: u32 = 360;
/// PNG files have twice the pixels, for sharp screens and print.
const PNG_ZOOM: u32 = 2;

#[derive(Serialize)]
pub struct Plot {
    title: String,
    /// Its files' name, without the extension.
    file: String,
    wide: bool,
    svg: Option<String>,
    narrow_svg: Option<String>,
    #[serde(skip)]
    legend: Vec<Key>,
    #[serde(skip)]
    shape: Shape,
}

pub enum Shape {
    Lines(Lines),
    Bars { unit: String, bars: Vec<Bar> },
    Latencies(Vec<Spread>),
    Heat(Grid),
    Curves(Curves),
}

impl Plot {
    pub fn new(title: String, legend: Vec<Key>, shape: Shape) -> Self {
        // Users' text must not steer the path, and two titles must not end up as one name.
        let plain = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
        let words: Vec<_> =
            title.split(|letter| !plain(letter)).filter(|word| !word.is_empty()).collect();
        let mut file: String = words.join("-").chars().take(120).collect();
        if file.len() == 120 || title.contains(|letter| !plain(letter) && !" :=".contains(letter)) {
            file += &format!("-{:08x}", crc32fast::hash(title.as_bytes()));
        }
        Self { title, file, wide: false, svg: None, narrow_svg: None, legend, shape }
    }

    pub fn wide(self) -> Self {
        Self { wide: true, ..self }
    }

    fn width(&self) -> u32 {
        if self.wide { WIDE } else { USUAL }
    }

    fn header(&self, width: u32) -> Header {
        Header::new(&self.title, &self.legend, width)
    }

    fn size(&self, width: u32) -> (u32, u32) {
        let body = match &self.shape {
            Shape::Lines(_) | Shape::Curves(_) => 270,
            Shape::Bars { bars, .. } => bars::height(bars.iter().map(|bar| &bar.label), width),
            Shape::Latencies(rows) => 20 + bars::height(rows.iter().map(|row| &row.label), width),
            Shape::Heat(grid) => grid.height(),
        };
        (width, self.header(width).height + body)
    }

    fn draw(&self, backend: impl Backend, width: u32, zoom: u32) -> Result<Vec<Mark>> {
        let canvas = Canvas::new(backend, self.size(width), zoom, &self.header(width))?;
        match &self.shape {
            Shape::Lines(lines) => lines::draw(&canvas, lines),
            Shape::Bars { unit, bars } => bars::draw(&canvas, unit, bars),
            Shape::Latencies(rows) => bars::draw_latencies(&canvas, rows),
            Shape::Heat(grid) => grid.draw(&canvas),
            Shape::Curves(curves) => curves.draw(&canvas),
        }?;
        canvas.finish()
    }

    /// Over the drawing lie unseen boxes, whose titles any viewer shows without a script.
    fn to_svg(&self, width: u32) -> Result<String> {
        let mut svg = String::new();
        let marks = self.draw(SVGBackend::with_string(&mut svg, self.size(width)), width, 1)?;
        let boxes = marks.iter().map(|Mark { corners: [(x, y), (right, bottom)], tip }| {
            let (width, height) = (right - x, bottom - y);
            format!(
                "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\">\
                 <title>{}</title></rect>\n",
                escape_html(&tip.lines().map(printable).join("\n"))
            )
        });
        let drawing = svg.trim_end().trim_end_matches("</svg>");
        Ok(format!(
            "{drawing}<g class=\"marks\" fill-opacity=\"0\">\n{}</g>\n</svg>\n",
            boxes.format("")
        ))
    }

    fn to_png(&self) -> Result<Vec<u8>> {
        let size = self.size(self.width());
        let (width, height) = (size.0 * PNG_ZOOM, size.1 * PNG_ZOOM);
        let mut pixels = vec![0; 3 * (width * height) as usize];
        self.draw(BitMapBackend::with_buffer(&mut pixels, (width, height)), size.0, PNG_ZOOM)?;
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(bytes)
    }

    /// Makes the drawing part of what a template sees.
    pub fn embed(&mut self) -> Result<()> {
        self.svg = Some(self.to_svg(self.width())?);
        self.narrow_svg = self.wide.then(|| self.to_svg(NARROW)).transpose()?;
        Ok(())
    }

    pub fn save(&self, folder: &Path, ledger: &mut Ledger) -> Result<()> {
        let svg = self.to_svg(self.width())?;
        for (extension, bytes) in [("svg", svg.into_bytes()), ("png", self.to_png()?)] {
            let path = folder.join(format!("{}.{extension}", self.file));
            ledger.announce(&path, &bytes)?;
            fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}
