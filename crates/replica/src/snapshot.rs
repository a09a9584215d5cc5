//! What one link knew at one time.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use protocol::{Seat, TICK, Tick, ZoneId};
use rustc_hash::FxHashMap;

use crate::{
    Avatar, TickTime, ZoneReplica,
    clock::{INPUT_PHASE_TICKS, WorldClock},
};

/// Others are drawn this far in the past, so that the next position has nearly always arrived.
const INTERPOLATION_TICKS: f32 = 1.6;

/// A copy of a [`crate::Replica`] that never changes, so any number of views read it with no lock.
#[derive(Debug, Default)]
pub struct Snapshot {
    pub(crate) clock: Option<WorldClock>,
    pub(crate) last_input: Option<Tick>,
    pub(crate) zones: BTreeMap<ZoneId, Arc<ZoneReplica>>,
    pub(crate) avatars: FxHashMap<Seat, Avatar>,
}

impl Snapshot {
    /// A session's character, and what is around it.
    pub fn at_seat(&self, seat: Seat) -> Option<(&Avatar, &ZoneReplica)> {
        let avatar = self.avatars.get(&seat)?;
        Some((avatar, self.zones.get(&avatar.attached.zone)?))
    }

    /// The tick that is arriving at `now`.
    pub fn tick_time(&self, now: Instant) -> TickTime {
        self.clock.map(|clock| clock.moment(now)).unwrap_or_default()
    }

    /// The time at which to draw other entities.
    pub fn render_time(&self, now: Instant) -> TickTime {
        self.tick_time(now).plus(-INTERPOLATION_TICKS)
    }

    /// How far `now` is from the last input towards the next, for [`Avatar::render_position`].
    pub fn input_fraction(&self, now: Instant) -> f32 {
        let Some(last) = self.last_input else { return 1.0 };
        (self.tick_time(now).since(last) - INPUT_PHASE_TICKS).clamp(0.0, 1.0)
    }

    /// Real time between ticks.
    pub fn period(&self) -> Duration {
        self.clock.map_or(TICK, |clock| clock.period)
    }
}
