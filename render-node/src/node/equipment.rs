//! Choosing a node's device and encoders.

use std::sync::Arc;

use content::Pack;
use protocol::{
    channel::Quality,
    cost::Calibration,
    mode::{Ceiling, SIZES},
};

use super::{NodeError, NodeSettings, encoders::Encoders};
use crate::{Backend, Codec, EncoderSettings, Gpu, Renderer, Size, Techniques, doctor};

/// A thread takes its parent's name, so a driver's have the name of the one that opened the device,
/// unless it is Mesa's rasteriser.
pub(super) const DRIVER_THREADS: [&str; 2] = ["gpu-driver", "llvmpipe"];

/// The share of a device's memory that views may use. What they share needs the rest.
const VIEWS_MEMORY: f64 = 0.75;

pub(super) struct Equipment {
    pub(super) gpu: Gpu,
    pub(super) device: String,
    pub(super) memory_bytes: u64,
    pub(super) cores: usize,
    pub(super) encoders: Encoders,
    pub(super) ceiling: Ceiling,
    pub(super) calibration: Calibration,
    pub(super) max_views: usize,
}

impl Equipment {
    pub(super) fn assemble(
        settings: &NodeSettings,
        pack: &Arc<Pack>,
    ) -> Result<(Self, Renderer), NodeError> {
        let wanted = settings.adapter.clone();
        let opener = std::thread::Builder::new()
            .name(DRIVER_THREADS[0].into())
            .spawn(move || Gpu::open(wanted.as_deref()));
        let gpu = opener
            .map_err(NodeError::Thread)?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let adapter = gpu.report();
        if adapter.software && settings.require_hardware {
            return Err(NodeError::SoftwareAdapter(adapter.name.clone()));
        }
        let mut renderer = Renderer::new(&gpu, pack, Techniques::best_for(&gpu));
        let encoders = Encoders::new(choose_encoders(settings, &gpu, &mut renderer)?);
        let encoder = encoders.backends[0];
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let memory_bytes =
            gpu.encoder_device().memory_bytes.unwrap_or_else(telemetry::available_memory_bytes);
        let device = settings.device.clone().unwrap_or_else(|| {
            let host = telemetry::host_name();
            match &*adapter.pci_address {
                _ if adapter.software => format!("{host}/cpu"),
                "" => format!("{host}/{}", adapter.index),
                address => format!("{host}/{address}"),
            }
        });
        tracing::info!(adapter = adapter.name, %encoder, "the render node is ready");
        let equipment = Self {
            ceiling: ceiling(adapter.software, cores),
            memory_bytes: (memory_bytes as f64 * VIEWS_MEMORY) as u64,
            max_views: settings.max_views,
            gpu,
            device,
            cores,
            encoders,
            calibration: Calibration::default(),
        };
        Ok((equipment, renderer))
    }

    /// How a view's encoder starts out.
    pub(super) fn encoder_settings(&self, codec: Codec) -> EncoderSettings {
        let backend = if codec == Codec::Vp8 { Backend::Vpx } else { Backend::X264 };
        EncoderSettings {
            device: self.gpu.encoder_device(),
            ..EncoderSettings::new(backend, Size::new(640, 360))
        }
    }
}

/// A frame's parts follow one another, so past these sizes a software device would answer slowly
/// even with cores to spare.
fn ceiling(is_software: bool, cores: usize) -> Ceiling {
    let [largest, large, medium, small] = SIZES;
    match is_software {
        true => Ceiling {
            automatic: Quality::Low,
            pixels: [if cores >= 4 { large } else { medium }, small, small],
        },
        false => Ceiling { automatic: Quality::High, pixels: [largest; 3] },
    }
}

fn choose_encoders(
    settings: &NodeSettings,
    gpu: &Gpu,
    renderer: &mut Renderer,
) -> Result<Vec<Backend>, NodeError> {
    if let Some(wanted) =
        settings.encoder.filter(|wanted| settings.require_hardware && !wanted.is_hardware())
    {
        return Err(NodeError::SoftwareEncoder(wanted));
    }
    // VP8 stays beside a chosen encoder, for browsers that have nothing else.
    let allowed = |backend: &Backend| {
        (backend.is_hardware() || !settings.require_hardware)
            && settings.encoder.is_none_or(|wanted| [wanted, Backend::Vpx].contains(backend))
    };
    let reports = Backend::ALL
        .into_iter()
        .filter(allowed)
        .map(|backend| doctor::probe(gpu, renderer, backend));
    let (usable, refused): (Vec<_>, Vec<_>) = reports.partition(|report| report.usable);
    if let Some(report) = refused.iter().find(|report| Some(report.backend) == settings.encoder) {
        return Err(NodeError::Encoder(report.backend, report.reason.clone()));
    }
    let reasons: Vec<_> =
        refused.iter().map(|report| format!("  {}: {}", report.name, report.reason)).collect();
    if usable.is_empty() {
        return Err(NodeError::NoEncoder(
            if settings.require_hardware { "hardware " } else { "" },
            reasons.join("\n"),
        ));
    }
    if !usable[0].backend.is_hardware() && settings.encoder.is_none() {
        tracing::info!("no hardware encoder works here; `realmcast doctor` says why");
    }
    Ok(usable.into_iter().map(|report| report.backend).collect())
}
