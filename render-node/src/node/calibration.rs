//! Measuring a device before it has any players.

use std::{sync::Arc, time::Instant};

use content::{Layout, Pack};
use protocol::{
    calls::world::ZoneSpec,
    channel::Quality,
    cost::{CpuPart, FRAMES_PER_SECOND, FrameCost, milliseconds},
};

use super::{
    encoders::Encoders,
    encoding::{Drawn, encode},
};
use crate::{
    CodecError, EncoderSettings, Gpu, GpuError, Passes, Renderer, Scene, Size,
    scene::{Camera, on_ground},
    standard_bitrate,
};

/// Frames of each mode that compile its shaders and build the ground, and those that are then timed.
const FRAMES: (usize, usize) = (3, 7);

const SMALL: Size = Size::new(640, 360);

/// A typical frame of a few modes, from turning around where players arrive.
///
/// It also compiles the shaders, which the first player would otherwise wait for. A software device
/// would take seconds over the finer presets, which few of its players use.
pub(super) fn calibrate(
    (gpu, renderer): (&Gpu, &mut Renderer),
    encoders: &Encoders,
    pack: &Arc<Pack>,
) -> Result<Vec<FrameCost>, CodecError> {
    let modes = match gpu.report().software {
        true => vec![(Quality::Low, SMALL), (Quality::Low, Size::new(960, 540))],
        false => Quality::ALL
            .into_iter()
            .flat_map(|quality| [(quality, SMALL), (quality, Size::new(1920, 1080))])
            .collect(),
    };
    let layout = Layout::new(pack, &ZoneSpec::named(pack.rules.start_zone.id())).map(Arc::new);
    let feet = layout.as_ref().map(|layout| on_ground(layout, layout.start())).unwrap_or_default();
    let measure = |(quality, size): (Quality, Size)| {
        let settings = EncoderSettings {
            device: gpu.encoder_device(),
            ..EncoderSettings::new(encoders.backends[0], size)
        };
        let mut canvas = renderer.canvas(size, Passes::of(quality, false));
        let mut session = encoders.open(&settings, &[], Instant::now())?;
        let mut costs = Vec::new();
        for frame in 0..FRAMES.0 + FRAMES.1 {
            let (due, started) = (Instant::now(), telemetry::cpu_time());
            let camera = Camera::following(feet, frame as f32 * 0.05, 0.45, size);
            let scene = Scene { layout: layout.clone(), ..Scene::empty(camera) };
            let picture = renderer.draw(&mut canvas, &scene).ok_or(GpuError::Lost)?;
            let cost = FrameCost {
                memory_bytes: canvas.memory_bytes(),
                ..FrameCost::new(0, [size.width, size.height], quality)
            };
            let drawn = Drawn {
                picture,
                settings: settings.clone(),
                regions: Vec::new(),
                due,
                timestamp: 0,
                cost,
            };
            let Some(mut cost) = encode(&mut session, drawn, false)?.map(|frame| frame.cost) else {
                continue;
            };
            // Nothing else runs yet, so the rest of the process's time was the drawing.
            cost.cpu_ms[CpuPart::Driver as usize] =
                milliseconds(telemetry::cpu_time() - started) - cost.total_cpu_ms();
            cost.bytes = standard_bitrate(size, FRAMES_PER_SECOND) / FRAMES_PER_SECOND / 8;
            costs.extend((frame >= FRAMES.0).then_some(cost));
        }
        costs.sort_by(|a, b| a.frame_ms.total_cmp(&b.frame_ms));
        costs
            .get(costs.len() / 2)
            .copied()
            .ok_or_else(|| CodecError::Ffmpeg("it skips every frame".into()))
    };
    modes.into_iter().map(measure).collect()
}
