//! A render node as a service.
//!
//! One thread draws every view in turn. Each view has a thread that waits for its pictures and
//! encodes them, and a task that speaks WebRTC to its player.

mod budget;
mod encoding;
mod equipment;
mod hud;
mod media;
mod painter;
mod peer;
mod player;
mod seats;
mod view;

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use bus::{Bus, Route};
use content::Pack;
use protocol::calls::{
    node,
    orchestrator::{self, NodeReport},
};
use telemetry::{Counter, Histogram, Telemetry};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::{equipment::Equipment, media::MediaPort, painter::Painter, seats::Seats};
use crate::{Backend, GpuError};

const REPORT_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Debug)]
pub struct NodeSettings {
    /// The UDP address for all players' media.
    pub media: SocketAddr,
    /// Where players reach `media`, if not there. Port 0 stands for the port of `media`.
    pub announce: Vec<SocketAddr>,
    /// `None` is as many as the device should hold.
    pub max_views: Option<usize>,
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

struct Metrics {
    frames: Counter,
    dropped_frames: Counter,
    render_seconds: Histogram,
    encode_seconds: Histogram,
}

/// What all of a node's views share.
struct Node {
    pack: Arc<Pack>,
    equipment: Equipment,
    media: Arc<MediaPort>,
    painter: Painter,
    seats: Seats,
    metrics: Metrics,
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
        let metrics = Metrics {
            frames: telemetry.counter("render_frames", "Frames drawn"),
            dropped_frames: telemetry
                .counter("render_dropped_frames", "Frames dropped because the one before was late"),
            render_seconds: telemetry.durations(
                "render_draw_seconds",
                "Time from starting a frame to having its pixels",
            ),
            encode_seconds: telemetry.durations("render_encode_seconds", "Time to encode a frame"),
        };
        let node = Arc::new(Node {
            painter: Painter::spawn(renderer, equipment.budget).map_err(NodeError::Thread)?,
            seats: Seats::new(bus, &pack, equipment.max_views),
            media: Arc::new(media),
            pack,
            equipment,
            metrics,
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
        });
        bus.serve_with(&node, |node, _, call| view::open(node, call));
        tokio::spawn(node.media.clone().receive());
        report(bus, &node).await;
        let (reporter, reported, views) = (
            bus.clone(),
            node.clone(),
            telemetry.gauge("render_views", "Players being streamed to"),
        );
        tokio::spawn(node.stopping.clone().run_until_cancelled_owned(async move {
            loop {
                tokio::time::sleep(REPORT_INTERVAL).await;
                views.set(report(&reporter, &reported).await as f64);
            }
        }));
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
        report(&self.bus, &self.node).await;
        self.node.tasks.close();
        self.node.tasks.wait().await;
        self.node.media.close();
        tokio::task::block_in_place(|| self.node.painter.stop());
    }
}

/// Tells every orchestrator how the node stands, and returns the number of its views.
async fn report(bus: &Bus, node: &Node) -> usize {
    let Equipment { gpu, device, encoders, max_views, .. } = &node.equipment;
    let report = NodeReport {
        device: device.clone(),
        adapter: gpu.report().name.clone(),
        encoder: encoders[0].name().to_owned(),
        pack: node.pack.hash(),
        max_views: if node.stopping.is_cancelled() { 0 } else { *max_views },
        views: node.painter.views().iter().map(|view| view.report()).collect(),
    };
    for orchestrator in bus.find(orchestrator::MODULE, Route::Any) {
        // One that misses a report gets the next.
        _ = bus.call_within(REPORT_INTERVAL * 2, Route::Engine(orchestrator), report.clone()).await;
    }
    report.views.len()
}
