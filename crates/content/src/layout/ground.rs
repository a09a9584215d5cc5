//! A zone's ground: its height, and how far each point is from paths and water.

use glam::Vec2;
use itertools::Itertools;
use navigation::{distance_to_segment, noise, square_surface};

use super::terraces::TerracedHeightmap;
use crate::zone::{Clearing, Pond, Zone};

/// Distances are not told apart beyond this, which keeps them finite where there is no path or pond.
const FAR_METRES: f32 = 50.0;

/// How far the banks of a pond stand above its water.
const BANK_METRES: f32 = 0.45;

/// How far from the water's edge the banks reach their full height.
const SHORE_METRES: f32 = 4.0;

/// A heightmap with pixels closer than this is sampled every metre, and any other ground every two.
const FINE_PIXEL_METRES: f32 = 1.5;

#[derive(Debug)]
pub struct Ground {
    spacing: f32,
    /// The steepest that can be walked on, in degrees.
    pub slope: f32,
    water_level: Option<f32>,
    seed: u32,
    hills: f32,
    paths: Vec<PathSegment>,
    clearings: Vec<Clearing>,
    ponds: Vec<Pond>,
    heightmap: Option<TerracedHeightmap>,
}

#[derive(Debug)]
struct PathSegment {
    from: Vec2,
    to: Vec2,
    width: f32,
}

impl Ground {
    /// `stretch` scales every position, for a zone that is opened at another size.
    pub(crate) fn new(zone: &Zone, seed: u32, stretch: f32, slope: f32) -> Self {
        let paths = zone.paths.iter().flat_map(|path| {
            let points = path.points.iter().map(move |point| point.xz * stretch);
            let width = path.width;
            points.tuple_windows().map(move |(from, to)| PathSegment { from, to, width })
        });
        let mut clearings = zone.clearings.clone();
        clearings.iter_mut().for_each(|clearing| clearing.at *= stretch);
        let mut ponds = zone.ponds.clone();
        ponds.iter_mut().for_each(|pond| pond.at *= stretch);
        // Water is drawn as the ground's own surface, so the ground under it has to be level.
        let shores = ponds.iter().map(|pond| (pond.at, pond.radius + SHORE_METRES));
        let level: Vec<_> = clearings.iter().map(|it| (it.at, it.radius)).chain(shores).collect();
        let heightmap = zone.heights.clone().map(|it| TerracedHeightmap::new(it, stretch, &level));
        let is_fine = zone.heights.as_ref().is_some_and(|heights| {
            heights.max_slope.is_none()
                && heights.pixels_per_metre.max_element() * FINE_PIXEL_METRES > stretch
        });
        let spacing = if is_fine { 1.0 } else { 2.0 };
        let water_level = zone
            .water
            .map(|water| water.level * if heightmap.is_some() { stretch.min(1.0) } else { 1.0 });
        Self {
            spacing,
            slope,
            water_level,
            seed,
            hills: zone.hills,
            paths: paths.collect(),
            clearings,
            ponds,
            heightmap,
        }
    }

    /// Each segment of path: its two ends, and its width.
    pub fn path_segments(&self) -> impl Iterator<Item = (Vec2, Vec2, f32)> {
        self.paths.iter().map(|path| (path.from, path.to, path.width))
    }

    /// Each pond's centre and radius.
    pub fn ponds(&self) -> impl Iterator<Item = (Vec2, f32)> {
        self.ponds.iter().map(|pond| (pond.at, pond.radius))
    }

    /// The height of the water that fills all below it.
    pub fn water_level(&self) -> Option<f32> {
        self.water_level
    }

    /// Metres between the corners of the terrain's triangles.
    pub fn spacing(&self) -> f32 {
        self.spacing
    }

    /// The height of the terrain's triangles, which is what characters walk on.
    pub fn height(&self, point: Vec2) -> f32 {
        let (height, _) = self.surface(point);
        height
    }

    /// The same, and the rise in a metre along each axis. It works outside the zone too.
    pub fn surface(&self, point: Vec2) -> (f32, Vec2) {
        let square = (point / self.spacing).floor();
        let corner =
            |x: u8, z: u8| self.sample((square + Vec2::new(x.into(), z.into())) * self.spacing);
        let (height, rise) = square_surface(point / self.spacing - square, corner);
        (height, rise / self.spacing)
    }

    /// The height that a corner of the terrain's triangles would have at `point`.
    pub fn sample(&self, point: Vec2) -> f32 {
        let ease = |share: f32| share.clamp(0.0, 1.0).powi(2) * (3.0 - 2.0 * share.clamp(0.0, 1.0));
        let water = self.distance_to_water(point);
        let wild = ease(self.distance_to_clearing(point) / 14.0) * ease((water - 2.0) / 14.0);
        let rolling =
            0.75 * noise(self.seed, point / 26.0) + 0.25 * noise(self.seed ^ 1, point / 9.0);
        let bank = BANK_METRES * (ease((water - 1.0) / (SHORE_METRES - 1.0)) - 1.0);
        let heightmap = self.heightmap.as_ref().map_or(0.0, |heightmap| heightmap.height(point));
        heightmap + bank + self.hills * rolling * wild
    }

    /// Metres to the edge of bare earth; negative on it.
    pub fn distance_to_path(&self, point: Vec2) -> f32 {
        // Looking the path up a little to one side makes a straight segment wind.
        let wander = [2, 3].map(|axis| noise(self.seed ^ axis, point / 7.0));
        let point = point + Vec2::from(wander) * 0.8;
        let to_edge =
            |it: &PathSegment| distance_to_segment(point, it.from, it.to) - it.width / 2.0;
        let bare = self.clearings.iter().filter(|clearing| clearing.bare > 0.0);
        let bare = bare.map(|clearing| point.distance(clearing.at) - clearing.bare);
        self.paths.iter().map(to_edge).chain(bare).fold(FAR_METRES, f32::min)
    }

    /// Metres to the water's edge; negative in the water.
    pub fn distance_to_water(&self, point: Vec2) -> f32 {
        let ponds = self.ponds.iter().map(|pond| point.distance(pond.at) - pond.radius);
        ponds.fold(FAR_METRES, f32::min) + 0.5 * noise(self.seed ^ 4, point / 4.0)
    }

    /// From 0 to 1: which of its two colours the grass leans to.
    pub fn grass_blend(&self, point: Vec2) -> f32 {
        0.5 + 0.35 * noise(self.seed ^ 5, point / 15.0) + 0.15 * noise(self.seed ^ 6, point / 5.0)
    }

    pub(super) fn distance_to_clearing(&self, point: Vec2) -> f32 {
        let clearings = self.clearings.iter().map(|it| point.distance(it.at) - it.radius);
        clearings.fold(FAR_METRES, f32::min)
    }
}
