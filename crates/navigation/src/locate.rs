//! Finding the place on the mesh that a point stands for.

use glam::{Vec2, Vec3, Vec3Swizzles};
use protocol::Point;

use crate::{Space, Walker, at_height};

/// A point within this of a walkable surface is on it.
const SNAP_METRES: f32 = 1.0;

/// The mesh keeps clear of walls and edges, so it may end this far short of the surface.
const MARGIN_METRES: f32 = 0.75;

/// A point that is moved onto the mesh goes this far in, so that rounding cannot put it outside.
const INSET_METRES: f32 = 0.02;

/// A room is taken for the inside of a solid only if its walls are within this.
const SOLID_METRES: f32 = 64.0;

impl Space {
    /// Where a character who is put at `point` stands. Without a height, that is the lowest place there.
    pub fn locate(&self, point: impl Into<Point>) -> Option<Walker> {
        let point = point.into();
        let floors = self.floors(point.xz).into_iter();
        let exact = match point.y {
            Some(y) => floors
                .filter(|floor| (floor.position.y - y).abs() <= SNAP_METRES)
                .min_by_key(|floor| (floor.position.y - y).abs().to_bits()),
            None => self.lowest(floors.collect()),
        };
        exact.or_else(|| {
            self.nearest(point, SNAP_METRES + MARGIN_METRES, None)
                .filter(|near| point.y.is_none_or(|y| (near.position.y - y).abs() <= SNAP_METRES))
        })
    }

    /// Each place to stand that is straight above or below `point`, from the lowest up.
    pub fn floors(&self, point: Vec2) -> Vec<Walker> {
        let mut floors: Vec<Walker> = Vec::new();
        for index in self.tiles_in(point, point) {
            self.with_tile(index, |tile| {
                let local = point - tile.origin;
                let numbered = tile.polygons.iter().zip(0..=u16::MAX);
                let under = numbered.filter(|(polygon, _)| polygon.contains(local));
                floors.extend(under.map(|(_, number)| Walker::on(tile, number, local)));
            });
        }
        floors.sort_by(|a, b| a.position.y.total_cmp(&b.position.y));
        // A point on an edge is in the polygons on both sides.
        floors.dedup_by(|a, b| a.position.y - b.position.y < SNAP_METRES / 2.0);
        floors
    }

    /// The nearest place to stand within `metres` of `point`, among those that `from` can walk to.
    pub fn nearest(
        &self,
        point: impl Into<Point>,
        metres: f32,
        from: Option<&Walker>,
    ) -> Option<Walker> {
        let point = point.into();
        let island = from.map(|from| self.island(&from.tile, from.polygon));
        let mut best = None;
        // The distance, and then the height.
        let mut bound = (metres, f32::MAX);
        let mut reach = metres.min(SNAP_METRES * 2.0);
        loop {
            for index in self.tiles_in(point.xz - reach, point.xz + reach) {
                self.with_tile(index, |tile| {
                    let local = point.xz - tile.origin;
                    for (polygon, number) in tile.polygons.iter().zip(0..=u16::MAX) {
                        if island.is_some_and(|island| island != self.island(tile, number)) {
                            continue;
                        }
                        let mut nearest = polygon.nearest(local);
                        if nearest != local {
                            nearest = nearest.move_towards(polygon.centre(), INSET_METRES);
                        }
                        let position = tile.position(number, nearest);
                        let rank = (point.distance(position), position.y);
                        if rank < bound {
                            bound = rank;
                            best = Some(Walker::on(tile, number, nearest));
                        }
                    }
                });
            }
            // The search widens in steps, so that a near answer unpacks few tiles.
            if bound.0 <= reach || reach >= metres || reach > self.metres() * 2.0 {
                return best;
            }
            reach = (reach * 4.0).min(bound.0);
        }
    }

    /// The ground that a hollow solid covers is on the mesh too, and nobody means that.
    fn lowest(&self, mut floors: Vec<Walker>) -> Option<Walker> {
        let is_open = |floor: &Walker| floors.len() == 1 || !self.is_inside_solid(floor.position);
        let chosen = floors.iter().position(is_open).unwrap_or(0);
        (chosen < floors.len()).then(|| floors.swap_remove(chosen))
    }

    /// Whether someone at `feet` would see only the backs of faces, above and all around.
    pub fn is_inside_solid(&self, feet: Vec3) -> bool {
        let eye = at_height(feet.xz(), feet.y + 1.0);
        [Vec3::Y, Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].into_iter().all(|direction| {
            let hit = self.cast_ray(eye, eye + direction * SOLID_METRES);
            hit.is_some_and(|hit| hit.normal.dot(direction) > 0.0)
        })
    }
}
