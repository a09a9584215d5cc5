//! What a script shows on its engine's terminal.

use std::{fmt::Write as _, io::Write as _};

use glam::Vec2;
use serde::Deserialize;

/// Pixels along a picture's side. A character holds two, one above the other.
const SIDE: usize = 48;
const MAX_POLYGONS: usize = 512;
const CORNERS: std::ops::RangeInclusive<usize> = 3..=16;
const MAX_CHARACTERS: usize = 8192;

/// Convex, with its corners from 0 to 1 across and down.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Polygon {
    color: [u8; 3],
    corners: Vec<Vec2>,
}

impl Polygon {
    fn covers(&self, point: Vec2) -> bool {
        let edges = || self.corners.iter().zip(self.corners.iter().cycle().skip(1));
        let side = |(from, to): (&Vec2, &Vec2)| (*to - *from).perp_dot(point - *from);
        edges().all(|edge| side(edge) >= 0.0) || edges().all(|edge| side(edge) <= 0.0)
    }
}

/// A closed pipe is ignored.
pub(crate) fn write(text: &str) {
    _ = writeln!(std::io::stdout(), "{text}");
}

/// Removes control characters, and so escape sequences, but keeps spaces and newlines.
pub(crate) fn sanitise(text: &str) -> String {
    let is_shown = |character: &char| {
        matches!(character, ' ' | '\n')
            || !protocol::play::sanitize_line(&character.to_string(), 1).is_empty()
    };
    text.chars().take(MAX_CHARACTERS).filter(is_shown).collect()
}

/// A list of polygons, the nearest last, in coloured half blocks.
pub(crate) fn draw(polygons: serde_json::Value) -> Result<String, String> {
    let polygons: Vec<Polygon> =
        serde_json::from_value(polygons).map_err(|error| error.to_string())?;
    let is_valid = |polygon: &Polygon| CORNERS.contains(&polygon.corners.len());
    if polygons.len() > MAX_POLYGONS || !polygons.iter().all(is_valid) {
        return Err(format!(
            "a picture has up to {MAX_POLYGONS} polygons, of 3 to 16 corners each"
        ));
    }
    let color = |x: usize, y: usize| {
        let point = (Vec2::new(x as f32, y as f32) + 0.5) / SIDE as f32;
        let nearest = polygons.iter().rfind(|polygon| polygon.covers(point));
        nearest.map_or([24; 3], |polygon| polygon.color)
    };
    let mut text = String::new();
    for y in (0..SIDE).step_by(2) {
        for x in 0..SIDE {
            let [upper, lower] =
                [y, y + 1].map(|y| color(x, y)).map(|[r, g, b]| format!("2;{r};{g};{b}"));
            _ = write!(text, "\x1b[38;{upper};48;{lower}m▀");
        }
        text.push_str("\x1b[0m\n");
    }
    Ok(text)
}
