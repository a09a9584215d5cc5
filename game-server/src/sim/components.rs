//! What every system shares: the zone's context, the components that all entities have, and schedules.

use std::sync::Arc;

use bevy_ecs::{
    prelude::*,
    schedule::{LogLevel, ScheduleBuildSettings},
    system::ScheduleSystem,
};
use content::{Pack, ZoneLayout};
use glam::Vec3;
use navigation::Walker;
use protocol::{
    Cell, Facing, RegionPosition, Tick,
    frame::{Appearance, Status},
};

/// Where and when the rules are running.
#[derive(Resource)]
pub struct ZoneContext {
    pub layout: Arc<ZoneLayout>,
    pub(crate) tick: Tick,
}

impl ZoneContext {
    pub(crate) fn pack(&self) -> &Pack {
        self.layout.pack()
    }
}

/// The zone's only source of chance.
#[derive(Resource)]
pub struct ZoneRng(pub fastrand::Rng);

#[derive(Component, Clone, Copy)]
#[require(LastPublished)]
pub struct Transform {
    pub position: Vec3,
    pub facing: Facing,
}

/// Where a character is on the navigation mesh. Walking moves this, and its [`Transform`] follows.
#[derive(Component, Clone)]
pub(crate) struct Footing(pub(crate) Walker);

impl Footing {
    /// Puts a character somewhere else.
    pub(crate) fn teleport(&mut self, transform: &mut Transform, to: Walker) {
        transform.position = to.position();
        self.0 = to;
    }
}

#[derive(Component)]
pub(crate) struct Visual(pub(crate) Appearance);

/// What replicas were last told of an entity. The rules never read it.
#[derive(Component, Default)]
pub(crate) struct LastPublished(pub(crate) Option<PublishedState>);

#[derive(Clone, Copy)]
pub(crate) struct PublishedState {
    pub(crate) cell: Cell,
    pub(crate) spot: RegionPosition,
    pub(crate) facing: Facing,
    pub(crate) status: Status,
}

pub fn schedule<M>(systems: impl IntoScheduleConfigs<ScheduleSystem, M>) -> Schedule {
    let mut schedule = Schedule::default();
    // Two systems that could run in either order would make a replay depend on which did.
    schedule.set_build_settings(ScheduleBuildSettings {
        ambiguity_detection: LogLevel::Error,
        ..Default::default()
    });
    schedule.add_systems(systems);
    schedule
}
