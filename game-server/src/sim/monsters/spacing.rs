//! Spreading a foe's attackers round it. Each claims the arc that it stands in, and one that finds
//! its arc taken steps sideways towards a free one.

use bevy_ecs::prelude::*;
use glam::Vec2;
use protocol::{EntityId, Facing};

const SECTORS: u32 = u32::BITS;

/// The share of its speed at which a monster steps aside.
const SIDESTEP_SPEED: f32 = 0.6;

/// For each entity's slot, a bit for each sector around it that is taken in this tick.
#[derive(Resource, Default)]
pub(crate) struct Surrounds(Vec<u32>);

impl Surrounds {
    pub(super) fn clear(&mut self) {
        self.0.fill(0);
    }

    /// Claims a place for a body of `radius` at `offset` from `foe`, or gives the way towards one.
    /// When all are taken it stays where it is.
    #[inline]
    pub(super) fn claim(&mut self, foe: EntityId, offset: Vec2, radius: f32) -> Vec2 {
        self.0.resize(self.0.len().max(foe.slot() + 1), 0);
        let taken = &mut self.0[foe.slot()];
        let share_of_circle = radius / (std::f32::consts::PI * offset.length().max(radius));
        let width = (share_of_circle * SECTORS as f32) as u32 + 1;
        let middle = u32::from(Facing::towards(offset).0) * SECTORS / 256;
        let arc = ((1_u32 << width) - 1).rotate_left(middle).rotate_right(width / 2);
        if *taken & arc == 0 {
            *taken |= arc;
            return Vec2::ZERO;
        }
        let turns = (1..=SECTORS / 2)
            .flat_map(|turn| [(arc.rotate_left(turn), -1.0), (arc.rotate_right(turn), 1.0)]);
        let Some((free, way)) = { turns }.find(|(arc, _)| *taken & arc == 0) else {
            return Vec2::ZERO;
        };
        *taken |= free;
        offset.normalize_or(Vec2::Y).perp() * way * SIDESTEP_SPEED
    }
}
