//! The events that open a zone and bring new characters in.

use std::sync::Arc;

use content::{Pack, ZoneLayout};
use game_server::{Event, SeatKey};
use protocol::{CharacterId, SessionId, ZoneId};
use store::{CharacterProgress, CharacterTotals, ClaimedCharacter};

/// The zone in which the players of a simulation or a benchmark enter.
pub const ZONE: ZoneId = ZoneId(0);

/// The event that opens a zone.
pub fn open_zone_event(layout: &Arc<ZoneLayout>) -> Event {
    Event::OpenZone {
        id: ZONE,
        spec: layout.spec().clone(),
        temporary: false,
        layout: Some(layout.clone()),
    }
}

/// The events that bring in a new character with this number, of the class that is its turn.
pub fn join_events(pack: &Pack, seat: SeatKey, number: u32) -> [Event; 2] {
    join_events_of(seat, ZONE, number, new_character(pack, number, class_in_turn(pack, number)))
}

pub(crate) fn class_in_turn(pack: &Pack, number: u32) -> &str {
    let classes = pack.classes.ids();
    &classes[number as usize % classes.len()]
}

pub(crate) fn new_character(pack: &Pack, number: u32, class: &str) -> ClaimedCharacter {
    let name_part = |list: usize, step: usize| {
        &pack.rules.guest_names[list][number as usize * step % pack.rules.guest_names[list].len()]
    };
    ClaimedCharacter {
        name: format!("{}{}", name_part(0, 7), name_part(1, 3)),
        class: class.to_owned(),
        tester: true,
        banned: false,
        contact: Default::default(),
        avatar: None,
        totals: CharacterTotals::default(),
        progress: CharacterProgress::default(),
        items: Vec::new(),
        epoch: 1,
    }
}

pub(crate) fn join_events_of(
    seat: SeatKey,
    zone: ZoneId,
    number: u32,
    claimed: ClaimedCharacter,
) -> [Event; 2] {
    let character = CharacterId(number.into());
    [
        Event::Attach { seat, character, session: SessionId(number.into()), zone: Some(zone) },
        Event::Claimed { character, claimed: Some(claimed) },
    ]
}

pub(crate) fn character_at((_, seat): SeatKey) -> CharacterId {
    CharacterId(seat.0.into())
}
