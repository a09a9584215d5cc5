//! Circles on the ground that strike, or heal, in pulses.

use bevy_ecs::prelude::*;
use content::{Skill, SkillShape};
use protocol::{
    frame::{Conditions, Status},
    ticks_in,
};

use super::hits::Hits;
use crate::sim::{
    characters::Allegiance,
    components::{Transform, ZoneContext},
    entity_ids::{EntityIds, NetId},
    spatial_index::{SpatialIndex, TargetSearch},
};

#[derive(Component)]
pub(crate) struct Area {
    allegiance: Allegiance,
    skill: u8,
    wait_ticks: u16,
    pulses_left: u16,
    has_struck: bool,
}

impl Area {
    pub(super) fn new(allegiance: Allegiance, skill: u8, delay_ticks: u16, pulses: u16) -> Self {
        Self { allegiance, skill, wait_ticks: delay_ticks, pulses_left: pulses, has_struck: false }
    }

    /// Whether it pulsed in the tick that has just run. `skill` is its own.
    pub(crate) fn has_just_struck(&self, skill: &Skill) -> bool {
        let SkillShape::Circle { every, .. } = skill.shape else { return false };
        self.has_struck && self.wait_ticks + 1 == ticks_in(every)
    }

    pub(crate) fn status(&self) -> Status {
        let conditions = Conditions::default().with(Conditions::WARNING, !self.has_struck);
        Status { conditions, ..Status::default() }
    }
}

/// An area stays for one more interval after its last pulse, so that the pulse can be seen.
pub(crate) fn pulse_areas(
    mut commands: Commands,
    context: Res<ZoneContext>,
    index: Res<SpatialIndex>,
    mut entity_ids: ResMut<EntityIds>,
    mut hits: ResMut<Hits>,
    mut areas: Query<(Entity, &NetId, &mut Area, &Transform)>,
) {
    for (entity, id, mut area, transform) in &mut areas {
        if area.wait_ticks > 0 {
            area.wait_ticks -= 1;
            continue;
        }
        let skill = &context.pack().skills[area.skill];
        let (SkillShape::Circle { radius, every, .. }, 1..) = (skill.shape, area.pulses_left)
        else {
            entity_ids.release(*id);
            commands.entity(entity).despawn();
            continue;
        };
        let allegiance = area.allegiance;
        let centre = transform.position;
        let search =
            TargetSearch { centre, radius, rewind: 0, allegiance, friends: skill.is_friendly() };
        hits.strike_area(&index, &context.layout.space, search, area.skill, |_, _| true);
        area.wait_ticks = ticks_in(every) - 1;
        area.pulses_left -= 1;
        area.has_struck = true;
    }
}
