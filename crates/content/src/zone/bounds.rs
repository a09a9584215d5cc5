//! Keeping points within a zone's square.

use glam::Vec2;

use crate::check::Checker;

pub(crate) fn is_inside(metres: f32, point: Vec2) -> bool {
    point.to_array().iter().all(|along| (0.0..=metres).contains(along))
}

pub(super) fn check_inside(metres: f32, check: &mut Checker, key: &str, point: Vec2) {
    if !is_inside(metres, point) {
        let message = format!("has the point {point}, which is outside its 0 to {metres} metres");
        check.fail(key, message);
    }
}
