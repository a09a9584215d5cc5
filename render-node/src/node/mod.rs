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
mod resources;
mod session;
mod settings;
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

pub use self::settings::{CalibrationPolicy, Calibrator, NodeError, NodeSettings};
use self::{
    registry::{SessionRegistry, ViewSlots},
    reporter::NodeReporter,
    resources::NodeResources,
    state::NodeState,
    world::WorldConnections,
};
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
        let (mut resources, mut pipeline) =
            tokio::task::block_in_place(|| NodeResources::open(&settings, &pack))?;
        let measured =
            calibration::run(settings.calibration, bus, &resources, &mut pipeline, &pack).await;
        let encoder = resources.encoders.best().config.kind;
        resources.calibration =
            measured.map_err(|error| NodeError::Encoder(encoder, error.to_string()))?;

        let node = Arc::new(NodeState {
            name: settings.name.unwrap_or_else(telemetry::host_name),
            duty: Mutex::new(settings.duty),
            ended: Mutex::default(),
            render_thread: RenderThread::spawn(pipeline).map_err(NodeError::Thread)?,
            sessions: SessionRegistry::default(),
            bus: bus.clone(),
            realm: bus.realm(),
            slots: ViewSlots::default(),
            worlds: WorldConnections::new(bus, &pack),
            media,
            idle_timeout: settings.idle_timeout,
            modes: settings.modes,
            pack,
            resources,
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
        });
        bus.serve_with(&node, |node, _, call| join::open_view(node, call));
        bus.serve_with(&node, |node, _, call| spectators::watch(node, call));
        let mut reporter = NodeReporter::new(&node, settings.uplink_mbps, telemetry);
        for delivery in reporter.report().await {
            _ = delivery.await;
        }
        node.tasks.spawn(reporter.run());
        node.tasks.spawn(node.clone().recheck_session_limit());
        Ok(Self { node })
    }

    /// Whether the device has failed, after which only a restart helps.
    pub fn has_failed(&self) -> bool {
        self.node.resources.gpu.has_failed() || self.node.render_thread.has_stopped()
    }

    /// Takes no more players, and has the orchestrators move those that it has.
    pub fn leave(&self) {
        self.node.set_duty(DrainState::Leaving);
    }

    pub fn duty(&self) -> DrainState {
        *self.node.duty.lock()
    }

    /// Whether it is leaving, by itself or on a scaler's order, and is empty.
    pub fn has_left(&self) -> bool {
        *self.node.duty.lock() == DrainState::Leaving && self.node.slots.is_empty()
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
