//! Rays against the terrain and the solids, for sight, missiles, falls and the camera.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::{Placement, Space, grid::TILE_METRES, tile::Tile};

/// The height above their feet at which characters see and are seen, and missiles fly.
pub const EYE_METRES: f32 = 1.5;

#[derive(Clone, Copy, Debug)]
pub struct RayHit {
    pub point: Vec3,
    /// Out of the face's front, from whichever side it was met.
    pub normal: Vec3,
    /// `None` for the terrain.
    pub solid: Option<Placement>,
}

impl Space {
    /// Whether two characters with their feet at these points can see each other.
    #[inline]
    pub fn is_in_sight(&self, one: Vec3, other: Vec3) -> bool {
        self.is_clear(one + Vec3::Y * EYE_METRES, other + Vec3::Y * EYE_METRES)
    }

    /// Whether nothing is between two points.
    #[inline]
    pub fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        self.cast_ray(from, to).is_none()
    }

    /// The first surface within `metres` straight below `point`.
    pub fn floor_below(&self, point: Vec3, metres: f32) -> Option<RayHit> {
        self.cast_ray(point, point - Vec3::Y * metres.max(0.0))
    }

    /// The terrain's height at a point that no solid is above or below. It is far cheaper than a ray.
    #[inline]
    pub fn open_terrain_height(&self, point: Vec2) -> Option<f32> {
        let index = self.tiles_in(point, point).next().filter(|_| point.min_element() >= 0.0)?;
        self.with_tile(index, |tile| {
            let local = point - tile.origin;
            let terrain =
                tile.terrain.as_ref().filter(|_| !tile.occupancy.is_any_in(local, local))?;
            Some(terrain.height(local))
        })
    }

    /// The first thing between two points. A ray that starts under the terrain meets it at once.
    #[inline]
    pub fn cast_ray(&self, from: Vec3, to: Vec3) -> Option<RayHit> {
        self.cast_ray_among(from, to, |_| true)
    }

    /// The same, passing through the solids that are not `wanted`.
    pub fn cast_ray_among(
        &self,
        from: Vec3,
        to: Vec3,
        wanted: impl Fn(&Placement) -> bool,
    ) -> Option<RayHit> {
        // A long ray is cast in pieces, so that it looks only at the tiles along its way.
        let pieces = (from.xz().distance(to.xz()) / TILE_METRES).min(1024.0) as u32 + 1;
        (0..pieces).find_map(|piece| {
            let [from, to] =
                [piece, piece + 1].map(|end| from + (to - from) * (end as f32 / pieces as f32));
            let mut nearest = (1.0, None);
            for index in self.tiles_in(from.xz().min(to.xz()), from.xz().max(to.xz())) {
                self.with_tile(index, |tile| self.cast_in(tile, from, to, &wanted, &mut nearest));
            }
            nearest.1
        })
    }

    /// The nearest point of any solid, if one is within `metres`. The terrain does not count.
    pub fn nearest_solid(&self, point: Vec3, metres: f32) -> Option<Vec3> {
        let mut nearest = None;
        let mut within = metres;
        for index in self.tiles_in(point.xz() - metres, point.xz() + metres) {
            self.with_tile(index, |tile| {
                for (solid, [min, max]) in tile.solids.iter().zip(&tile.bounds) {
                    if point.max(*min).min(*max).distance_squared(point) < within * within
                        && let Some(found) =
                            solid.nearest(self.settings().shape(solid), point, within)
                    {
                        within = found.distance(point);
                        nearest = Some(found);
                    }
                }
            });
        }
        nearest
    }

    /// Replaces `nearest`, a share of the way and what is there, if the ray meets something sooner.
    #[inline]
    fn cast_in(
        &self,
        tile: &Tile,
        from: Vec3,
        to: Vec3,
        wanted: impl Fn(&Placement) -> bool,
        nearest: &mut (f32, Option<RayHit>),
    ) {
        let travel = to - from;
        if let Some(terrain) = &tile.terrain {
            let local = from - crate::at_height(tile.origin, 0.0);
            let shares = shares_within_tile(local.xz(), travel.xz());
            let is_crossed = shares[0] <= shares[1].min(nearest.0);
            if let Some(share) = is_crossed
                .then(|| terrain.cast(local, travel, [shares[0], shares[1].min(nearest.0)]))
                .flatten()
            {
                let normal = terrain.normal(local.xz() + travel.xz() * share);
                *nearest =
                    (share, Some(RayHit { point: from + travel * share, normal, solid: None }));
            }
        }
        let low = from.min(to);
        let high = from.max(to);
        if !tile.occupancy.is_any_in(low.xz() - tile.origin, high.xz() - tile.origin) {
            return;
        }
        for (solid, [min, max]) in tile.solids.iter().zip(&tile.bounds) {
            if (low.cmple(*max) & high.cmpge(*min)).all()
                && wanted(solid)
                && let Some((share, normal)) =
                    solid.cast(self.settings().shape(solid), from, travel, nearest.0)
            {
                *nearest = (
                    share,
                    Some(RayHit { point: from + travel * share, normal, solid: Some(*solid) }),
                );
            }
        }
    }
}

/// The shares of `travel` at which it enters and leaves the tile whose corner is the origin.
#[inline]
fn shares_within_tile(from: Vec2, travel: Vec2) -> [f32; 2] {
    let is_still = travel.cmpeq(Vec2::ZERO);
    let west_north = -from / travel;
    let east_south = (TILE_METRES - from) / travel;
    let enters = Vec2::select(is_still, Vec2::ZERO, west_north.min(east_south));
    let leaves = Vec2::select(is_still, Vec2::ONE, west_north.max(east_south));
    [enters.max_element().max(0.0), leaves.min_element().min(1.0)]
}
