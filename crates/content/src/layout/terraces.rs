//! A heightmap with level circles cut into it, or banked up on it, for ponds and clearings.

use std::sync::Arc;

use glam::{FloatExt, Vec2};

use crate::zone::Heightmap;

/// The least distance over which a terrace blends into the land. A large one takes half its radius.
const BLEND_METRES: f32 = 8.0;

#[derive(Debug)]
pub(super) struct TerracedHeightmap {
    heights: Arc<Heightmap>,
    stretch: f32,
    terraces: Vec<Terrace>,
}

#[derive(Clone, Copy, Debug)]
struct Terrace {
    at: Vec2,
    radius: f32,
    height: f32,
}

impl Terrace {
    /// From its edge to that of a circle around `point`.
    fn gap(&self, point: Vec2, radius: f32) -> f32 {
        (point.distance(self.at) - self.radius - radius).max(0.0)
    }
}

impl TerracedHeightmap {
    /// `level` gives the centre and the radius of each circle that must be level.
    pub(super) fn new(heights: Arc<Heightmap>, stretch: f32, level: &[(Vec2, f32)]) -> Self {
        let slope = heights.max_slope;
        let mut heightmap = Self { heights, stretch, terraces: Vec::new() };
        let terrace =
            |&(at, radius): &(Vec2, f32)| Terrace { at, radius, height: heightmap.original(at) };
        let mut unsettled: Vec<_> = level.iter().map(terrace).collect();
        // From the lowest up, each pulls the others to within a slope of it. Those that touch end
        // at one height, as the water of joined ponds must.
        while !unsettled.is_empty() {
            unsettled.sort_by(|a, b| a.height.total_cmp(&b.height));
            let lowest = unsettled.remove(0);
            for other in &mut unsettled {
                let rise = slope.unwrap_or(f32::MAX) * lowest.gap(other.at, other.radius);
                other.height = other.height.min(lowest.height + rise);
            }
            heightmap.terraces.push(lowest);
        }
        heightmap
    }

    pub(super) fn height(&self, point: Vec2) -> f32 {
        let original = self.original(point);
        if let Some(slope) = self.heights.max_slope {
            return self.terraces.iter().fold(original, |height, terrace| {
                let rise = slope * terrace.gap(point, 0.0);
                height.max(terrace.height - rise).min(terrace.height + rise)
            });
        }
        // Each pulls the harder the nearer it is, and within its own circle it alone counts.
        let mut sum = 0.0;
        let mut pull = 0.0;
        for terrace in &self.terraces {
            let share = terrace.gap(point, 0.0) / BLEND_METRES.max(terrace.radius / 2.0);
            if share < 1.0 {
                let weight = ((1.0 - share) / share.max(1e-3)).powi(2);
                sum += terrace.height * weight;
                pull += weight;
            }
        }
        if pull > 0.0 { original.lerp(sum / pull, pull / (1.0 + pull)) } else { original }
    }

    /// A zone that is opened smaller is lower too, so that it is no steeper.
    fn original(&self, point: Vec2) -> f32 {
        self.heights.height(point / self.stretch) * self.stretch.min(1.0)
    }
}
