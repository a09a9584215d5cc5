//! The figures that a page shows of its stream.

use std::time::{Duration, Instant};

use protocol::{
    channel::{Bottleneck, StreamStats},
    cost::milliseconds,
};

use super::encoding::Encoded;

const INTERVAL: Duration = Duration::from_secs(1);

/// The frames since the last statistics.
#[derive(Default)]
pub(super) struct Tally {
    since: Option<Instant>,
    frames: u32,
    bytes: u32,
    frame_ms: f32,
    encode_ms: f32,
}

impl Tally {
    /// Gives the statistics once a second.
    pub(super) fn count(
        &mut self,
        Encoded { cost, backend, encode_time, .. }: &Encoded,
        (adapter, round_trip): (&str, Duration),
        limited_by: impl FnOnce() -> Option<Bottleneck>,
    ) -> Option<StreamStats> {
        let elapsed = self.since.get_or_insert_with(Instant::now).elapsed();
        self.frames += 1;
        self.bytes += cost.bytes;
        self.frame_ms += cost.frame_ms;
        self.encode_ms += milliseconds(*encode_time);
        if elapsed < INTERVAL {
            return None;
        }
        let Self { frames, bytes, frame_ms, encode_ms, .. } =
            std::mem::replace(self, Self { since: Some(Instant::now()), ..Self::default() });
        Some(StreamStats {
            adapter: adapter.to_owned(),
            encoder: backend.name().to_owned(),
            quality: cost.quality,
            width: cost.size[0],
            height: cost.size[1],
            render_ms: (frame_ms - encode_ms) / frames as f32,
            encode_ms: encode_ms / frames as f32,
            bitrate_kbps: (bytes as f32 * 8.0 / milliseconds(elapsed)) as u32,
            fps: (frames as f32 / elapsed.as_secs_f32()).round() as u32,
            round_trip_ms: milliseconds(round_trip),
            limited_by: limited_by(),
        })
    }
}
