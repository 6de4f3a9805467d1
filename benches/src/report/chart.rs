//! Draws each engine's time on each map as a dot on a logarithmic scale.

use crate::engines::{GRID_PATHFINDING, NORTHSTAR, OURS, PATHFINDING};

const ENGINES: [(&str, &str); 4] =
    [(OURS, "#d9480f"), (NORTHSTAR, "#1971c2"), (GRID_PATHFINDING, "#2f9e44"), (PATHFINDING, "#868e96")];

/// Each map has the mean microseconds of the engines, in the order of the legend.
pub fn draw(maps: &[(String, [f64; 4])]) -> String {
    let x = |microseconds: f64| 140.0 + 120.0 * microseconds.log10();
    let bottom = 50 + 22 * maps.len();
    let mut parts = vec![format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="780" height="{}" font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>"##,
        bottom + 44
    )];
    for (power, label) in (0..).zip(["1 µs", "10 µs", "100 µs", "1 ms", "10 ms", "100 ms"]) {
        let x = x(10_f64.powi(power));
        parts.push(format!(r##"<path d="M{x} 38V{bottom}" stroke="#ddd"/><text x="{x}" y="{}" text-anchor="middle">{label}</text>"##, bottom + 16));
    }
    parts.push(format!(
        r#"<text x="440" y="{}" text-anchor="middle">Mean time per query. Further left is faster.</text>"#,
        bottom + 36
    ));
    for (number, (name, colour)) in ENGINES.iter().enumerate() {
        let x = 146 + 150 * number;
        parts.push(format!(
            r#"<circle cx="{x}" cy="18" r="5" fill="{colour}"/><text x="{}" y="22">{name}</text>"#,
            x + 10
        ));
    }
    for (number, (name, times)) in maps.iter().enumerate() {
        let y = 54 + 22 * number;
        parts.push(format!(
            r##"<text x="128" y="{}" text-anchor="end">{name}</text><path d="M140 {y}H740" stroke="#eee"/>"##,
            y + 4
        ));
        parts.extend(times.iter().zip(ENGINES).map(|(&time, (_, colour))| {
            format!(r#"<circle cx="{:.1}" cy="{y}" r="5" fill="{colour}"/>"#, x(time))
        }));
    }
    parts.join("\n") + "\n</svg>\n"
}
