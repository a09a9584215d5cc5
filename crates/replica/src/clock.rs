//! The world's clock, as a replica estimates it from when ticks arrive.

use std::time::{Duration, Instant};

use protocol::{TICK, Tick};

/// Inputs go out this long after a tick arrives: well clear of the tick that will apply them.
pub(crate) const INPUT_PHASE_TICKS: f32 = 0.3;

/// A time on the world's clock: a tick, and a fraction of the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TickTime {
    pub tick: Tick,
    /// From 0 up to 1.
    pub fraction: f32,
}

impl TickTime {
    /// Ticks since `tick`; negative when that is still to come.
    #[inline]
    pub fn since(self, tick: Tick) -> f32 {
        self.tick.since(tick) as f32 + self.fraction
    }

    pub fn plus(self, ticks: f32) -> Self {
        let sum = self.fraction + ticks;
        Self { tick: self.tick.plus(sum.floor() as i32), fraction: sum - sum.floor() }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct WorldClock {
    newest: Tick,
    /// When `newest` would have arrived if there were no jitter.
    due: Instant,
    pub(crate) period: Duration,
}

impl WorldClock {
    pub(crate) fn new(tick: Tick, now: Instant) -> Self {
        Self { newest: tick, due: now, period: TICK }
    }

    pub(crate) fn observe(&mut self, tick: Tick, period: Duration, now: Instant) {
        let Ok(ticks @ 1..) = u32::try_from(tick.since(self.newest)) else { return };
        let expected = self.due + self.period * ticks;
        let late = now.saturating_duration_since(expected);
        let early = expected.saturating_duration_since(now);
        // Delay only ever adds, so an early arrival says more about the clock than a late one.
        self.due =
            if late.max(early) > self.period * 4 { now } else { expected + late / 16 - early / 4 };
        self.newest = tick;
        self.period = period.max(TICK);
    }

    pub(crate) fn tick_time(&self, now: Instant) -> TickTime {
        let seconds = now.saturating_duration_since(self.due).as_secs_f32()
            - self.due.saturating_duration_since(now).as_secs_f32();
        TickTime { tick: self.newest, fraction: 0.0 }.plus(seconds / self.period.as_secs_f32())
    }
}
