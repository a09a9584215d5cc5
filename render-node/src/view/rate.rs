//! Rate control: from a bandwidth estimate to a bitrate, and then to a size and a frame rate.

use std::time::{Duration, Instant};

use protocol::video::{self, FRAME_RATES, FRAMES_PER_SECOND, VideoMode};

/// Bits a second for sound and the HUD, with their headers.
const BESIDE_VIDEO_BPS: u32 = 100_000;

/// The share of the rest that the encoder may use. Headers and resent packets need some too.
const VIDEO_SHARE: f32 = 0.85;

const LOWEST_BPS: u32 = 60_000;

/// One step of the bitrate ladder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct LadderStep {
    pixels: u32,
    /// The most at its own size.
    fps: u32,
    /// Below this, the next step looks better.
    least_bps: u32,
}

const LADDER: [LadderStep; 8] = [
    LadderStep { pixels: video::PIXELS_2160P, fps: *FRAME_RATES.end(), least_bps: 8_000_000 },
    LadderStep { pixels: video::PIXELS_1440P, fps: 60, least_bps: 4_000_000 },
    LadderStep { pixels: video::PIXELS_1080P, fps: 60, least_bps: 2_000_000 },
    LadderStep { pixels: video::PIXELS_720P, fps: FRAMES_PER_SECOND, least_bps: 900_000 },
    LadderStep { pixels: video::PIXELS_540P, fps: FRAMES_PER_SECOND, least_bps: 500_000 },
    LadderStep { pixels: video::PIXELS_360P, fps: FRAMES_PER_SECOND, least_bps: 240_000 },
    LadderStep { pixels: 426 * 240, fps: FRAMES_PER_SECOND, least_bps: 90_000 },
    LadderStep { pixels: 426 * 240, fps: *FRAME_RATES.start(), least_bps: 0 },
];

/// A new size costs a keyframe, so a dip must last before it is followed. A rise must last longer,
/// and have room to spare. Only the usual frame rate is missed enough to come back at once.
const DOWN_AFTER: Duration = Duration::from_secs(1);
const UP_AFTER: Duration = Duration::from_secs(4);
const ROOM_TO_RISE: f32 = 1.4;

#[derive(Clone, Copy, Debug)]
pub(super) struct RateControl {
    /// What the video may use.
    pub(super) bits_per_second: u32,
    step: usize,
    /// Since when another step has suited better, and whether that is a lower one.
    pending: Option<(Instant, bool)>,
}

impl RateControl {
    pub(super) fn new(estimate_bps: u32, max_kbps: Option<u32>) -> Self {
        let bits_per_second = budget(estimate_bps, max_kbps);
        Self { bits_per_second, step: step_for(bits_per_second as f32), pending: None }
    }

    /// As much of `wanted` as the budget carries, down to the usual frame rate. A picture that is
    /// smaller than the step's may spend the difference on more frames.
    pub(super) fn fit(&self, wanted: VideoMode) -> VideoMode {
        let step = LADDER[self.step];
        let own = LADDER.iter().rfind(|own| own.pixels >= wanted.pixels).unwrap_or(&LADDER[0]);
        let most_fps =
            step.fps.max(FRAMES_PER_SECOND * step.least_bps / own.least_bps.max(LOWEST_BPS));
        let mut fitted = VideoMode { pixels: wanted.pixels.min(step.pixels), ..wanted };
        while fitted.fps > most_fps
            && let Some(slower) = fitted.slower()
        {
            fitted = slower;
        }
        fitted
    }

    /// The frame rate when the budget carries not even the usual one. That is no part of the mode,
    /// since the view keeps its room on the device for when the bandwidth returns.
    pub(super) fn starved_fps(&self) -> Option<u32> {
        Some(LADDER[self.step].fps).filter(|fps| *fps < FRAMES_PER_SECOND)
    }

    /// `max_kbps` is the player's own cap on all that is sent.
    pub(super) fn update(&mut self, estimate_bps: u32, max_kbps: Option<u32>, now: Instant) {
        self.bits_per_second = budget(estimate_bps, max_kbps);
        let budget = self.bits_per_second as f32;
        let suited = self.step.clamp(step_for(budget), step_for(budget / ROOM_TO_RISE));
        let is_lower = suited > self.step;
        self.pending.take_if(|(_, was_lower)| suited == self.step || *was_lower != is_lower);
        if suited == self.step {
            return;
        }
        let (since, _) = *self.pending.get_or_insert((now, is_lower));
        if now.duration_since(since) >= if is_lower { DOWN_AFTER } else { UP_AFTER } {
            self.step = suited;
            self.pending = None;
        } else if !is_lower && LADDER[self.step - 1].pixels == LADDER[self.step].pixels {
            self.step -= 1;
        }
    }
}

fn budget(estimate_bps: u32, max_kbps: Option<u32>) -> u32 {
    let all = estimate_bps.min(max_kbps.map_or(u32::MAX, |kbps| kbps.saturating_mul(1000)));
    ((all.saturating_sub(BESIDE_VIDEO_BPS) as f32 * VIDEO_SHARE) as u32).max(LOWEST_BPS)
}

fn step_for(bits_per_second: f32) -> usize {
    LADDER.partition_point(|step| step.least_bps as f32 > bits_per_second)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The step after each second of `estimates_kbps`.
    fn steps(estimates_kbps: impl IntoIterator<Item = u32>) -> Vec<usize> {
        let mut rate = RateControl::new(4_000_000, None);
        let mut now = Instant::now();
        let second = |kbps| {
            for _ in 0..10 {
                now += Duration::from_millis(100);
                rate.update(kbps * 1000, None, now);
            }
            rate.step
        };
        estimates_kbps.into_iter().map(second).collect()
    }

    #[test]
    fn the_bitrate_gives_way_first_then_the_size_and_last_the_frame_rate() {
        assert_eq!(steps([3000, 800, 800, 300, 300, 150, 150]), [2, 2, 4, 4, 6, 6, 7]);
    }

    #[test]
    fn the_frame_rate_returns_at_once_and_the_size_when_the_room_has_lasted() {
        assert_eq!(steps([150, 150, 4000, 4000, 4000, 4000, 4000]), [2, 7, 6, 6, 6, 6, 2]);
    }

    #[test]
    fn an_estimate_that_wavers_about_a_threshold_changes_the_size_once() {
        let mut seen = steps((0..60).map(|second| if second / 6 % 2 == 0 { 1100 } else { 1300 }));
        seen.dedup();

        assert_eq!(seen, [2, 4]);
    }

    #[test]
    fn a_high_frame_rate_needs_more_than_its_size_alone() {
        let fitted = |kbps: u32, pixels| {
            let wanted = VideoMode { quality: protocol::video::Quality::Low, pixels, fps: 120 };
            RateControl::new(kbps * 1000, None).fit(wanted).fps
        };

        assert_eq!([500, 800, 2500].map(|kbps| fitted(kbps, video::PIXELS_360P)), [30, 60, 120]);
        assert_eq!(
            [1500, 2500, 10_000].map(|kbps| fitted(kbps, video::PIXELS_1080P)),
            [30, 60, 120]
        );
    }

    #[test]
    fn the_players_cap_holds_whatever_the_estimate() {
        let rate = RateControl::new(50_000_000, Some(1000));

        assert!(rate.bits_per_second + BESIDE_VIDEO_BPS < 1_000_000);
        assert_eq!(LADDER[rate.step].pixels, 960 * 540);
    }
}
