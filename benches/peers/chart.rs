//! Draws the headline rows as an SVG: one panel for each, with its own linear scale.

use crate::measure::Row;
use crate::table::figure;

const PANEL: [usize; 2] = [420, 100];
const LABELS: usize = 116;
const LONGEST_BAR: f64 = 215.0;
const MARGIN: usize = 18;

pub fn draw(rows: &[Row]) -> String {
    let rows: Vec<_> = rows.iter().filter(|row| row.work.charted).collect();
    let (width, height) = (2 * PANEL[0], rows.len().div_ceil(2) * PANEL[1] + 2 * MARGIN + 8);
    let panels: String = rows.iter().enumerate().map(|(index, row)| panel(index, row)).collect();
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">
<title>Beneath's median time and memory beside its peers'</title>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
{panels}<text x="{MARGIN}" y="{}" fill="#59636e">Medians; shorter is better. Each panel has its own scale.</text>
</svg>
"##,
        height - MARGIN + 4
    )
}

fn panel(index: usize, row: &Row) -> String {
    let program = row.program.as_ref().map(|(name, median)| (&**name, *median));
    let servers = [
        ("Beneath", row.beneath()),
        ("Best native peer", row.native()),
        ("Faster Node", row.node()),
    ];
    let servers = servers.into_iter().filter_map(|(name, median)| Some((name, median?)));
    let mut bars: Vec<_> = servers.chain(program).collect();
    bars.sort_by(|one, other| one.1.total_cmp(&other.1));
    let scale = LONGEST_BAR / bars.last().map_or(1.0, |(_, longest)| *longest);

    let (x, y) = (MARGIN + index % 2 * PANEL[0], MARGIN + 10 + index / 2 * PANEL[1]);
    let title = row.work.title.replace('`', "");
    let mut svg =
        format!("<g transform=\"translate({x} {y})\">\n<text font-weight=\"600\">{title}</text>\n");
    for (place, (name, median)) in bars.into_iter().enumerate() {
        let (top, length) = (9 + 17 * place, (median * scale).max(1.5));
        let (base, colour) = (top + 11, if name == "Beneath" { "#0969da" } else { "#afb8c1" });
        svg += &format!(
            "<text y=\"{base}\">{name}</text>\
             <rect x=\"{LABELS}\" y=\"{top}\" width=\"{length:.1}\" height=\"13\" fill=\"{colour}\"/>\
             <text x=\"{:.1}\" y=\"{base}\">{}</text>\n",
            LABELS as f64 + length + 6.0,
            figure(row, median)
        );
    }
    svg + "</g>\n"
}
