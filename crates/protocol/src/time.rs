//! The world's clock.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Game time that passes in one tick. An overloaded world takes longer than this in real time.
pub const TICK: Duration = Duration::from_millis(30);

/// [`TICK`] in seconds.
pub const TICK_SECONDS: f32 = TICK.as_millis() as f32 / 1000.0;

/// The whole number of ticks nearest to `duration`.
pub fn ticks_in(duration: Duration) -> u16 {
    (duration.as_secs_f64() / TICK.as_secs_f64()).round() as u16
}

/// A tick's number. It wraps after four years, so it has no order: compare with [`Tick::since`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tick(pub u32);

impl Tick {
    /// How many ticks this is after `earlier`; negative when it is before.
    #[inline]
    pub fn since(self, earlier: Self) -> i32 {
        self.0.wrapping_sub(earlier.0) as i32
    }

    #[inline]
    pub fn plus(self, ticks: i32) -> Self {
        Self(self.0.wrapping_add_signed(ticks))
    }

    /// Whether it is `member`'s turn at a job that each does once in `PERIOD` ticks.
    #[inline]
    pub fn is_turn_of<const PERIOD: u32>(self, member: usize) -> bool {
        // Only a power of two divides the counter's range, and so keeps its rhythm at the wrap.
        const { assert!(PERIOD.is_power_of_two()) };
        self.0.wrapping_add(member as u32).is_multiple_of(PERIOD)
    }
}
