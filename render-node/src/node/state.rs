//! What all of a node's sessions share.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Weak},
    time::Duration,
};

use content::Pack;
use parking_lot::Mutex;
use protocol::{
    EngineId,
    calls::orchestrator::{DrainState, NodeReport, StreamRecord},
};
use replica::{ConnectError, ReplicaConnection};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    registry::{SessionRegistry, ViewSlots},
    setup::NodeSettings,
};
use crate::{EncoderPool, pipeline::RenderThread, webrtc::MediaPort};

/// Locked while it is being opened, so that a world that hangs holds up only its own players.
type ConnectionSlot = Arc<tokio::sync::Mutex<Weak<ReplicaConnection>>>;

pub(super) struct NodeState {
    pub(super) bus: bus::Bus,
    pub(super) settings: NodeSettings,
    /// The node as it started, on which each report is based.
    pub(super) description: NodeReport,
    pub(super) drain_state: Mutex<DrainState>,
    /// Streams that are over, until an orchestrator has been sent them.
    pub(super) ended: Mutex<VecDeque<(StreamRecord, String)>>,
    pub(super) pack: Arc<Pack>,
    pub(super) gpu: renderer::Gpu,
    pub(super) encoders: Arc<EncoderPool>,
    pub(super) media: Arc<MediaPort>,
    pub(super) render_thread: RenderThread,
    pub(super) sessions: SessionRegistry,
    pub(super) slots: ViewSlots,
    /// A connection lasts while a view uses it.
    pub(super) worlds: Mutex<HashMap<EngineId, ConnectionSlot>>,
    pub(super) stopping: CancellationToken,
    pub(super) tasks: TaskTracker,
}

impl NodeState {
    /// The connection to `world`, which all its players on this node share.
    pub(super) async fn connect(
        &self,
        world: EngineId,
    ) -> Result<Arc<ReplicaConnection>, ConnectError> {
        let slot = {
            let mut worlds = self.worlds.lock();
            let is_open =
                |slot: &ConnectionSlot| slot.try_lock().is_ok_and(|it| it.strong_count() > 0);
            worlds.retain(|_, slot| Arc::strong_count(slot) > 1 || is_open(slot));
            worlds.entry(world).or_default().clone()
        };
        let mut link = slot.lock().await;
        if let Some(open) = link.upgrade().filter(|connection| !connection.is_closed()) {
            return Ok(open);
        }
        let opening = ReplicaConnection::open(&self.bus, world, self.pack.clone(), |_, _| {});
        let connection = Arc::new(opening.await?);
        *link = Arc::downgrade(&connection);
        Ok(connection)
    }

    pub(super) fn set_drain_state(&self, state: DrainState) {
        let mut present = self.drain_state.lock();
        if *present != state && *present != DrainState::Leaving {
            tracing::info!(?state, "the node's drain state changes");
            *present = state;
        }
    }

    /// A device at its limit of encoder sessions is sent no views, so only this finds new room.
    pub(super) async fn recheck_session_limit(self: Arc<Self>) {
        const INTERVAL: Duration = Duration::from_secs(30);
        while self.stopping.run_until_cancelled(tokio::time::sleep(INTERVAL)).await.is_some() {
            let encoders = self.encoders.clone();
            _ = tokio::task::spawn_blocking(move || encoders.recheck_limit()).await;
        }
    }

    /// The oldest record is dropped if no orchestrator has been reached for long.
    pub(super) fn note_end(&self, record: StreamRecord, why: &str) {
        const KEPT: usize = 1024;
        let mut ended = self.ended.lock();
        if ended.len() == KEPT {
            ended.pop_front();
        }
        ended.push_back((record, why.to_owned()));
    }
}
