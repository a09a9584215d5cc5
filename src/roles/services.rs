//! The services of a process that depend on the content pack, and restart when that changes.

use std::sync::Arc;

use bus::Bus;
use content::Pack;
use game_server::{StartError, World, WorldSettings};
use render_node::{NodeSettings, RenderNode};
use store::Store;
use telemetry::Telemetry;
use tokio_util::task::AbortOnDropHandle;

use super::bots::BotSettings;
use crate::output::BadInput;

/// Which services a process runs.
#[derive(Default)]
pub(super) struct ServiceSettings {
    pub(super) node: Option<NodeSettings>,
    pub(super) world: Option<WorldSetup>,
    pub(super) bots: Option<BotSettings>,
}

pub(super) struct WorldSetup {
    pub(super) settings: WorldSettings,
    pub(super) store: Store,
}

pub(super) struct RunningServices {
    pub(super) pack: Arc<Pack>,
    pub(super) node: Option<RenderNode>,
    world: Option<World>,
    bots: Option<AbortOnDropHandle<()>>,
}

impl ServiceSettings {
    /// Only the first start records, since a recording holds one pack.
    pub(super) async fn start(
        &mut self,
        pack: Arc<Pack>,
        bus: &Bus,
        telemetry: &Telemetry,
    ) -> anyhow::Result<RunningServices> {
        let mut services =
            RunningServices { pack: pack.clone(), node: None, world: None, bots: None };
        if let Some(settings) = self.node.clone() {
            let bus = bus.as_module(protocol::calls::node::MODULE);
            services.node = Some(RenderNode::start(settings, &bus, pack.clone(), telemetry).await?);
        }
        if let Some(WorldSetup { settings, store }) = &mut self.world {
            let settings = WorldSettings { record: settings.record.take(), ..settings.clone() };
            let world = World::start(settings, bus, pack.clone(), store.clone(), telemetry).await;
            services.world = Some(world.map_err(|error| match error {
                StartError::NoSuchZone(..) | StartError::Modules(_) | StartError::Recording(..) => {
                    BadInput::of(error)
                }
                error => error.into(),
            })?);
        }
        if let Some(bots) = self.bots.clone() {
            services.bots = Some(bots.start(bus, pack).await?);
        }
        Ok(services)
    }

    /// A drained node stays drained, and a zone that `pack` lacks does not stop its world.
    pub(super) fn carry_over(&mut self, last: &RunningServices, pack: &Pack) {
        if let Some((settings, node)) = self.node.as_mut().zip(last.node.as_ref()) {
            settings.drain_state = node.drain_state();
        }
        if let Some(WorldSetup { settings, .. }) = &mut self.world {
            settings.zones.retain(|zone| pack.zones.find(zone).is_some());
        }
    }
}

impl RunningServices {
    pub(super) fn has_failed(&self) -> bool {
        self.world.as_ref().is_some_and(World::has_failed)
            || self.node.as_ref().is_some_and(RenderNode::has_failed)
    }

    /// Returns whether everything was saved.
    pub(super) async fn stop(self) -> bool {
        drop(self.bots);
        if let Some(node) = self.node {
            node.stop().await;
        }
        let Some(world) = self.world else { return true };
        world.stop().await
    }
}
