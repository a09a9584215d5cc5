//! The zone and the characters that a simulation starts with.

use std::sync::Arc;

use content::{Pack, ZoneLayout};
use game_server::{Event, SeatKey};
use protocol::{CharacterId, ZoneId};
use store::{CharacterProgress, CharacterTotals, ClaimedCharacter};

/// The zone in which the players of a simulation or a benchmark enter.
pub const ZONE: ZoneId = ZoneId(0);

pub fn open_zone_event(layout: &Arc<ZoneLayout>) -> Event {
    let spec = layout.spec().clone();
    Event::OpenZone { id: ZONE, spec, temporary: false, layout: Some(layout.clone()) }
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

pub(crate) fn character_at((_, seat): SeatKey) -> CharacterId {
    CharacterId(seat.0.into())
}
