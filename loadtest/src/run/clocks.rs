//! How fast the game's time passes in each of a realm's worlds.

use std::collections::BTreeMap;

use protocol::{TICK, Tick, calls::world::WorldVitals};

use crate::results::WorldClock;

struct Reading {
    tick: Tick,
    uptime_seconds: f64,
    measured: WorldClock,
}

/// By each world's run.
#[derive(Default)]
pub(super) struct Clocks(BTreeMap<u64, Reading>);

impl Clocks {
    /// The time since that world's last reading counts only if it `is_measured`.
    pub(super) fn read(&mut self, vitals: &WorldVitals, is_measured: bool) {
        let WorldVitals { run, tick, uptime_seconds, .. } = *vitals;
        let first = Reading { tick, uptime_seconds, measured: WorldClock::default() };
        let last = self.0.entry(run).or_insert(first);
        if is_measured {
            last.measured.game_seconds += f64::from(tick.since(last.tick)) * TICK.as_secs_f64();
            last.measured.real_seconds += uptime_seconds - last.uptime_seconds;
        }
        last.tick = tick;
        last.uptime_seconds = uptime_seconds;
    }

    /// The time for which any world was watched, less the most that one of them has lost.
    pub(super) fn slowest(&self) -> WorldClock {
        let most = |seconds: fn(WorldClock) -> f64| {
            self.0.values().map(|last| seconds(last.measured)).fold(0.0, f64::max)
        };
        let real_seconds = most(|one| one.real_seconds);
        let lost_seconds = most(|one| one.real_seconds - one.game_seconds);
        WorldClock { game_seconds: real_seconds - lost_seconds, real_seconds }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slow_world_among_others_sets_the_rate() {
        let mut clocks = Clocks::default();
        for (run, ticks) in [(1, 1000), (2, 100), (3, 1000)] {
            let first = WorldVitals { run, ..WorldVitals::default() };
            clocks.read(&first, true);
            let tick = first.tick.plus(ticks);
            clocks.read(&WorldVitals { tick, uptime_seconds: 30.0, ..first }, true);
        }

        let WorldClock { game_seconds, real_seconds } = clocks.slowest();

        assert_eq!((game_seconds.round(), real_seconds), (3.0, 30.0));
    }
}
