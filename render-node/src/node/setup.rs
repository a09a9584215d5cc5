//! Choosing a node's device and encoders.

use std::sync::Arc;

use codec::{EncoderKind, GpuIdentity};
use content::Pack;
use protocol::{
    calls::orchestrator::EncoderDeviceReport,
    cost::Calibration,
    video::{self, Quality, VideoCeiling},
};
use renderer::{Gpu, Renderer, Techniques};

use super::settings::{NodeError, NodeSettings};
use crate::{EncoderPool, Pipeline, WorkingEncoder, pipeline::MOST_SOFTWARE_PIXELS, probe};

/// A thread takes its parent's name, so a driver's have the name of the one that opened the device,
/// unless it is Mesa's rasteriser.
pub(super) const DRIVER_THREADS: [&str; 2] = ["gpu-driver", "llvmpipe"];

/// The share of a device's memory that views may use. What they share needs the rest.
const VIEWS_MEMORY: f64 = 0.75;

pub(super) struct NodeResources {
    pub(super) gpu: Gpu,
    pub(super) device: String,
    pub(super) memory_bytes: u64,
    pub(super) cores: usize,
    pub(super) encoders: Arc<EncoderPool>,
    /// `None` unless a GPU encodes that does not draw.
    pub(super) encoder_device: Option<EncoderDeviceReport>,
    pub(super) ceiling: VideoCeiling,
    pub(super) calibration: Calibration,
    pub(super) max_views: usize,
}

impl NodeResources {
    pub(super) fn open(
        settings: &NodeSettings,
        pack: &Arc<Pack>,
    ) -> Result<(Self, Pipeline), NodeError> {
        let wanted = settings.adapter.clone();
        let thread = std::thread::Builder::new().name(DRIVER_THREADS[0].into());
        let opener =
            thread.spawn(move || Gpu::open(wanted.as_deref())).map_err(NodeError::Thread)?;
        let gpu = opener.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let adapter = gpu.report();
        if adapter.software && settings.require_hardware {
            return Err(NodeError::SoftwareAdapter(adapter.name.clone()));
        }
        let mut renderer = Renderer::new(&gpu, pack, Techniques::best_for(&gpu));
        let encoders = EncoderPool::new(choose_encoders(settings, &mut renderer)?);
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
        if let Some(other) = &encoder_device {
            tracing::warn!(
                drawing = device,
                encoding = other.label,
                "the encoder is not on the device that draws"
            );
        }
        if let Some(reason) = &encoder.read_back_reason {
            tracing::warn!(reason, "frames are read back, which costs processor time");
        }
        tracing::info!(
            adapter = adapter.name,
            encoder = %encoder.config.kind,
            frame_path = %encoder.frame_path(),
            "the render node is ready"
        );
        let resources = Self {
            ceiling: ceiling(adapter.software, encoder.config.kind, cores),
            memory_bytes: views_memory_bytes(&GpuIdentity::of(gpu.device())),
            max_views: settings.max_views,
            gpu,
            device,
            cores,
            encoders: encoders.clone(),
            encoder_device,
            calibration: Calibration::default(),
        };
        Ok((resources, Pipeline { renderer, encoders }))
    }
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

fn choose_encoders(
    settings: &NodeSettings,
    renderer: &mut Renderer,
) -> Result<Vec<WorkingEncoder>, NodeError> {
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
    Ok(usable)
}
