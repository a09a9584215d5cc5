//! How a node is set up, and why it may refuse to start.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use codec::EncoderKind;
use content::Pack;
use protocol::{calls::orchestrator::DrainState, cost::Calibration};
use renderer::GpuError;

use crate::{Pipeline, PipelineError};

/// Rates a device. It comes from outside, since it plays the game, and a node knows no rules.
pub type Calibrator = fn(&mut Pipeline, &Arc<Pack>) -> Result<Calibration, PipelineError>;

/// When a node runs its calibrator.
#[derive(Clone, Copy, Debug)]
pub enum CalibrationPolicy {
    /// Unless the farm remembers the result.
    Once(Calibrator),
    Always(Calibrator),
    Never,
}

#[derive(Clone, Debug)]
pub struct NodeSettings {
    /// What admins and scalers know it by. `None` is the host's name.
    pub name: Option<String>,
    /// That of the node which it replaces in this process, if any.
    pub duty: DrainState,
    /// The address for all players' media, by UDP and by TCP.
    pub media: SocketAddr,
    /// Where players reach `media`, if not there. Port 0 stands for the port of `media`.
    pub announce: Vec<crate::AnnouncedAddress>,
    /// The most, however much room the device has.
    pub max_views: usize,
    /// What the host can send, in megabits a second.
    pub uplink_mbps: u32,
    /// An index or part of a name. `None` is the best.
    pub adapter: Option<String>,
    /// What nodes that share a GPU have in common.
    pub device: Option<String>,
    /// `None` is the first that works.
    pub encoder: Option<EncoderKind>,
    pub require_hardware: bool,
    pub calibration: CalibrationPolicy,
    pub modes: crate::ModeViewFactory,
    /// How long a player may do nothing before their view is closed.
    pub idle_timeout: Duration,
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
    SoftwareEncoder(EncoderKind),
    #[error("{0} cannot start: {1}. Or pass --encoder auto")]
    Encoder(EncoderKind, String),
    #[error("no {0}encoder works:\n{1}")]
    NoEncoder(&'static str, String),
    #[error("media cannot listen on UDP and TCP {0}: {1}. Choose another address with --media")]
    Media(SocketAddr, io::Error),
    #[error("a thread cannot be started: {0}")]
    Thread(io::Error),
}
