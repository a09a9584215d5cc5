//! Which floor the points of a zone's file are on.

use glam::{Vec2, Vec3, Vec3Swizzles};
use navigation::{Space, Walker, at_height};
use protocol::Point;

use super::ground::Ground;

/// Two points whose heights differ by no more than this are on one storey. A jump stays within it.
pub const STOREY_METRES: f32 = 2.0;

#[derive(Clone, Copy)]
pub(crate) struct Floors<'a> {
    pub(crate) space: &'a Space,
    pub(crate) ground: &'a Ground,
}

impl Floors<'_> {
    /// The point, on its floor if it has one. It is not moved across the map, since a villager may
    /// stand behind a counter.
    pub(crate) fn resolve(self, point: Point) -> Vec3 {
        let near = self.space.locate(point).map(|footing| footing.position());
        let exact = near.filter(|near| near.xz() == point.xz);
        let terrain = || self.space.settings().terrain.map(|_| self.ground.height(point.xz));
        let beside = near.map(|near| self.height_near(point.xz, near));
        at_height(
            point.xz,
            exact.map(|exact| exact.y).or(beside).or(point.y).or_else(terrain).unwrap_or(0.0),
        )
    }

    /// The place to stand at `point`, or else the nearest within `radius` of it.
    pub(crate) fn footing(self, point: Point, radius: f32) -> Option<Walker> {
        self.space.locate(point).or_else(|| self.space.nearest(point, radius, None))
    }

    /// The height of the floor at `point`, on the storey of `near`. Over a drop or in a wall, that of `near`.
    pub(crate) fn height_near(self, point: Vec2, near: Vec3) -> f32 {
        let reach = 0.5 + point.distance(near.xz());
        let top = at_height(point, near.y + reach.min(STOREY_METRES - 0.1));
        if let Some(height) = self.space.open_terrain_height(point) {
            return if height < top.y - reach * 2.0 { near.y } else { height.min(top.y + reach) };
        }
        match self.space.floor_below(top, reach * 2.0) {
            Some(floor) if floor.solid.is_none() => self.terrain_above(floor.point, reach),
            // The top of a simple collider is no floor.
            Some(floor)
                if floor.solid.is_some_and(|solid| {
                    solid.footprint(self.space.settings().shape(&solid)).is_none()
                }) =>
            {
                floor.point.y
            }
            _ => near.y,
        }
    }

    /// A ray that starts under the terrain stops where it starts.
    fn terrain_above(self, point: Vec3, reach: f32) -> f32 {
        self.space
            .floor_below(point + Vec3::Y * reach, reach + 0.01)
            .filter(|floor| floor.solid.is_none())
            .map_or(point.y, |floor| floor.point.y)
    }

    /// Whether `point` is in a circle on the floor. One on the terrain follows that up and down.
    #[inline]
    pub(crate) fn is_within(self, centre: Vec3, radius: f32, point: Vec3) -> bool {
        let is_on_terrain =
            |point: Vec3| (point.y - self.ground.height(point.xz())).abs() <= STOREY_METRES;
        point.xz().distance_squared(centre.xz()) <= radius * radius
            && ((point.y - centre.y).abs() <= STOREY_METRES
                || self.space.settings().terrain.is_some()
                    && is_on_terrain(point)
                    && is_on_terrain(centre))
    }
}
