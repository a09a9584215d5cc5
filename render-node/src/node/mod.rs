//! A render node as a service.
//!
//! A player arrives as an orchestrator's `OpenView` call, which `join` answers. That starts a
//! `session`: a task that owns the player's view, and links it to their browser, their `world` and
//! the pipeline. Sessions share the pipeline's threads, and one connection to each world. The
//! `reporter` tells the orchestrators what their frames cost, and brings orders back.

mod broadcast;
mod calibration;
mod join;
mod registry;
mod reporter;
mod session;
mod setup;
mod spectators;
mod state;
mod world;

use std::sync::Arc;

use bus::Bus;
use content::Pack;
use parking_lot::Mutex;
use protocol::calls::{node, orchestrator::DrainState};
use telemetry::Telemetry;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::setup::{CalibrationPolicy, Calibrator, NodeError, NodeSettings};
use self::{reporter::NodeReporter, state::NodeState};
use crate::{pipeline::RenderThread, webrtc::MediaPort};

/// A running render node.
pub struct RenderNode {
    node: Arc<NodeState>,
}

impl RenderNode {
    pub async fn start(
        settings: NodeSettings,
        bus: &Bus,
        pack: Arc<Pack>,
        telemetry: &Telemetry,
    ) -> Result<Self, NodeError> {
        let media = MediaPort::open(settings.media, &settings.announce)
            .await
            .map_err(|error| NodeError::Media(settings.media, error))?;
        let (mut pipeline, mut description) =
            tokio::task::block_in_place(|| setup::open(&settings, &pack))?;
        let encoder = pipeline.encoders.best().config.kind;
        let measured =
            calibration::run(settings.calibration, bus, &description, &mut pipeline, &pack);
        description.calibration =
            measured.await.map_err(|error| NodeError::Encoder(encoder, error.to_string()))?;

        let node = Arc::new(NodeState {
            bus: bus.clone(),
            drain_state: Mutex::new(settings.drain_state),
            settings,
            description,
            ended: Mutex::default(),
            pack,
            gpu: pipeline.renderer.gpu().clone(),
            encoders: pipeline.encoders.clone(),
            media,
            render_thread: RenderThread::spawn(pipeline).map_err(NodeError::Thread)?,
            sessions: Default::default(),
            slots: Default::default(),
            worlds: Mutex::default(),
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
        });
        bus.serve_with(&node, |node, _, call| join::open(node, call));
        bus.serve_with(&node, |node, _, call| spectators::watch(node, call));
        let mut reporter = NodeReporter::new(&node, telemetry);
        for delivery in reporter.report().await {
            _ = delivery.await;
        }
        node.tasks.spawn(reporter.run());
        node.tasks.spawn(node.clone().recheck_session_limit());
        Ok(Self { node })
    }

    /// Whether the device has failed, after which only a restart helps.
    pub fn has_failed(&self) -> bool {
        self.node.gpu.has_failed() || self.node.render_thread.has_stopped()
    }

    /// Takes no more players, and has the orchestrators move those that it has.
    pub fn leave(&self) {
        self.node.set_drain_state(DrainState::Leaving);
    }

    pub fn drain_state(&self) -> DrainState {
        *self.node.drain_state.lock()
    }

    /// Whether it is leaving, by itself or on a scaler's order, and is empty.
    pub fn has_left(&self) -> bool {
        *self.node.drain_state.lock() == DrainState::Leaving && self.node.slots.is_empty()
    }

    /// Tells every player, and stops. Their sessions wait in the world for another node.
    pub async fn stop(self) {
        self.node.stopping.cancel();
        self.node.tasks.close();
        self.node.tasks.wait().await;
        self.node.bus.retire(node::MODULE);
        self.node.media.close();
        tokio::task::block_in_place(|| self.node.render_thread.stop());
    }
}
