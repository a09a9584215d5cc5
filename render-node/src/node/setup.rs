//! Setting a node up: its settings, the device and encoders that they choose, and why it may fail.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use codec::{EncoderKind, GpuIdentity};
use content::Pack;
use protocol::{
    calls::orchestrator::{DrainState, EncoderDeviceReport, HostReport, NodeReport},
    cost::Calibration,
    video::{self, Quality, VideoCeiling},
};
use renderer::{Gpu, GpuError, Renderer, Techniques};

use crate::{EncoderPool, Pipeline, PipelineError, pipeline::MOST_SOFTWARE_PIXELS, probe};

/// A thread takes its parent's name, so a driver's have the name of the one that opened the device,
/// unless it is Mesa's rasteriser.
pub(super) const DRIVER_THREADS: [&str; 2] = ["gpu-driver", "llvmpipe"];

/// The share of a device's memory that views may use. What they share needs the rest.
const VIEWS_MEMORY: f64 = 0.75;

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
    pub drain_state: DrainState,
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

type SetupResult<T> = Result<T, NodeError>;

/// Opens the device and its encoders. Also describes the node, with no views or calibration yet.
pub(super) fn open(settings: &NodeSettings, pack: &Pack) -> SetupResult<(Pipeline, NodeReport)> {
    let wanted = settings.adapter.clone();
    let thread = std::thread::Builder::new().name(DRIVER_THREADS[0].into());
    let opener = thread.spawn(move || Gpu::open(wanted.as_deref())).map_err(NodeError::Thread)?;
    let gpu = opener.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    let adapter = gpu.report();
    if adapter.software && settings.require_hardware {
        return Err(NodeError::SoftwareAdapter(adapter.name.clone()));
    }
    let mut renderer = Renderer::new(&gpu, pack, Techniques::best_for(&gpu));
    let encoders = encoders(settings, &mut renderer)?;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let host = telemetry::host_name();
    let device = settings.device.clone().unwrap_or_else(|| match &*adapter.pci_address {
        _ if adapter.software => format!("{host}/cpu"),
        "" => format!("{host}/{}", adapter.index),
        address => format!("{host}/{address}"),
    });
    let encoder = encoders.best();
    let encoder_device = encoder.other_gpu().map(|other| EncoderDeviceReport {
        label: format!("{host}/{}", other.pci_address),
        memory_bytes: views_memory_bytes(other),
    });
    if let Some(EncoderDeviceReport { label: encoding, .. }) = &encoder_device {
        tracing::warn!(drawing = device, encoding, "the encoder is not on the device that draws");
    }
    if let Some(reason) = &encoder.read_back_reason {
        tracing::warn!(reason, "frames are read back, which costs processor time");
    }
    let kind = encoder.config.kind;
    let frame_path = encoder.frame_path();
    tracing::info!(adapter = adapter.name, encoder = %kind, %frame_path, "the render node is ready");
    let uplink_mbps = settings.uplink_mbps;
    let report = NodeReport {
        name: settings.name.clone().unwrap_or(host),
        device,
        adapter: adapter.to_string(),
        is_software: adapter.software,
        memory_bytes: views_memory_bytes(&GpuIdentity::of(gpu.device())),
        encoder: kind.name().to_owned(),
        encoder_device,
        read_back_reason: encoder.read_back_reason.clone(),
        encoder_refusal: None,
        encoder_failure: None,
        host: HostReport { id: telemetry::host_id(), cores, idle_cores: None, uplink_mbps },
        ceiling: ceiling(adapter.software, kind, cores),
        calibration: Calibration::default(),
        pack: pack.hash(),
        max_views: settings.max_views,
        drain_state: settings.drain_state,
        views: Vec::new(),
        ended: Vec::new(),
    };
    Ok((Pipeline { renderer, encoders }, report))
}

/// A device with no memory of its own uses the host's.
fn views_memory_bytes(gpu: &GpuIdentity) -> u64 {
    let total = gpu.memory_bytes.unwrap_or_else(telemetry::available_memory_bytes);
    (total as f64 * VIEWS_MEMORY) as u64
}

/// A frame's steps follow one another, so past these sizes a software device or encoder would answer
/// slowly even with cores to spare.
fn ceiling(is_software: bool, encoder: EncoderKind, cores: usize) -> VideoCeiling {
    if is_software {
        let low = if cores >= 4 { video::PIXELS_720P } else { video::PIXELS_540P };
        let pixels = [low, video::PIXELS_360P, video::PIXELS_360P];
        return VideoCeiling { automatic: Quality::Low, pixels };
    }
    let largest = if encoder.is_hardware() { video::PIXELS_2160P } else { MOST_SOFTWARE_PIXELS };
    VideoCeiling { automatic: Quality::High, pixels: [largest; 3] }
}

/// Probes each encoder that the settings allow.
fn encoders(settings: &NodeSettings, renderer: &mut Renderer) -> SetupResult<Arc<EncoderPool>> {
    let is_refused = |kind: &EncoderKind| settings.require_hardware && !kind.is_hardware();
    if let Some(wanted) = settings.encoder.filter(is_refused) {
        return Err(NodeError::SoftwareEncoder(wanted));
    }
    // VP8 stays beside a chosen encoder, for browsers that have nothing else.
    let is_allowed = |kind: &EncoderKind| {
        !is_refused(kind)
            && settings.encoder.is_none_or(|wanted| [wanted, EncoderKind::VPX].contains(kind))
    };
    let mut usable = Vec::new();
    let mut reasons = Vec::new();
    for kind in EncoderKind::ALL.into_iter().filter(is_allowed) {
        let report = probe(renderer, kind);
        match report.working {
            Some(working) => usable.push(working),
            None if settings.encoder == Some(kind) => {
                return Err(NodeError::Encoder(kind, report.reason));
            }
            None => reasons.push(format!("  {kind}: {}", report.reason)),
        }
    }
    let Some(first) = usable.first() else {
        let wanted = if settings.require_hardware { "hardware " } else { "" };
        return Err(NodeError::NoEncoder(wanted, reasons.join("\n")));
    };
    if !first.config.kind.is_hardware() && settings.encoder.is_none() {
        tracing::info!("no hardware encoder works here; `realmcast doctor` says why");
    }
    Ok(EncoderPool::new(usable))
}
