//! The zone and the characters that a simulation starts with.

use std::sync::Arc;

use content::{Pack, ZoneLayout};
use game_server::{Event, SeatKey};
use protocol::{CharacterId, ItemId, ZoneId, play::Slot};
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

/// Takes it to the top level, and dresses it in some of what its class may wear.
pub(crate) fn make_veteran(character: &mut ClaimedCharacter, pack: &Pack, number: u32) {
    let mut random = fastrand::Rng::with_seed(number.into());
    let class = pack.classes.position(&character.class).unwrap_or_default() as u8;
    character.totals.experience = pack.rules.levels.last().copied().unwrap_or_default();
    for slot in Slot::ALL {
        let items = pack.items.ids().iter().zip(pack.items.items());
        let suitable =
            items.filter(|(_, item)| item.slot == Some(slot) && item.is_for_class(class));
        let choices: Vec<_> = suitable.map(|(id, _)| Some(id)).chain([None]).collect();
        if let Some(id) = random.choice(choices).flatten() {
            character
                .items
                .push((ItemId(u64::from(number) << 8 | slot as u64 | 1 << 62), id.clone()));
            character.progress.worn.push(id.clone());
        }
    }
}

pub(crate) fn character_at((_, seat): SeatKey) -> CharacterId {
    CharacterId(seat.0.into())
}
