//! Plots as data, and their way to SVG and PNG.

mod bars;
mod canvas;
mod heat;
mod lines;

use std::{fs, path::Path};

use anyhow::{Context, Result, anyhow};
pub use bars::{Bar, Spread};
use canvas::Canvas;
pub use canvas::{Colour, Key};
pub use heat::Grid;
pub use lines::{Line, Point};
use plotters::prelude::{BitMapBackend, DrawingBackend, FontStyle, SVGBackend};
use serde::Serialize;

/// PNG files have twice the pixels, for sharp screens and print.
const PNG_ZOOM: u32 = 2;

#[derive(Serialize)]
pub struct Plot {
    title: String,
    /// Its files' name, without the extension.
    file: String,
    wide: bool,
    svg: Option<String>,
    #[serde(skip)]
    legend: Vec<Key>,
    #[serde(skip)]
    shape: Shape,
}

pub enum Shape {
    /// With `magnitudes`, the ticks lie on a logarithmic axis and the points are joined.
    Lines {
        axis: String,
        ticks: Vec<String>,
        magnitudes: Option<Vec<f64>>,
        unit: String,
        lines: Vec<Line>,
    },
    Bars {
        unit: String,
        bars: Vec<Bar>,
    },
    Latencies(Vec<Spread>),
    Heat(Grid),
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
        Self { title, file, wide: false, svg: None, legend, shape }
    }

    pub fn wide(self) -> Self {
        Self { wide: true, ..self }
    }

    fn size(&self) -> (u32, u32) {
        let width = if self.wide { 680 } else { 480 };
        let body = match &self.shape {
            Shape::Lines { .. } => 270,
            Shape::Bars { bars, .. } => bars::height(bars.len()),
            Shape::Latencies(rows) => bars::height(rows.len() + 1),
            Shape::Heat(grid) => grid.height(),
        };
        (width, canvas::header_height(&self.legend, width) + body)
    }

    fn draw(&self, backend: impl DrawingBackend<ErrorType: 'static>, zoom: u32) -> Result<()> {
        // Our own font, so that a server without any draws the same.
        for (style, font) in
            [(FontStyle::Normal, dejavu::sans::regular()), (FontStyle::Bold, dejavu::sans::bold())]
        {
            plotters::style::register_font(canvas::FONT, style, font)
                .map_err(|_| anyhow!("the built-in font is damaged"))?;
        }
        let canvas = Canvas::new(backend, self.size(), zoom, &self.title, &self.legend)?;
        match &self.shape {
            Shape::Lines { axis, ticks, magnitudes, unit, lines } => {
                lines::draw(&canvas, axis, ticks, magnitudes.as_deref(), unit, lines)
            }
            Shape::Bars { unit, bars } => bars::draw(&canvas, unit, bars),
            Shape::Latencies(rows) => bars::draw_latencies(&canvas, rows),
            Shape::Heat(grid) => grid.draw(&canvas),
        }?;
        canvas.finish()
    }

    fn to_svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(SVGBackend::with_string(&mut svg, self.size()), 1)?;
        Ok(svg)
    }

    fn to_png(&self) -> Result<Vec<u8>> {
        let (width, height) = (self.size().0 * PNG_ZOOM, self.size().1 * PNG_ZOOM);
        let mut pixels = vec![0; 3 * (width * height) as usize];
        self.draw(BitMapBackend::with_buffer(&mut pixels, (width, height)), PNG_ZOOM)?;
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(bytes)
    }

    /// Makes the drawing part of what a template sees.
    pub fn embed(&mut self) -> Result<()> {
        self.svg = Some(self.to_svg()?);
        Ok(())
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        for (extension, bytes) in [("svg", self.to_svg()?.into_bytes()), ("png", self.to_png()?)] {
            let path = folder.join(format!("{}.{extension}", self.file));
            fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}
