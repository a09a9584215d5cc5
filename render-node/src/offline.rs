//! A replica with no world behind it, for testing and warming up a device.

use std::{sync::Arc, time::Instant};

use content::{Pack, ZoneLayout};
use protocol::{
    CharacterId, EntityId, Seat, SessionId, Tick, ZoneId,
    calls::world::{Attached, Hud, ZoneSpec},
    play::Sheet,
};
use replica::Replica;

pub(crate) const SEAT: Seat = Seat(0);

pub(crate) const FIRST_TICK: Tick = Tick(100);

/// Has a new character at [`SEAT`], alone where a pack's players first arrive.
pub(crate) fn replica(pack: &Arc<Pack>, now: Instant) -> Replica {
    let (attached, layout) = attach(pack, pack.rules.start_zone.id());
    let mut replica = Replica::default();
    replica.add_seat(SEAT, attached, layout, now);
    replica.make_inputs(now);
    replica
}

/// What a world would answer when the character attaches in `zone`.
pub(crate) fn attach(pack: &Arc<Pack>, zone: &str) -> (Attached, Arc<ZoneLayout>) {
    let layout = ZoneLayout::new(pack, &ZoneSpec::named(zone)).expect("the zone is the pack's own");
    let attached = Attached {
        session: SessionId(1),
        character: CharacterId(1),
        name: "Ada".into(),
        class: 0,
        zone: ZoneId(layout.zone_index() as u16),
        spec: layout.spec().clone(),
        entity: EntityId::first_in(0),
        walker: layout.start_footing().state(),
        hud: Hud { tick: FIRST_TICK, health: 90, max_health: 100, skills: 1, ..Hud::default() },
        sheet: Arc::new(Sheet { level: 1, ..Sheet::default() }),
    };
    (attached, Arc::new(layout))
}
