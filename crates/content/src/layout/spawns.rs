//! Where players and monsters are put.

use glam::{Vec2, Vec3, Vec3Swizzles};
use navigation::Walker;
use protocol::Point;

use super::{Portal, ZoneLayout};
use crate::zone::PORTAL_MARGIN_METRES;

/// Random points that are tried in a search for free ground, before it looks in half the radius.
const ATTEMPTS: usize = 12;

impl ZoneLayout {
    /// Somewhere for a player to arrive.
    pub fn spawn_point(&self, random: &mut fastrand::Rng) -> Walker {
        self.free_point(self.start_position, self.start.spread, &self.start_footing, random)
    }

    /// Where a character who is put at `point` stands, unless that is nowhere or within a solid.
    pub fn footing(&self, point: impl Into<Point>) -> Option<Walker> {
        let footing = self.space.locate(point)?;
        let is_open = self.space.is_connected(&footing, &self.start_footing)
            || !self.space.is_inside_solid(footing.position());
        is_open.then_some(footing)
    }

    /// Each monster's position in [`crate::Pack::monsters`], and its home.
    pub fn monster_spawns(&self, random: &mut fastrand::Rng) -> Vec<(u8, Walker)> {
        let camps = &self.zone().camps;
        let roaming = camps.iter().filter(|camp| camp.at.is_none());
        let roaming: u64 = roaming.map(|camp| u64::from(camp.count)).sum();
        let wanted = self.spec.monsters.map_or(roaming, u64::from);
        let mut homes = Vec::new();
        let mut roaming_so_far = 0;
        for camp in camps {
            let mut count = u64::from(camp.count);
            let (centre, radius) = match camp.at {
                Some(at) => (self.resolve(Point { xz: at.xz * self.stretch, ..at }), camp.radius),
                None => {
                    // Scaling the running total makes the shares add up exactly.
                    let before = roaming_so_far * wanted / roaming;
                    roaming_so_far += count;
                    count = roaming_so_far * wanted / roaming - before;
                    (self.start_position, f32::INFINITY)
                }
            };
            let monster = camp.monster.index() as u8;
            let start = &self.start_footing;
            let fallback = self
                .space
                .nearest(centre, f32::INFINITY, Some(start))
                .unwrap_or_else(|| start.clone());
            homes.extend(
                (0..count).map(|_| (monster, self.free_point(centre, radius, &fallback, random))),
            );
        }
        homes
    }

    /// A place within `radius` of `centre` that is in no portal, and that can be walked to from `fallback`.
    fn free_point(
        &self,
        centre: Vec3,
        radius: f32,
        fallback: &Walker,
        random: &mut fastrand::Rng,
    ) -> Walker {
        let metres = self.space.metres();
        let is_clear = |floor: &Walker| {
            let is_in = |it: &Portal| {
                self.is_within(it.at, it.radius + PORTAL_MARGIN_METRES, floor.position())
            };
            self.space.is_connected(floor, fallback) && !self.portals.iter().any(is_in)
        };
        // A circle that takes in the whole zone takes in all its storeys.
        let is_everywhere = radius >= metres / 2.0;
        let narrowing = std::iter::successors(Some(radius.min(metres * 1.5)), |radius| {
            Some(radius / 2.0).filter(|half| *half > 1.0)
        });
        // The circle may all be in a prop or a portal.
        let widening = [2.0, 4.0, 8.0, 20.0].into_iter().filter(|wider| *wider > radius);
        for radius in narrowing.chain(widening).flat_map(|radius| [radius; ATTEMPTS]) {
            let min = (centre.xz() - radius).max(Vec2::ZERO);
            let max = (centre.xz() + radius).min(Vec2::splat(metres));
            let point = min + (max - min) * Vec2::new(random.f32(), random.f32());
            let mut floors = if point.distance(centre.xz()) <= radius {
                self.space.floors(point)
            } else {
                Vec::new()
            };
            floors.retain(|floor| {
                is_clear(floor)
                    && (is_everywhere || self.is_within(centre, radius, floor.position()))
            });
            match floors.len() {
                0 => {}
                1 => return floors.remove(0),
                count => return floors.swap_remove(random.usize(..count)),
            }
        }
        fallback.clone()
    }
}
