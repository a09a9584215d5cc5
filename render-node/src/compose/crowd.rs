//! Everyone whom a view does not draw itself. All the views of a zone share them.

use std::sync::Arc;

use content::Pack;
use glam::Vec3;
use protocol::{EntityId, TICK_SECONDS, limits::FAR_METRES};
use renderer::scene::{Crowd, CrowdMember, CrowdSource, Scene};
use replica::{TickTime, ZoneReplica};

use super::{
    characters::{CharacterInfo, Stance, dressed},
    visibility::is_present,
};

/// A zone at one moment.
struct ZoneCrowd {
    zone: Arc<ZoneReplica>,
    pack: Arc<Pack>,
    time: TickTime,
}

impl CrowdSource for ZoneCrowd {
    fn members(&self, wanted: &dyn Fn(Vec3) -> bool, add: &mut dyn FnMut(CrowdMember)) {
        let Self { zone, pack, time } = self;
        for seen in zone
            .all_seen()
            .filter(|seen| is_present(seen.entity, *time) && wanted(seen.entity.position()))
        {
            let Some(info) = CharacterInfo::of(seen.entity, pack) else { continue };
            let (feet, radians) = seen.pose_at(*time);
            let (next, _) = seen.pose_at(time.plus(1.0));
            // A teleport is no velocity.
            let step =
                Some(next - feet).filter(|step| step.length_squared() < 1.0).unwrap_or_default();
            let stance =
                Stance { feet, radians, time: *time, stride: seen.stride_at(*time), sinks: true };
            let id = crowd_id(seen.entity.id);
            dressed(seen.entity, &info, pack, stance, true, |actor| {
                add(CrowdMember { id, velocity: step / TICK_SECONDS, actor })
            });
        }
    }
}

/// The crowd at the last whole tick, or for a view that is `fast` at the last half of one.
pub(super) fn at(zone: &Arc<ZoneReplica>, pack: &Arc<Pack>, now: TickTime, is_fast: bool) -> Crowd {
    let is_half = is_fast && now.fraction >= 0.5;
    let time = TickTime { fraction: if is_half { 0.5 } else { 0.0 }, ..now };
    Crowd {
        zone: zone.id(),
        moment: now.tick.0 << 1 | u32::from(is_half),
        source: Arc::new(ZoneCrowd { zone: zone.clone(), pack: pack.clone(), time }),
        ahead_seconds: (now.fraction - time.fraction) * TICK_SECONDS,
        replaced: Vec::new(),
    }
}

pub(super) fn crowd_id(id: EntityId) -> u32 {
    id.slot() as u32
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CharacterCounts {
    /// Within the frustum, and the far ring.
    pub in_view: usize,
    /// Those of them that the scene has, itself or in its crowd.
    pub drawn: usize,
}

impl CharacterCounts {
    /// It looks at everyone, and so is for measuring. `near` are the characters among the scene's own actors.
    pub fn of(scene: &Scene, near: &[EntityId], zone: &ZoneReplica, time: TickTime) -> Self {
        let mut drawn: rustc_hash::FxHashSet<_> = near.iter().copied().map(crowd_id).collect();
        if let Some(crowd) = &scene.crowd {
            crowd.source.members(&|_| true, &mut |member| {
                drawn.extend(Some(member.id).filter(|id| !crowd.replaced.contains(id)));
            });
        }
        let camera = &scene.camera;
        let mut counts = Self::default();
        for seen in zone
            .all_seen()
            .filter(|it| it.entity.appearance.kind.is_character() && is_present(it.entity, time))
        {
            let (feet, _) = seen.pose_at(time);
            if feet.distance(camera.subject) <= FAR_METRES
                && camera.visible_depth(feet + Vec3::Y, 1.0).is_some()
            {
                counts.in_view += 1;
                counts.drawn += usize::from(drawn.contains(&crowd_id(seen.entity.id)));
            }
        }
        counts
    }
}
