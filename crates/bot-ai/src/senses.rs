//! What a bot perceives.

use glam::Vec3;
use protocol::frame::EntityKind;
use replica::{Avatar, Entity, TickTime, ZoneReplica};

/// All that a bot knows in one tick.
#[derive(Clone, Copy)]
pub(crate) struct Senses<'a> {
    pub(crate) avatar: &'a Avatar,
    pub(crate) zone: &'a ZoneReplica,
    pub(crate) time: TickTime,
    /// Ticks that the bot has played. Its deadlines are counted in these.
    pub(crate) age: u32,
}

impl<'a> Senses<'a> {
    pub(crate) fn here(self) -> Vec3 {
        self.avatar.position()
    }

    pub(crate) fn metres_to(self, point: Vec3) -> f32 {
        self.here().distance(point)
    }

    /// The other living players within `metres`.
    pub(crate) fn players(self, metres: f32) -> impl Iterator<Item = &'a Entity> {
        let own = self.avatar.attached.entity;
        self.zone.near(self.here(), metres).filter(move |entity| {
            matches!(entity.appearance.kind, EntityKind::Player { .. })
                && entity.id != own
                && entity.is_alive()
        })
    }
}
