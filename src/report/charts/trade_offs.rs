//! Speed against each of safety, space and price.

use super::Charts;
use crate::{
    analysis::Entry,
    model::{Metric, Unit},
    page::{Colour, Curve, Curves, Key, Plot, Shape, Stop, Tab, amount, percent},
    report::{Finding, OF_THE_HIGHEST},
};

impl Charts<'_> {
    pub fn trade_offs(&self, finding: &Finding, front: &[&Entry]) -> Option<Tab> {
        let front = &front[..front.len().min(Colour::COUNT)];
        let colours = self.colours(front.iter().copied(), finding);
        let plot = |(metric, title, up, factor): (Metric, &str, &str, f64)| {
            let curve = |(entry, &colour): (&&Entry, &Colour)| {
                let (speed, value) = (entry.expected?, entry.outlook.get(metric)?);
                let shown = match metric.unit() {
                    Unit::Bytes => entry.outlook.usable_bytes?.as_capacity(),
                    unit => amount(unit, value),
                };
                let tip =
                    format!("{}\n{} of the highest score\n{shown}", entry.name, percent(speed));
                let at = (100.0 * speed, (value * factor).max(1e-6));
                let stop = Stop { at, hollow: entry.is_ruled_out(), note: String::new(), tip };
                Some(Curve { colour, stops: vec![stop] })
            };
            let curves: Vec<_> = front.iter().zip(&colours).map(curve).collect::<Option<_>>()?;
            let key =
                |(entry, &colour): (&&Entry, &Colour)| Key { name: entry.name.clone(), colour };
            let legend = front.iter().zip(&colours).map(key).collect();
            let (across, may_be_logarithmic) = (OF_THE_HIGHEST.into(), metric == Metric::DataLoss);
            let shape = Shape::Curves(Curves { across, up: up.into(), may_be_logarithmic, curves });
            Some(Plot::new(finding.heading(title), legend, shape))
        };
        let plots = [
            (Metric::DataLoss, "Speed and risk", "% chance of losing data in a year", 100.0),
            (Metric::Usable, "Speed and space", "usable TB", 1e-12),
            (Metric::PricePerTb, "Speed and price", "price for each TB", 1.0),
        ];
        let caption = format!("The first {} at most. A hollow point is ruled out.", Colour::COUNT);
        Some(Tab::new("Trade-offs", &caption, plots.into_iter().filter_map(plot)))
    }
}
