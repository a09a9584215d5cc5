//! Drawing one view's next frame.

use std::{sync::atomic::Ordering, time::Instant};

use protocol::cost::{CpuPart, FRAMES_PER_SECOND, FrameCost};
use telemetry::Stopwatch;

use super::{encoding::Drawn, view::View};
use crate::{
    Canvas, EncoderSettings, Extras, Holding, Holds, Passes, Renderer, Scene, Size, Viewpoint,
    bitrate_deficit, standard_bitrate,
};

/// RTP's clock for video.
const TIMESTAMPS_PER_SECOND: f64 = 90_000.0;

/// What a view keeps from one frame to the next.
pub(super) struct Easel {
    /// The codec and the GPU. The rest follows each frame.
    encoder: EncoderSettings,
    canvas: Option<Canvas>,
    holds: Holds,
    /// The slot in which the next frame is due.
    next_slot: Option<u64>,
}

impl Easel {
    pub(super) fn new(encoder: EncoderSettings) -> Self {
        Self { encoder, canvas: None, holds: Holds::default(), next_slot: None }
    }

    pub(super) fn paint(
        &mut self,
        renderer: &mut Renderer,
        view: &View,
        (slot, is_second): (u64, bool),
        due: Instant,
    ) {
        if !view.is_live.load(Ordering::Relaxed) || view.is_hidden.load(Ordering::Relaxed) {
            self.next_slot = None;
            return;
        }
        let mut missed = 0;
        if !is_second {
            if self.next_slot > Some(slot) {
                return;
            }
            let stride = FRAMES_PER_SECOND / view.pace.lock().rate.rung().fps;
            let expected = self.next_slot.replace(slot + u64::from(stride)).unwrap_or(slot);
            missed = (slot - expected) as u32 / stride;
        }
        // Leaving a frame out for the network's sake says nothing about the device.
        if !view.is_congested.load(Ordering::Relaxed) {
            missed += u32::from(
                !self.draw(renderer, view, slot, due).is_some_and(|drawn| view.feed.offer(drawn)),
            );
        }
        view.meter.lock().missed_frames += missed;
    }

    fn draw(
        &mut self,
        renderer: &mut Renderer,
        view: &View,
        slot: u64,
        due: Instant,
    ) -> Option<Drawn> {
        let (now, mut stopwatch, pace) = (Instant::now(), Stopwatch::start(), *view.pace.lock());
        let timestamp =
            (now.duration_since(view.opened).as_secs_f64() * TIMESTAMPS_PER_SECOND) as u64;
        let mut player = view.player.lock();
        let (settings, (yaw, zoom)) = (player.settings, player.camera(now));
        let mode = pace.mode(&settings);
        let fps = mode.fps * pace.rate.rung().fps / FRAMES_PER_SECOND;
        let size = Size::new(settings.width, settings.height).fitted(mode.pixels);
        let deficit = bitrate_deficit(pace.rate.bits_per_second, size, fps);
        let holding = if settings.holding {
            Holding::Arcode { deficit, extras: Extras::SHIPPED }
        } else {
            Holding::Smooth
        };
        let tie = view.tie();
        let replica = tie.connection.replica();
        player.follow(replica.view(tie.seat)?.0);
        let viewpoint = Viewpoint { seat: tie.seat, size, yaw, zoom, target: player.target };
        let scene = match settings.color_bars {
            true => Scene::color_bars(size),
            false => Scene::compose_held(&replica, &viewpoint, now, holding, &mut self.holds)?,
        };
        drop(replica);
        player.remember(&scene, timestamp as u32);
        drop(player);
        let mut cost = FrameCost {
            crowd: scene.crowd,
            fps: mode.fps,
            ..FrameCost::new(slot, [size.width, size.height], mode.quality)
        };
        cost.charge(CpuPart::Scene, stopwatch.lap());

        let passes = Passes::of(mode.quality, settings.motion_blur);
        self.canvas.take_if(|canvas| !canvas.suits(size, passes));
        let canvas = self.canvas.get_or_insert_with(|| renderer.canvas(size, passes));
        let picture = renderer.draw(canvas, &scene)?;
        cost.charge(CpuPart::Animation, picture.animation_time);
        cost.charge(CpuPart::Drawing, stopwatch.lap().saturating_sub(picture.animation_time));
        cost.memory_bytes = canvas.memory_bytes();

        // The encoder counts in frames, so at a lower rate each gets the bits of those left out.
        let bits_per_second =
            pace.rate.bits_per_second.min(standard_bitrate(size, fps)) / fps * self.encoder.fps;
        let regions = settings.sharp_fight;
        Some(Drawn {
            picture,
            settings: EncoderSettings { size, bits_per_second, regions, ..self.encoder.clone() },
            regions: if regions { scene.regions() } else { Vec::new() },
            due,
            timestamp,
            cost,
        })
    }
}
