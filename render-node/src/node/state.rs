//! What all of a node's sessions share.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use content::Pack;
use parking_lot::Mutex;
use protocol::calls::orchestrator::{DrainState, StreamRecord};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    registry::{SessionRegistry, ViewSlots},
    resources::NodeResources,
    world::WorldConnections,
};
use crate::{pipeline::RenderThread, webrtc::MediaPort};

pub(super) struct NodeState {
    pub(super) bus: bus::Bus,
    pub(super) realm: Option<protocol::RealmId>,
    pub(super) name: String,
    pub(super) duty: Mutex<DrainState>,
    /// Streams that are over, until an orchestrator has been sent them.
    pub(super) ended: Mutex<VecDeque<(StreamRecord, String)>>,
    pub(super) pack: Arc<Pack>,
    pub(super) resources: NodeResources,
    pub(super) media: Arc<MediaPort>,
    pub(super) render_thread: RenderThread,
    pub(super) sessions: SessionRegistry,
    pub(super) slots: ViewSlots,
    pub(super) worlds: WorldConnections,
    pub(super) idle_timeout: Duration,
    pub(super) modes: crate::ModeViewFactory,
    pub(super) stopping: CancellationToken,
    pub(super) tasks: TaskTracker,
}

impl NodeState {
    pub(super) fn set_duty(&self, duty: DrainState) {
        let mut present = self.duty.lock();
        if *present != duty && *present != DrainState::Leaving {
            tracing::info!(?duty, "the node's duty changes");
            *present = duty;
        }
    }

    /// A device at its limit of encoder sessions is sent no views, so only this finds new room.
    pub(super) async fn recheck_session_limit(self: Arc<Self>) {
        const INTERVAL: Duration = Duration::from_secs(30);
        while self.stopping.run_until_cancelled(tokio::time::sleep(INTERVAL)).await.is_some() {
            let encoders = self.resources.encoders.clone();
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
