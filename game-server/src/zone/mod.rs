//! One zone instance: an ECS world of its own, and the schedule that is its tick.

mod index;
mod roster;

use std::sync::Arc;

use bevy_ecs::{
    prelude::*,
    schedule::{LogLevel, ScheduleBuildSettings},
};
use content::{Layout, Pack};
use glam::Vec2;
use protocol::{Facing, Tick, frame::Appearance};

pub(crate) use self::{
    index::{Allegiance, Index, Presence},
    roster::{Id, Roster},
};
use crate::{characters, combat, monsters, players, replication};

/// Where and when the rules are running.
#[derive(Resource)]
pub(crate) struct Setting {
    pub(crate) layout: Arc<Layout>,
    pub(crate) tick: Tick,
}

impl Setting {
    pub(crate) fn pack(&self) -> &Pack {
        self.layout.pack()
    }
}

/// The zone's only source of chance.
#[derive(Resource)]
pub(crate) struct Dice(pub(crate) fastrand::Rng);

#[derive(Component, Clone, Copy)]
#[require(replication::Published)]
pub(crate) struct Body {
    pub(crate) position: Vec2,
    pub(crate) facing: Facing,
}

#[derive(Component)]
pub(crate) struct Looks(pub(crate) Appearance);

pub(crate) struct Zone {
    pub(crate) world: World,
    schedule: Schedule,
}

impl Zone {
    pub(crate) fn new(layout: Arc<Layout>, seed: u64, tick: Tick) -> Self {
        let mut world = World::new();
        world.insert_resource(replication::Regions::new(layout.terrain.metres()));
        world.insert_resource(Setting { layout, tick });
        world.insert_resource(Dice(fastrand::Rng::with_seed(seed)));
        world.init_resource::<Roster>();
        world.init_resource::<Index>();
        world.init_resource::<combat::Blows>();
        world.init_resource::<combat::Kills>();
        world.init_resource::<monsters::Pathfinder>();
        monsters::populate(&mut world);

        let mut schedule = Schedule::default();
        // Two systems that could run in either order would make a replay depend on which did.
        schedule.set_build_settings(ScheduleBuildSettings {
            ambiguity_detection: LogLevel::Error,
            ..Default::default()
        });
        let intake = (characters::recover, players::take_inputs);
        let think = (monsters::think, monsters::find_paths);
        let fight = (
            combat::use_skills,
            combat::fly_missiles,
            combat::pulse_areas,
            combat::fester,
            combat::land_blows,
        );
        let revive = (players::respawn, monsters::respawn);
        schedule.add_systems(
            (
                intake.chain(),
                think.chain(),
                revive.chain(),
                characters::walk,
                index::rebuild,
                fight.chain(),
            )
                .chain(),
        );
        Self { world, schedule }
    }

    pub(crate) fn layout(&self) -> &Arc<Layout> {
        &self.world.resource::<Setting>().layout
    }

    pub(crate) fn step(&mut self, tick: Tick) {
        self.world.resource_mut::<Setting>().tick = tick;
        self.schedule.run(&mut self.world);
        // Nothing reads the ECS's record of removals, and it grows until it is cleared.
        self.world.clear_trackers();
    }

    pub(crate) fn arrival(&mut self) -> Vec2 {
        let layout = self.layout().clone();
        layout.arrival(&mut self.world.resource_mut::<Dice>().0)
    }
}
