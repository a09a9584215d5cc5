//! The role-playing game as a game mode: monsters, walking, combat and rigid bodies.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use content::ZoneLayout;
use protocol::{
    cost::TickPart,
    physics::{BodyId, PhysicsChanges, Pose, StepResult},
};

use super::{
    bodies::{self, Bodies},
    characters, combat,
    components::schedule,
    mode::{GameMode, ModeDigest},
    monsters, players,
    replication::{Publication, Regions},
    spatial_index,
};

pub(super) struct RolePlaying {
    /// `None` in a zone without any, which then pays nothing for them.
    bodies: Option<Bodies>,
}

impl RolePlaying {
    pub(super) fn new(layout: &Arc<ZoneLayout>) -> Self {
        Self { bodies: Bodies::new(layout) }
    }
}

impl GameMode for RolePlaying {
    fn install(&mut self, world: &mut World) -> Vec<(TickPart, Schedule)> {
        monsters::populate(world);
        let walk = (players::respawn, monsters::respawn, characters::walk);
        let fight = (
            combat::use_skills,
            combat::fly_missiles,
            combat::pulse_areas,
            combat::tick_wounds,
            combat::apply_hits,
        );
        vec![
            (TickPart::Think, schedule(monsters::think)),
            (TickPart::Paths, schedule(monsters::find_paths)),
            (TickPart::Walk, schedule(walk.chain())),
            spatial_index::index_schedule(),
            (TickPart::Fight, schedule(fight.chain())),
        ]
    }

    fn cost(&self) -> usize {
        self.bodies().len()
    }

    fn take_physics(&mut self, world: &mut World) -> PhysicsChanges {
        let Some(bodies) = &mut self.bodies else { return PhysicsChanges::default() };
        world.run_system_cached_with(bodies::touch, &mut *bodies).expect("it needs no resource");
        bodies.take_changes()
    }

    fn apply_physics(&mut self, _: &mut World, result: &StepResult) {
        self.bodies.iter_mut().for_each(|bodies| bodies.apply_physics(result));
    }

    fn has_physics(&self) -> bool {
        self.bodies.is_some()
    }

    fn is_predicted(&self) -> bool {
        true
    }

    fn publish(&mut self, world: &mut World, _: &mut Publication) {
        if let Some(bodies) = &mut self.bodies {
            bodies.publish(&mut world.resource_mut::<Regions>());
        }
    }

    fn digest(&self, _: &mut World) -> ModeDigest {
        ModeDigest { entities: 0, bodies: self.bodies.as_ref().map(Bodies::digest) }
    }

    fn bodies(&self) -> Vec<(BodyId, Pose)> {
        self.bodies.iter().flat_map(Bodies::present).collect()
    }
}
