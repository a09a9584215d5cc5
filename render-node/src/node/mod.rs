//! A render node as a service.
//!
//! One thread draws every view in turn. Each view has a thread that waits for its pictures and
//! encodes them, and a task that speaks WebRTC to its player.

mod bandwidth;
mod calibration;
mod easel;
mod encoders;
mod encoding;
mod equipment;
mod hud;
mod media;
mod outbox;
mod painter;
mod peer;
mod player;
mod rate;
mod reporter;
mod seats;
mod stream;
mod view;

use std::{io, net::SocketAddr, sync::Arc};

use bus::Bus;
use content::Pack;
use protocol::calls::node;
use telemetry::Telemetry;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::{
    equipment::Equipment, media::MediaPort, painter::Painter, reporter::Reporter, seats::Seats,
};
use crate::{Backend, GpuError};

#[derive(Clone, Debug)]
pub struct NodeSettings {
    /// The UDP address for all players' media.
    pub media: SocketAddr,
    /// Where players reach `media`, if not there. Port 0 stands for the port of `media`.
    pub announce: Vec<SocketAddr>,
    /// The most, however much room the device has.
    pub max_views: usize,
    /// What the host can send, in megabits a second.
    pub uplink_mbps: u32,
    /// An index or part of a name. `None` is the best.
    pub adapter: Option<String>,
    /// What nodes that share a GPU have in common.
    pub device: Option<String>,
    /// `None` is the first that works.
    pub encoder: Option<Backend>,
    pub require_hardware: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum NodeError {
    #[error(transparent)]
    Gpu(#[from] GpuError),
    #[error(
        "{0} is a software device, and --require-hardware refuses it. Install the GPU's Vulkan driver"
    )]
    SoftwareAdapter(String),
    #[error("{0} encodes in software, and --require-hardware refuses it")]
    SoftwareEncoder(Backend),
    #[error("{0} cannot start: {1}. Or pass --encoder auto")]
    Encoder(Backend, String),
    #[error("no {0}encoder works:\n{1}")]
    NoEncoder(&'static str, String),
    #[error("media cannot listen on UDP {0}: {1}. Choose another address with --media")]
    Media(SocketAddr, io::Error),
    #[error("a thread cannot be started: {0}")]
    Thread(io::Error),
}

/// What all of a node's views share.
struct Node {
    pack: Arc<Pack>,
    equipment: Equipment,
    media: Arc<MediaPort>,
    painter: Painter,
    seats: Seats,

    stopping: CancellationToken,
    tasks: TaskTracker,
}

/// A running render node.
pub struct RenderNode {
    bus: Bus,
    node: Arc<Node>,
}

impl RenderNode {
    pub async fn start(
        settings: NodeSettings,
        bus: &Bus,
        pack: Arc<Pack>,
        telemetry: &Telemetry,
    ) -> Result<Self, NodeError> {
        let media = MediaPort::bind(settings.media, &settings.announce)
            .await
            .map_err(|error| NodeError::Media(settings.media, error))?;
        let (equipment, renderer) =
            tokio::task::block_in_place(|| Equipment::assemble(&settings, &pack))?;
        let node = Arc::new(Node {
            painter: Painter::spawn(renderer).map_err(NodeError::Thread)?,
            seats: Seats::new(bus, &pack, equipment.max_views),
            media: Arc::new(media),
            pack,
            equipment,
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
        });
        bus.serve_with(&node, |node, _, call| view::open(node, call));
        tokio::spawn(node.media.clone().receive());
        let mut reporter = Reporter::new(bus, &node, settings.uplink_mbps, telemetry);
        reporter.report().await;
        node.tasks.spawn(reporter.run());
        Ok(Self { bus: bus.clone(), node })
    }

    /// Whether the device has failed, after which only a restart helps.
    pub fn has_failed(&self) -> bool {
        self.node.equipment.gpu.has_failed() || self.node.painter.has_stopped()
    }

    /// Tells every player, and stops. Their sessions wait in the world for another node.
    pub async fn stop(self) {
        self.bus.retire(node::MODULE);
        self.node.stopping.cancel();

        self.node.tasks.close();
        self.node.tasks.wait().await;
        self.node.media.close();
        tokio::task::block_in_place(|| self.node.painter.stop());
    }
}
