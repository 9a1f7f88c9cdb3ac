//! `veclift bench --plot`: a bar for each variant's median time, with its spread.

use veclift::lab::{Seconds, Timing};

use super::{Measurements, Runs};

const WIDTH: f64 = 720.0;
const BARS_LEFT: f64 = 130.0;
const BARS_WIDTH: f64 = 490.0;
const TOP: f64 = 70.0;
const ROW_HEIGHT: f64 = 62.0;
const BAR_HEIGHT: f64 = 28.0;

struct Row<'a> {
    label: &'a str,
    timing: &'a Timing,
    colour: &'a str,
    caption: String,
}

pub(super) fn draw(measurements: &Measurements) -> String {
    let name = format!("@{}", measurements.kernel.name());
    let (title, rows) = match &measurements.runs {
        Runs::Alone(timing) => (
            name,
            vec![Row { label: "one call", timing, colour: "#2a6fbb", caption: String::new() }],
        ),
        Runs::Compared(comparison) => {
            let rows = [(&comparison.without, "#9aa5b1"), (&comparison.with, "#2a6fbb")].map(
                |(variant, colour)| {
                    let caption =
                        variant.main_loop.as_ref().map(|counts| format!("inner loop: {counts}"));
                    Row {
                        label: variant.label,
                        timing: &variant.timing,
                        colour,
                        caption: caption.unwrap_or_default(),
                    }
                },
            );
            (
                format!(
                    "{name}: {:.2}× as fast {}, by the fastest calls",
                    comparison.speedup(),
                    comparison.with.label
                ),
                rows.into(),
            )
        }
    };
    let longest = rows.iter().map(|row| row.timing.quantile(0.9)).fold(1e-9, f64::max);
    let x = |seconds: f64| BARS_LEFT + BARS_WIDTH * seconds / longest;
    let bottom = TOP + ROW_HEIGHT * rows.len() as f64;

    let mut shapes = vec![
        text(20.0, 30.0, r#"font-size="18" font-weight="bold""#, &title),
        text(
            20.0,
            50.0,
            r##"fill="#52606d""##,
            "Bars are median times. Lines run from the fastest call to the 90th percentile.",
        ),
    ];
    let step = tick_step(longest);
    for tick in (0..=(longest / step) as u32).map(|number| f64::from(number) * step) {
        shapes.push(format!(
            r##"<path d="M{:.1} {}V{bottom}" stroke="#e4e7eb"/>"##,
            x(tick),
            TOP - 6.0
        ));
        let label = if tick == 0.0 { "0".into() } else { Seconds(tick).to_string() };
        shapes.push(text(
            x(tick),
            bottom + 16.0,
            r##"text-anchor="middle" fill="#52606d""##,
            &label,
        ));
    }
    for (number, Row { label, timing, colour, caption }) in rows.iter().enumerate() {
        let top = TOP + ROW_HEIGHT * number as f64;
        let (middle, width) = (top + BAR_HEIGHT / 2.0, x(timing.median()) - BARS_LEFT);
        let (low, high) = (x(timing.min()), x(timing.quantile(0.9)));
        shapes.extend([
            text(BARS_LEFT - 10.0, middle + 4.0, r#"text-anchor="end""#, label),
            format!(r#"<rect x="{BARS_LEFT}" y="{top}" width="{width:.1}" height="{BAR_HEIGHT}" fill="{colour}"/>"#),
            format!(r#"<path d="M{low:.1} {middle}m0-5v10m0-5H{high:.1}m0-5v10" stroke="black" fill="none"/>"#),
            text(high + 8.0, middle + 4.0, r#"font-weight="bold""#, &Seconds(timing.median()).to_string()),
            text(BARS_LEFT + 4.0, top + BAR_HEIGHT + 16.0, r##"font-size="11" fill="#52606d""##, caption),
        ]);
    }
    let (height, shapes) = (bottom + 30.0, shapes.join("\n"));
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
{shapes}
</svg>
"#
    )
}

/// 1, 2 or 5 times a power of ten, for three to six ticks.
fn tick_step(longest: f64) -> f64 {
    let power = 10f64.powf((longest / 6.0).log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|digit| digit * power)
        .find(|step| longest / step <= 6.0)
        .unwrap_or(10.0 * power)
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    let printable = content
        .replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}");
    let escaped = printable.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{escaped}</text>"#)
}
