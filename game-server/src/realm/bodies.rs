//! What passes between the zones' loose objects and physics.

use protocol::{
    ZoneId,
    cost::TickPart,
    physics::{BodyId, Pose, Stepped},
};

use super::Realm;
use crate::{arcade, bodies};

impl Realm {
    /// Every body that is in a zone now, in the order of their ids.
    pub fn bodies(&mut self, zone: ZoneId) -> Vec<(BodyId, Pose)> {
        let bodies = self.zones.get_mut(zone).and_then(|zone| zone.bodies.as_ref());
        bodies.map(|bodies| bodies.present().collect()).unwrap_or_default()
    }

    /// The zone may have closed while the step ran.
    pub(super) fn follow_physics(&mut self, zone: ZoneId, result: &Stepped) {
        let Some(zone) = self.zones.get_mut(zone) else { return };
        if let Some(bodies) = &mut zone.bodies {
            bodies.follow(result);
        } else if zone.has_maze() {
            zone.world.run_system_cached_with(arcade::follow, result).expect("it has a court");
        }
    }

    /// Works out what this tick did to each zone's bodies, for physics to carry out.
    pub(super) fn touch_bodies(&mut self, finished: &mut dyn FnMut(TickPart)) {
        for (id, zone) in self.zones.iter_mut() {
            if let Some(mut court) = zone.world.get_resource_mut::<arcade::Court>() {
                self.output.physics.push((id, std::mem::take(&mut court.changes)));
            }
            let Some(bodies) = zone.bodies.as_mut() else { continue };
            let touched = zone.world.run_system_cached_with(bodies::touch, &mut *bodies);
            touched.expect("it needs no resource");
            self.output.physics.push((id, bodies.take_changes()));
            finished(TickPart::Fight);
        }
    }
}
