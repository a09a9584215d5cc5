//! Which world runs a zone. This decides, and [`super::lease_manager`] acts.
//!
//! A zone's lease is a row in the database, whose heartbeat its holder raises twice a second. Each
//! world times a stalled heartbeat by its own clock, and only while it can read it. So no clocks need
//! agree, and an outage of the database moves no zone.

use std::time::{Duration, Instant};

use protocol::EngineId;
use store::ZoneLease;

/// How long a heartbeat must stand still before its lease lapses.
const LEASE_TIMEOUT: Duration = Duration::from_secs(3);

/// The same, when its holder has also left the bus.
const LEASE_TIMEOUT_OFF_BUS: Duration = Duration::from_secs(1);

/// How much a world wants a zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ZonePriority {
    /// It was started for other zones, and takes this one only so that some world does.
    Fallback,
    General,
    Named,
}

/// What a world knows of one zone just now.
pub(super) struct LeaseView<'a> {
    pub(super) lease: Option<&'a ZoneLease>,
    pub(super) is_holder_on_the_bus: bool,
    /// Whether a working world has a stronger claim.
    pub(super) is_outranked: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum LeaseAction {
    Run { term: u64 },
    Take,
    HandOver,
    Leave,
}

/// One world's watch on one zone's lease.
#[derive(Default)]
pub(super) struct LeaseWatch {
    /// The lease as it was last seen, and since when it has been so.
    still: Option<(ZoneLease, Instant)>,
    /// For a realm in one process, whose last run is known to be over.
    pub(super) is_eager: bool,
}

impl LeaseWatch {
    pub(super) fn step(&mut self, own: EngineId, view: &LeaseView, now: Instant) -> LeaseAction {
        let is_eager = std::mem::take(&mut self.is_eager);
        self.still.take_if(|(seen, _)| Some(&*seen) != view.lease);
        let is_free = match view.lease.filter(|lease| lease.holder.is_some()) {
            None => true,
            Some(lease) if lease.holder == Some(own) && view.is_outranked => {
                return LeaseAction::HandOver;
            }
            Some(lease) if lease.holder == Some(own) => {
                return LeaseAction::Run { term: lease.term };
            }
            Some(lease) => {
                let still = now - self.still.get_or_insert_with(|| (lease.clone(), now)).1;
                still >= LEASE_TIMEOUT
                    || (!view.is_holder_on_the_bus && (is_eager || still >= LEASE_TIMEOUT_OFF_BUS))
            }
        };
        if is_free && !view.is_outranked { LeaseAction::Take } else { LeaseAction::Leave }
    }

    /// The lease could not be read, so its holder may not have been able to renew it.
    pub(super) fn reset(&mut self) {
        self.still = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN: EngineId = EngineId(1);

    /// The half seconds after which a standby takes a lease whose beat is `beat`.
    fn taken_after(is_holder_on_the_bus: bool, beat: fn(u64) -> Option<u64>) -> Option<u64> {
        let mut watch = LeaseWatch::default();
        let start = Instant::now();
        (0..40).find(|look| {
            let Some(beat) = beat(*look) else {
                watch.reset();
                return false;
            };
            let lease = ZoneLease {
                zone: "vale".into(),
                holder: Some(EngineId(2)),
                term: 1,
                heartbeat: beat,
            };
            let view = LeaseView { lease: Some(&lease), is_holder_on_the_bus, is_outranked: false };
            watch.step(OWN, &view, start + Duration::from_millis(500 * look)) == LeaseAction::Take
        })
    }

    #[test]
    fn a_standby_takes_a_zone_soon_from_a_dead_world_and_later_from_a_stuck_one() {
        assert_eq!(
            [false, true].map(|on_the_bus| taken_after(on_the_bus, |_| Some(7))),
            [Some(2), Some(6)]
        );
    }

    #[test]
    fn a_world_that_renews_keeps_its_zone_even_if_the_bus_is_split() {
        assert_eq!(taken_after(false, Some), None);
    }

    #[test]
    fn an_outage_of_the_database_moves_no_zone() {
        let beat = |look| match look {
            0 | 21 => Some(0),
            1..=20 => None,
            _ => Some(look),
        };
        assert_eq!(taken_after(true, beat), None);
    }
}
