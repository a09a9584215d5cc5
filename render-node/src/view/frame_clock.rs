//! When a view's frames are due.

use std::time::{Duration, Instant};

use protocol::{cost::FRAME_INTERVAL, video::FRAMES_PER_SECOND};

const SLOT_NANOS: u128 = FRAME_INTERVAL.as_nanos();
const SLOTS_PER_SECOND: u128 = FRAMES_PER_SECOND as u128;

/// Frames are counted from 1970, so that all nodes agree on which slot each is in.
#[derive(Clone, Copy, Debug)]
pub struct FrameClock {
    origin: Instant,
    origin_since_1970: Duration,
    /// How far into its interval each frame is due, as a part of [`SLOT_NANOS`].
    phase: u128,
    /// When the next frame is due. `None` means at once.
    pub(super) next: Option<Instant>,
    is_paused: bool,
}

/// A frame whose time has come.
pub(super) struct DueFrame {
    pub(super) at: Instant,
    pub(super) slot: u64,
    /// Those since the last whose whole interval has passed.
    pub(super) missed: u32,
}

impl FrameClock {
    pub fn new(now: Instant, since_1970: Duration) -> Self {
        // A whole second's head start keeps the first frame's number above zero.
        let origin_since_1970 = since_1970.max(FRAME_INTERVAL * FRAMES_PER_SECOND);
        Self { origin: now, origin_since_1970, phase: 0, next: None, is_paused: false }
    }

    /// Makes frames due this `share` of the way into their intervals, from the one after next.
    pub(super) fn set_phase(&mut self, share: f32) {
        self.phase = (SLOT_NANOS as f32 * share.clamp(0.0, 1.0)) as u128;
    }

    pub(super) fn since_1970(&self, at: Instant) -> Duration {
        self.origin_since_1970 + at.saturating_duration_since(self.origin)
    }

    /// The frames until the next poll are not missed. That gives one at once, unless its interval has had one.
    pub(super) fn pause(&mut self) {
        self.is_paused = true;
    }

    pub(super) fn poll(&mut self, now: Instant, fps: u32) -> Option<DueFrame> {
        let expected = self.next.unwrap_or(now);
        if now < expected {
            return None;
        }
        let expected = if std::mem::take(&mut self.is_paused) { now } else { expected };
        let at = self.time_of(self.number_at(now, fps), fps).max(expected);
        // The nearest, so that a change of phase neither adds a frame nor loses one.
        let number = self.number_at(at + Duration::from_secs(1) / fps / 2, fps);
        self.next = Some(self.time_of(number + 1, fps));
        let slot = (number * SLOTS_PER_SECOND / u128::from(fps)) as u64;
        // By the time that has passed, since the rate or the phase may have changed.
        let missed = (now - expected).as_nanos() * u128::from(fps) / SLOTS_PER_SECOND / SLOT_NANOS;
        Some(DueFrame { at, slot, missed: missed as u32 })
    }

    fn number_at(&self, at: Instant, fps: u32) -> u128 {
        let scaled = self.since_1970(at).as_nanos() * u128::from(fps) / SLOTS_PER_SECOND;
        (scaled - self.phase) / SLOT_NANOS
    }

    fn time_of(&self, number: u128, fps: u32) -> Instant {
        let nanos = ((number * SLOT_NANOS + self.phase) * SLOTS_PER_SECOND).div_ceil(fps.into());
        self.origin + Duration::from_nanos_u128(nanos).saturating_sub(self.origin_since_1970)
    }
}

#[cfg(test)]
mod tests {
    use protocol::video::FRAME_RATES;

    use super::*;

    const TODAY: Duration = Duration::new(1_800_000_000, 123_456_789);

    #[test]
    fn every_rate_gives_that_many_frames_a_second_and_misses_none() {
        for fps in FRAME_RATES {
            let start = Instant::now();
            let mut clock = FrameClock::new(start, TODAY);
            clock.set_phase(1.0 / fps as f32);
            clock.poll(start, fps);
            let start = clock.next.unwrap();
            clock.poll(start, fps);

            let times = (1..=10_000).map(|ms| start + Duration::from_millis(ms));
            let frames: Vec<_> = times.filter_map(|now| clock.poll(now, fps)).collect();

            assert_eq!(frames.len() as u32, 10 * fps);
            assert!(frames.iter().all(|frame| frame.missed == 0));
            assert!((297..=300).contains(&(frames[frames.len() - 1].slot - frames[0].slot)));
        }
    }

    #[test]
    fn a_stall_misses_its_frames_and_a_pause_does_not() {
        let start = Instant::now();
        let mut clock = FrameClock::new(start, Duration::ZERO);
        clock.poll(start, 60);

        let stalled = clock.poll(start + Duration::from_millis(105), 60).unwrap();
        clock.pause();
        let resumed = clock.poll(start + Duration::from_secs(9), 60).unwrap();

        assert_eq!((stalled.missed, resumed.missed), (5, 0));
        clock.pause();
        assert!(clock.poll(start + Duration::from_millis(9001), 60).is_none());
    }

    #[test]
    fn a_phase_that_keeps_shifting_changes_no_count_of_frames() {
        let start = Instant::now();
        let mut clock = FrameClock::new(start, Duration::ZERO);

        let slots = (0..990).filter_map(|ms| {
            clock.set_phase(if ms / 50 % 2 == 0 { 0.0 } else { 0.2 });
            Some(clock.poll(start + Duration::from_millis(ms), 30)?.slot)
        });

        assert_eq!(slots.collect::<Vec<_>>(), Vec::from_iter(30..60));
    }

    #[test]
    fn four_views_take_a_quarter_of_the_interval_each() {
        let start = Instant::now();
        let offsets = [0.25, 0.5, 0.75].map(|share| {
            let mut clock = FrameClock::new(start, Duration::ZERO);
            clock.set_phase(share);
            clock.poll(start, 25);
            (clock.next.unwrap() - start).as_secs_f32() * 1000.0
        });

        assert_eq!(offsets.map(|ms| ms.round() % 40.0), [10.0, 20.0, 30.0]);
    }
}
