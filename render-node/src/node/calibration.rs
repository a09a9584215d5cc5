//! What is known of a device before it has any players.

use std::sync::Arc;

use bus::{Bus, Route};
use content::Layout;
use protocol::{
    calls::{
        orchestrator::{RecallCalibration, RememberCalibration},
        world::ZoneSpec,
    },
    channel::Quality,
    cost::{Calibration, FrameCost},
};

use super::equipment::Equipment;
use crate::{
    Calibrator, CodecError, Rehearsal, Scene, Size, Studio,
    scene::{Camera, on_ground},
};

/// Frames of each mode that compile its shaders and build the ground, and those that are then timed.
const FRAMES: (usize, usize) = (3, 7);

const SMALL: Size = Size::new(640, 360);

/// When a node runs its calibrator.
#[derive(Clone, Copy, Debug)]
pub enum Calibrating {
    /// Unless the farm remembers the result.
    Once(Calibrator),
    Always(Calibrator),
    Never,
}

impl Calibrating {
    /// Without a calibrator, the estimate is that of the warm-up.
    pub(super) async fn run(
        self,
        bus: &Bus,
        equipment: &Equipment,
        studio: &mut Studio<'_>,
    ) -> Result<Calibration, CodecError> {
        let frames = tokio::task::block_in_place(|| warm_up(studio))?;
        let (Self::Once(calibrate) | Self::Always(calibrate)) = self else {
            return Ok(Calibration { score: None, frames });
        };
        let key = identity(equipment, studio);
        if matches!(self, Self::Once(_))
            && let Ok(Some(known)) = bus.call(Route::Any, RecallCalibration { key }).await
        {
            tracing::info!(known.score, "the farm remembers this device");
            return Ok(known);
        }
        tracing::info!("calibrating the device, which takes a few seconds");
        let calibration = tokio::task::block_in_place(|| calibrate(studio))?;
        tracing::info!(calibration.score, "the device is calibrated");
        let remember = RememberCalibration {
            key,
            calibration: calibration.clone(),
            replaces: matches!(self, Self::Always(_)),
        };
        if !matches!(bus.call(Route::Any, remember).await, Ok(true)) {
            tracing::warn!("the calibration could not be stored, and will run again");
        }
        Ok(calibration)
    }
}

/// All GPUs of a model are alike. A software device is named alike on any processor, so it goes
/// by its label too.
fn identity(equipment: &Equipment, studio: &Studio) -> [u8; 32] {
    let adapter = studio.gpu.report();
    let own = adapter.software.then_some((&equipment.device, equipment.cores));
    let (version, pack) = (env!("CARGO_PKG_VERSION"), studio.pack.hash());
    let all = (&adapter.name, adapter.api, &adapter.driver, own, studio.backend, version, pack);
    protocol::sha256(format!("{all:?}").as_bytes())
}

/// Compiles the shaders, which the first player would otherwise wait for, and gives a typical frame
/// of a few modes from turning around where players arrive.
///
/// A software device would take seconds over the finer presets, which few of its players use.
fn warm_up(studio: &mut Studio) -> Result<Vec<FrameCost>, CodecError> {
    let modes = match studio.gpu.report().software {
        true => vec![(Quality::Low, SMALL), (Quality::Low, Size::new(960, 540))],
        false => Quality::ALL
            .into_iter()
            .flat_map(|quality| [(quality, SMALL), (quality, Size::new(1920, 1080))])
            .collect(),
    };
    let start = ZoneSpec::named(studio.pack.rules.start_zone.id());
    let layout = Layout::new(studio.pack, &start).map(Arc::new);
    let feet = layout.as_ref().map(|layout| on_ground(layout, layout.start())).unwrap_or_default();
    let measure = |(quality, size): (Quality, Size)| {
        let (mut rehearsal, mut costs) = (Rehearsal::new(studio, quality, size)?, Vec::new());
        for frame in 0..FRAMES.0 + FRAMES.1 {
            let camera = Camera::following(feet, frame as f32 * 0.05, 0.45, size);
            let scene = |_| Scene { layout: layout.clone(), ..Scene::empty(camera) };
            let take = rehearsal.perform(studio, scene, &mut |_| {})?;
            costs.extend((frame >= FRAMES.0).then_some(take.cost));
        }
        costs.sort_by(|a, b| a.frame_ms.total_cmp(&b.frame_ms));
        Ok(costs[costs.len() / 2])
    };
    modes.into_iter().map(measure).collect()
}
