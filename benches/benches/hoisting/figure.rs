//! The sweep as a grid of line charts: a row for each back end, and a column for each kernel.

use super::kernels::Sweep;
use super::{Panel, TILES, TRIPS};

const COLOURS: [&str; TILES.len()] = ["#e69f00", "#56b4e9", "#009e73", "#0055a4", "#cc79a7"];

/// The size of a chart's plot, and of the cell around it.
const PLOT: [f64; 2] = [220.0, 150.0];
const CELL: [f64; 2] = [280.0, 220.0];
const TOP: f64 = 90.0;
const LEFT: f64 = 50.0;

pub fn draw(panels: &[Panel]) -> String {
    let columns = Sweep::ALL.len();
    let all = panels.iter().flat_map(|panel| panel.speedups.iter().flatten());
    let highest = all.fold(2.0, |highest, speedup| speedup.ceil().max(highest));
    let title = "Speed-up from hoisting, by the inner loop's trip count";
    let mut shapes =
        vec![format!(r#"<text x="20" y="26" font-size="16" font-weight="bold">{title}</text>"#)];
    for (position, ([rows, lanes], colour)) in TILES.iter().zip(COLOURS).enumerate() {
        let x = 20 + 120 * position;
        shapes.push(format!(r#"<path d="M{x} 46h22" stroke="{colour}" stroke-width="3"/>"#));
        shapes.push(format!(r#"<text x="{}" y="50">{rows}×{lanes} tile</text>"#, x + 28));
    }
    for (position, panel) in panels.iter().enumerate() {
        let x = LEFT + CELL[0] * (position % columns) as f64;
        let y = TOP + CELL[1] * (position / columns) as f64;
        shapes
            .push(format!("<g transform=\"translate({x} {y})\">\n{}\n</g>", chart(panel, highest)));
    }
    let width = CELL[0] * columns as f64 + 10.0;
    let height = TOP + CELL[1] * panels.len().div_ceil(columns) as f64 - 35.0;
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
{}
</svg>
"#,
        shapes.join("\n")
    )
}

fn chart(panel: &Panel, highest: f64) -> String {
    let [width, height] = PLOT;
    let x = |position: usize| width * position as f64 / (TRIPS.len() - 1) as f64;
    let y = |speedup: f64| height * (1.0 - speedup / highest);
    let mut shapes = vec![format!(r#"<text y="-12" font-weight="bold">{}</text>"#, panel.title)];
    for tick in 0..=highest as u32 {
        let (y, colour) = (y(tick.into()), if tick == 1 { "#52606d" } else { "#e4e7eb" });
        shapes.push(format!(r#"<path d="M0 {y:.1}h{width}" stroke="{colour}"/>"#));
        shapes.push(format!(r#"<text x="-8" y="{:.1}" text-anchor="end">{tick}×</text>"#, y + 4.0));
    }
    for (position, trips) in TRIPS.iter().enumerate() {
        shapes.push(format!(
            r#"<text x="{}" y="{}" text-anchor="middle">{trips}</text>"#,
            x(position),
            height + 16.0
        ));
    }
    for (speedups, colour) in panel.speedups.iter().zip(COLOURS) {
        let point = |(position, &speedup)| format!("{},{:.1}", x(position), y(speedup));
        let points = speedups.iter().enumerate().map(point).collect::<Vec<_>>().join(" ");
        shapes.push(format!(
            r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>"#
        ));
    }
    shapes.join("\n")
}
