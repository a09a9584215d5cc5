//! The parts of a process that rest on the content pack, and start again when that changes.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use bus::Bus;
use content::Pack;
use game_server::{StartError, World, WorldSettings};
use loadtest::{Client, Swarm, SwarmPlan};
use render_node::{NodeSettings, RenderNode};
use store::Store;
use telemetry::Telemetry;
use tokio_util::task::AbortOnDropHandle;

use crate::output::BadInput;

const TENDING_INTERVAL: Duration = Duration::from_millis(250);

/// Which parts a process has.
#[derive(Default)]
pub(super) struct Casting {
    pub(super) node: Option<NodeSettings>,
    pub(super) world: Option<(WorldSettings, Store)>,
    pub(super) bots: Option<(Client, usize)>,
}

pub(super) struct Troupe {
    pub(super) pack: Arc<Pack>,
    pub(super) node: Option<RenderNode>,
    world: Option<World>,
    bots: Option<AbortOnDropHandle<()>>,
}

impl Casting {
    /// Only the first start records, since a recording holds one pack.
    pub(super) async fn start(
        &mut self,
        pack: Arc<Pack>,
        bus: &Bus,
        telemetry: &Telemetry,
    ) -> anyhow::Result<Troupe> {
        let mut troupe = Troupe { pack: pack.clone(), node: None, world: None, bots: None };
        if let Some(settings) = self.node.clone() {
            troupe.node = Some(
                RenderNode::start(
                    settings,
                    &bus.as_module(protocol::calls::node::MODULE),
                    pack.clone(),
                    telemetry,
                )
                .await?,
            );
        }
        if let Some((settings, store)) = &mut self.world {
            let settings = WorldSettings { record: settings.record.take(), ..settings.clone() };
            let world = World::start(settings, bus, pack.clone(), store.clone(), telemetry).await;
            troupe.world = Some(world.map_err(|error| match error {
                StartError::NoSuchZone(..) | StartError::Modules(_) | StartError::Recording(..) => {
                    BadInput::of(error)
                }
                error => error.into(),
            })?);
        }
        if let Some((client, count)) = self.bots.clone() {
            let plan = SwarmPlan { patience: Some(Duration::MAX), ..SwarmPlan::default() };
            let mut swarm = Swarm::new(client, &bus.as_module("bots"), pack, plan);
            swarm.recruit(count).await.context("the bots cannot join")?;
            if let Some(problem) = swarm.first_problem() {
                tracing::warn!("{problem}");
            }
            troupe.bots = Some(AbortOnDropHandle::new(tokio::spawn(async move {
                loop {
                    tokio::time::sleep(TENDING_INTERVAL).await;
                    swarm.tend().await;
                }
            })));
        }
        Ok(troupe)
    }

    /// A drained node stays drained, and a zone that `pack` lacks does not stop its world.
    pub(super) fn follow_on(&mut self, last: &Troupe, pack: &Pack) {
        if let Some((settings, node)) = self.node.as_mut().zip(last.node.as_ref()) {
            settings.duty = node.duty();
        }
        if let Some((settings, _)) = &mut self.world {
            settings.zones.retain(|zone| pack.zones.find(zone).is_some());
        }
    }
}

impl Troupe {
    pub(super) fn has_failed(&self) -> bool {
        self.world.as_ref().is_some_and(World::has_failed)
            || self.node.as_ref().is_some_and(RenderNode::has_failed)
    }

    /// Says whether all was saved.
    pub(super) async fn stop(self) -> bool {
        drop(self.bots);
        if let Some(node) = self.node {
            node.stop().await;
        }
        match self.world {
            Some(world) => world.stop().await,
            None => true,
        }
    }
}
