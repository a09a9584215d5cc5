//! What a view's frames have cost: for the orchestrators, and for the page's statistics.

use std::time::{Duration, Instant};

use codec::EncoderKind;
use protocol::{
    calls::orchestrator::StreamRecord,
    channel::StreamStats,
    cost::{CpuPart, FrameCost, milliseconds},
    video::{FRAMES_PER_SECOND, FramePath},
};

use crate::VideoFrame;

const STATISTICS_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct FrameMeter {
    /// How the last frame was encoded.
    pub(super) encoding: Option<(EncoderKind, FramePath)>,
    pub(super) missed_frames: u32,
    /// Since the last report.
    slots: Vec<FrameCost>,
    /// The present slot of a view that may have another frame in it.
    open_slot: Option<FrameCost>,
    /// Processor time since the last frame, which the next is charged with.
    unassigned_ms: [f32; CpuPart::COUNT],
    window: StatsWindow,
}

/// The frames since the last statistics.
#[derive(Default)]
struct StatsWindow {
    since: Option<Instant>,
    frames: u32,
    bytes: u32,
    frame_ms: f32,
    encode_ms: f32,
}

impl FrameMeter {
    pub(super) fn charge(&mut self, part: CpuPart, time: Duration) {
        self.unassigned_ms[part as usize] += milliseconds(time);
    }

    /// Spectators take their share of the host's uplink too.
    pub(super) fn record_frame(&mut self, frame: &VideoFrame, spectators: usize) {
        self.encoding = Some((frame.encoder, frame.path));
        let unassigned_ms = std::mem::take(&mut self.unassigned_ms);
        let mut cost = FrameCost {
            bytes: frame.cost.bytes * (1 + spectators as u32),
            cpu_ms: std::array::from_fn(|part| frame.cost.cpu_ms[part] + unassigned_ms[part]),
            ..frame.cost
        };
        match self.open_slot.take() {
            Some(earlier) if earlier.slot == cost.slot => cost = earlier.joined(cost),
            closed => self.slots.extend(closed),
        }
        match cost.fps > FRAMES_PER_SECOND {
            true => self.open_slot = Some(cost),
            false => self.slots.push(cost),
        }
    }

    /// Gives the statistics once a second, with nothing yet of the device or the connection.
    pub(super) fn statistics(&mut self, frame: &VideoFrame, now: Instant) -> Option<StreamStats> {
        let elapsed = now - *self.window.since.get_or_insert(now);
        self.window.frames += 1;
        self.window.bytes += frame.cost.bytes;
        self.window.frame_ms += frame.cost.frame_ms;
        self.window.encode_ms += milliseconds(frame.encode_time);
        if elapsed < STATISTICS_INTERVAL {
            return None;
        }
        let next = StatsWindow { since: Some(now), ..StatsWindow::default() };
        let StatsWindow { frames, bytes, frame_ms, encode_ms, .. } =
            std::mem::replace(&mut self.window, next);
        Some(StreamStats {
            adapter: String::new(),
            encoder: frame.encoder.name().to_owned(),
            quality: frame.cost.quality,
            width: frame.cost.size[0],
            height: frame.cost.size[1],
            render_ms: (frame_ms - encode_ms) / frames as f32,
            encode_ms: encode_ms / frames as f32,
            bitrate_kbps: (bytes as f32 * 8.0 / milliseconds(elapsed)) as u32,
            fps: (frames as f32 / elapsed.as_secs_f32()).round() as u32,
            round_trip_ms: 0.0,
            limited_by: None,
        })
    }

    /// The time for which nothing is drawn is no part of any second's statistics.
    pub(super) fn pause(&mut self) {
        self.window = StatsWindow::default();
        self.unassigned_ms = Default::default();
    }

    /// Adds the slots and the missed frames since the last call to `record`, and gives them.
    pub(super) fn take(&mut self, record: &mut StreamRecord) -> (Vec<FrameCost>, u32) {
        let slots = std::mem::take(&mut self.slots);
        let missed = std::mem::take(&mut self.missed_frames);
        record.frames += u64::from(missed);
        record.late_frames += u64::from(missed);
        for slot in &slots {
            record.frames += u64::from(slot.pictures);
            record.late_frames += u64::from(slot.late_pictures());
            record.bytes += u64::from(slot.bytes);
        }
        if let Some((encoder, _)) = self.encoding {
            encoder.name().clone_into(&mut record.encoder);
        }
        (slots, missed)
    }
}
