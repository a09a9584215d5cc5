//! The bots of `serve --bots`.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use bus::Bus;
use content::Pack;
use loadtest::{Swarm, SwarmPlan};
use tokio_util::task::AbortOnDropHandle;

const POLL_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub(super) struct BotSettings {
    pub(super) client: api_client::Client,
    pub(super) count: usize,
}

impl BotSettings {
    /// They play until the handle is dropped.
    pub(super) async fn start(
        self,
        bus: &Bus,
        pack: Arc<Pack>,
    ) -> anyhow::Result<AbortOnDropHandle<()>> {
        let plan = SwarmPlan { reconnect_timeout: Some(Duration::MAX), ..SwarmPlan::default() };
        let mut swarm = Swarm::new(self.client, &bus.as_module("bots"), pack, plan);
        swarm.add_bots(self.count).await.context("the bots cannot join")?;
        if let Some(problem) = swarm.first_problem() {
            tracing::warn!("{problem}");
        }
        Ok(AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                tokio::time::sleep(POLL_INTERVAL).await;
                swarm.reconnect_bots().await;
            }
        })))
    }
}
