//! Markdown tables of medians.

use itertools::Itertools;

pub const MIB: f64 = 1048576.0;

pub fn head(title: &str, columns: &[&str]) {
    println!("\n## {title}\n");
    row(columns);
    row(&vec!["---"; columns.len()]);
}

pub fn row(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
}

/// The median, and in brackets the least and the most.
pub fn spread(values: impl IntoIterator<Item = f64>, decimals: usize) -> String {
    let values = values.into_iter().sorted_by(f64::total_cmp).collect_vec();
    let (least, most) = (values[0], values[values.len() - 1]);
    let median = f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2]);
    format!("{median:.decimals$} ({least:.decimals$} to {most:.decimals$})")
}

/// Our figure, the peer's, and their ratio within each pair.
pub fn paired_row(name: &str, pairs: &[[f64; 2]], decimals: usize) {
    let side = |index: usize| spread(pairs.iter().map(|pair| pair[index]), decimals);
    let ratio = spread(pairs.iter().map(|[ours, theirs]| ours / theirs), 2);
    row(&[name, &side(0), &side(1), &ratio]);
}
