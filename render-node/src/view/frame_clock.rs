//! When a view's frames are due.

use std::time::{Duration, Instant};

use protocol::cost::{FRAME_INTERVAL, FRAMES_PER_SECOND};

const SLOT_NANOS: u128 = FRAME_INTERVAL.as_nanos();
const SLOTS_PER_SECOND: u128 = FRAMES_PER_SECOND as u128;

/// Frames are counted from 1970, so that all nodes agree on which slot each is in.
#[derive(Clone, Copy, Debug)]
pub struct FrameClock {
    origin: Instant,
    origin_since_1970: Duration,
    /// How far into its interval each frame is due, as a part of [`SLOT_NANOS`].
    phase: u128,
    next: Option<Instant>,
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
    /// Each of a node's views has a `number` of its own, and falls halfway between two that are
    /// lower. One is then encoded while the next is drawn, and their packets leave apart.
    pub fn new(now: Instant, since_1970: Duration, number: u16) -> Self {
        // A whole second's head start keeps the first frame's number above zero.
        let origin_since_1970 = since_1970.max(FRAME_INTERVAL * FRAMES_PER_SECOND);
        let phase = (SLOT_NANOS * u128::from(number.reverse_bits())) >> u16::BITS;
        Self { origin: now, origin_since_1970, phase, next: None, is_paused: false }
    }

    pub(super) fn since_1970(&self, at: Instant) -> Duration {
        self.origin_since_1970 + at.saturating_duration_since(self.origin)
    }

    /// `None` means at once.
    pub(super) fn next(&self) -> Option<Instant> {
        self.next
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
        let number = self.number_at(now, fps);
        self.next = Some(self.time_of(number + 1, fps));
        Some(DueFrame {
            at: self.time_of(number, fps).max(expected),
            slot: (number * SLOTS_PER_SECOND / u128::from(fps)) as u64,
            missed: (number - self.number_at(expected, fps)) as u32,
        })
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
    use protocol::mode::FRAME_RATES;

    use super::*;

    const TODAY: Duration = Duration::new(1_800_000_000, 123_456_789);

    #[test]
    fn every_rate_gives_that_many_frames_a_second_and_misses_none() {
        for fps in FRAME_RATES {
            let start = Instant::now();
            let mut clock = FrameClock::new(start, TODAY, fps as u16);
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
        let mut clock = FrameClock::new(start, Duration::ZERO, 0);
        clock.poll(start, 60);

        let stalled = clock.poll(start + Duration::from_millis(105), 60).unwrap();
        clock.pause();
        let resumed = clock.poll(start + Duration::from_secs(9), 60).unwrap();

        assert_eq!((stalled.missed, resumed.missed), (5, 0));
        clock.pause();
        assert!(clock.poll(start + Duration::from_millis(9001), 60).is_none());
    }

    #[test]
    fn four_views_take_a_quarter_of_the_interval_each() {
        let start = Instant::now();
        let offsets = [1, 2, 3].map(|number| {
            let mut clock = FrameClock::new(start, Duration::ZERO, number);
            clock.poll(start, 25);
            (clock.next().unwrap() - start).as_secs_f32() * 1000.0
        });

        assert_eq!(offsets.map(f32::round), [20.0, 10.0, 30.0]);
    }
}
