//! One zone instance: an ECS world of its own, and the schedule that is its tick.

mod index;
mod roster;

use std::sync::Arc;

use bevy_ecs::{
    prelude::*,
    schedule::{LogLevel, ScheduleBuildSettings},
    system::ScheduleSystem,
};
use content::{Layout, Pack};
use glam::Vec2;
use protocol::{Facing, REGION_METRES, Tick, cost::TickPart, frame::Appearance};

pub(crate) use self::{
    index::{Allegiance, Index, Presence},
    roster::{Id, Roster},
};
use crate::{arcade, bodies::Bodies, characters, combat, monsters, players, replication};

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
    pub(crate) bodies: Option<Bodies>,
    /// In the order in which they run.
    parts: Vec<(TickPart, Schedule)>,
}

impl Zone {
    pub(crate) fn new(layout: Arc<Layout>, seed: u64, tick: Tick) -> Self {
        let bodies = Bodies::new(&layout);
        let court = arcade::Court::new(&layout);
        let mut world = World::new();
        world.insert_resource(replication::Regions::new(layout.terrain.metres()));
        world.insert_resource(Setting { layout, tick });
        world.insert_resource(Dice(fastrand::Rng::with_seed(seed)));
        world.init_resource::<Roster>();
        world.init_resource::<Index>();
        world.init_resource::<crate::scripted::Cueing>();
        world.init_resource::<combat::Blows>();
        world.init_resource::<combat::Kills>();
        world.init_resource::<monsters::Pathfinder>();
        monsters::populate(&mut world);
        let parts = if court.is_some() { running_a_maze() } else { walking_and_fighting() };
        court.into_iter().for_each(|court| world.insert_resource(court));
        Self { world, bodies, parts }
    }

    /// About what it adds to a tick before any player enters, counted in monsters.
    pub(crate) fn cost(&mut self) -> usize {
        /// Running its schedules, however little there is in it.
        const FIXED: usize = 60;
        const MAZE: usize = 25;
        let regions = (self.layout().terrain.metres() / REGION_METRES).ceil().powi(2) as usize;
        let monsters = self.world.query::<&Body>().iter(&self.world).count();
        FIXED
            + if self.has_maze() { MAZE } else { 0 }
            + regions / 4
            + monsters
            + self.bodies.as_ref().map_or(0, |bodies| bodies.present().count())
    }

    pub(crate) fn has_maze(&self) -> bool {
        self.world.contains_resource::<arcade::Court>()
    }

    pub(crate) fn layout(&self) -> &Arc<Layout> {
        &self.world.resource::<Setting>().layout
    }

    pub(crate) fn step(&mut self, tick: Tick, finished: &mut dyn FnMut(TickPart)) {
        self.world.resource_mut::<Setting>().tick = tick;
        for (part, schedule) in &mut self.parts {
            schedule.run(&mut self.world);
            finished(*part);
        }
        // Nothing reads the ECS's record of removals, and it grows until it is cleared.
        self.world.clear_trackers();
    }

    pub(crate) fn arrival(&mut self) -> Vec2 {
        let layout = self.layout().clone();
        layout.arrival(&mut self.world.resource_mut::<Dice>().0)
    }
}

fn walking_and_fighting() -> Vec<(TickPart, Schedule)> {
    let fight = (
        combat::use_skills,
        combat::fly_missiles,
        combat::pulse_areas,
        combat::fester,
        combat::land_blows,
    );
    vec![
        (TickPart::Intake, schedule((characters::recover, players::take_inputs).chain())),
        (TickPart::Think, schedule(monsters::think)),
        (TickPart::Paths, schedule(monsters::find_paths)),
        (TickPart::Walk, schedule((players::respawn, monsters::respawn, characters::walk).chain())),
        (TickPart::Index, schedule(index::rebuild)),
        (TickPart::Fight, schedule(fight.chain())),
    ]
}

fn running_a_maze() -> Vec<(TickPart, Schedule)> {
    vec![
        (TickPart::Intake, schedule((characters::recover, players::take_inputs).chain())),
        (TickPart::Think, schedule(arcade::play)),
        (TickPart::Walk, schedule(arcade::drive)),
        (TickPart::Index, schedule(index::rebuild)),
    ]
}

fn schedule<M>(systems: impl IntoScheduleConfigs<ScheduleSystem, M>) -> Schedule {
    let mut schedule = Schedule::default();
    // Two systems that could run in either order would make a replay depend on which did.
    schedule.set_build_settings(ScheduleBuildSettings {
        ambiguity_detection: LogLevel::Error,
        ..Default::default()
    });
    schedule.add_systems(systems);
    schedule
}
