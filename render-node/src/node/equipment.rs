//! Choosing a node's device and encoders, and measuring what they can do.

use std::{sync::Arc, time::Duration};

use content::{Layout, Pack};
use protocol::calls::world::ZoneSpec;

use super::{NodeError, NodeSettings, budget::Budget};
use crate::{
    Backend, Codec, EncoderSettings, Gpu, GpuError, Passes, Renderer, Scene, Techniques,
    VideoEncoder, doctor,
    scene::{Camera, on_ground},
};

/// Frames that are drawn at the start to compile the shaders, and those that are then timed.
const WARM_UP_FRAMES: (u32, u32) = (3, 12);

pub(super) struct Equipment {
    pub(super) gpu: Gpu,
    pub(super) device: String,
    /// Those that work, the best first. There is at least one.
    pub(super) encoders: Vec<Backend>,
    pub(super) budget: Budget,
    pub(super) max_views: usize,
}

impl Equipment {
    pub(super) fn assemble(
        settings: &NodeSettings,
        pack: &Arc<Pack>,
    ) -> Result<(Self, Renderer), NodeError> {
        let gpu = Gpu::open(settings.adapter.as_deref())?;
        let adapter = gpu.report();
        if adapter.software && settings.require_hardware {
            return Err(NodeError::SoftwareAdapter(adapter.name.clone()));
        }
        let mut renderer = Renderer::new(&gpu, pack, Techniques::best_for(&gpu));
        let encoders = choose_encoders(settings, &gpu, &mut renderer)?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let budget = Budget::new(
            adapter.software,
            cores,
            frame_cost(&gpu, &mut renderer, pack, encoders[0])?,
        );
        let max_views = settings.max_views.unwrap_or(budget.views());
        let device = settings.device.clone().unwrap_or_else(|| {
            let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
            format!("{host}/{}", if adapter.software { "cpu" } else { &adapter.pci_address })
        });
        tracing::info!(adapter = adapter.name, encoder = %encoders[0], max_views, "the render node is ready");
        Ok((Self { gpu, device, encoders, budget, max_views }, renderer))
    }

    /// The codecs that this node can send, the best first.
    pub(super) fn codecs(&self) -> Vec<Codec> {
        let mut codecs: Vec<_> = self.encoders.iter().map(|encoder| encoder.codec()).collect();
        codecs.dedup();
        codecs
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

/// The processor time of a smallest view's frame, from turning around where players arrive.
///
/// It also compiles the shaders, which the first player would otherwise wait for.
fn frame_cost(
    gpu: &Gpu,
    renderer: &mut Renderer,
    pack: &Arc<Pack>,
    backend: Backend,
) -> Result<Duration, NodeError> {
    let layout = Layout::new(pack, &ZoneSpec::named(pack.rules.start_zone.id())).map(Arc::new);
    let feet = layout.as_ref().map(|layout| on_ground(layout, layout.start())).unwrap_or_default();
    let size = Budget::SMALLEST;
    let mut canvas =
        renderer.canvas(size, Passes::of(Budget::automatic_quality(gpu.report().software), false));
    let failed = |error: crate::CodecError| NodeError::Encoder(backend, error.to_string());
    let mut encoder = VideoEncoder::open(EncoderSettings {
        device: gpu.render_node(),
        ..EncoderSettings::new(backend, size)
    })
    .map_err(failed)?;
    let mut costs = Vec::new();
    for frame in 0..WARM_UP_FRAMES.0 + WARM_UP_FRAMES.1 {
        let started = telemetry::cpu_time();
        let scene = Scene {
            layout: layout.clone(),
            ..Scene::empty(Camera::following(feet, frame as f32 * 0.05, 0.45, size))
        };
        encoder.load(renderer.draw(&mut canvas, &scene).ok_or(GpuError::Lost)?).map_err(failed)?;
        encoder.encode(false).map_err(failed)?;
        costs.push(telemetry::cpu_time() - started);
    }
    let timed = &mut costs[WARM_UP_FRAMES.0 as usize..];
    Ok(*timed.select_nth_unstable(timed.len() / 2).1)
}
