//! One zone instance: its ECS world, and the schedules that are its tick.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use content::ZoneLayout;
use navigation::Walker;
use protocol::{REGION_METRES, Tick, ZoneId, cost::TickPart};

use super::{
    characters,
    combat::{Hits, Kills},
    components::{Transform, ZoneContext, ZoneRng, schedule},
    entity_ids::EntityIds,
    mode::{GameMode, ModeFactory},
    monsters::{Pathfinder, Surrounds},
    players,
    replication::{self, Publication, Regions},
    role_playing::RolePlaying,
    script_hooks::ScriptHooks,
    spatial_index::SpatialIndex,
};

pub(crate) struct Zone {
    pub(crate) world: World,
    pub(crate) mode: Box<dyn GameMode>,
    /// In the order in which they run.
    schedules: Vec<(TickPart, Schedule)>,
}

impl Zone {
    pub(crate) fn new(layout: Arc<ZoneLayout>, modes: ModeFactory, seed: u64, tick: Tick) -> Self {
        let mut mode = modes(&layout).unwrap_or_else(|| Box::new(RolePlaying::new(&layout)));
        let mut world = World::new();
        world.insert_resource(Regions::new(layout.space.metres()));
        world.insert_resource(ZoneContext { layout, tick });
        world.insert_resource(ZoneRng(fastrand::Rng::with_seed(seed)));
        world.init_resource::<EntityIds>();
        // Scripts can give orders in any zone, whatever its mode makes of them.
        world.init_resource::<SpatialIndex>();
        world.init_resource::<ScriptHooks>();
        world.init_resource::<Hits>();
        world.init_resource::<Kills>();
        world.init_resource::<Pathfinder>();
        world.init_resource::<Surrounds>();
        let intake = schedule((characters::recover, players::take_inputs).chain());
        let mut schedules = vec![(TickPart::Intake, intake)];
        schedules.extend(mode.install(&mut world));
        Self { world, mode, schedules }
    }

    /// About what it adds to a tick before any player enters, counted in monsters.
    pub(crate) fn cost(&mut self) -> usize {
        /// Running its schedules, however little there is in it.
        const FIXED: usize = 60;
        let regions = (self.layout().space.metres() / REGION_METRES).ceil().powi(2) as usize;
        let monsters = self.world.query::<&Transform>().iter(&self.world).count();
        FIXED + regions / 4 + monsters + self.mode.cost()
    }

    pub(crate) fn layout(&self) -> &Arc<ZoneLayout> {
        &self.world.resource::<ZoneContext>().layout
    }

    pub(crate) fn step(&mut self, tick: Tick, finished: &mut dyn FnMut(TickPart)) {
        self.world.resource_mut::<ZoneContext>().tick = tick;
        for (part, schedule) in &mut self.schedules {
            schedule.run(&mut self.world);
            finished(*part);
        }
        // Nothing reads the ECS's record of removals, and it grows until it is cleared.
        self.world.clear_trackers();
    }

    pub(crate) fn publish(&mut self, id: ZoneId, publication: &mut Publication) {
        self.mode.publish(&mut self.world, publication);
        let input = (id, self.mode.is_predicted(), publication);
        let published = self.world.run_system_cached_with(replication::publish, input);
        published.expect("every zone has the resources that publishing needs");
    }

    /// A random point among those at which players arrive.
    pub(crate) fn arrival(&mut self) -> Walker {
        let layout = self.layout().clone();
        layout.spawn_point(&mut self.world.resource_mut::<ZoneRng>().0)
    }
}
