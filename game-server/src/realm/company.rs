//! The tick's side of chat and parties: who can hear, and who shares.

use std::sync::Arc;

use protocol::{
    CharacterId, PartyId,
    calls::company::{Happening, Ruling},
    limits::CHAT_CHARACTERS,
    play::{Channel, Line, Request, Word, inert_line},
};
use rustc_hash::FxHashMap;

use super::Realm;
use crate::{players::Player, zone::Body};

/// Metres within which words on `nearby` are heard.
pub(super) const EARSHOT_METRES: f32 = 30.0;

/// The parties, as the module for chat last ruled them.
#[derive(Default)]
pub(super) struct Parties {
    of: FxHashMap<CharacterId, PartyId>,
    /// Whoever has waited longest for loot comes first.
    members: FxHashMap<PartyId, Vec<CharacterId>>,
}

impl Parties {
    #[inline]
    pub(super) fn of(&self, character: CharacterId) -> Option<PartyId> {
        self.of.get(&character).copied()
    }

    /// Everyone in a character's party, in the order of their turns at loot.
    pub(super) fn with(&self, character: CharacterId) -> &[CharacterId] {
        self.of(character).and_then(|party| self.members.get(&party)).map_or(&[], Vec::as_slice)
    }

    /// Sends a character who has had their turn at loot to the back of the line.
    pub(super) fn served(&mut self, character: CharacterId) {
        if let Some(members) = self.of(character).and_then(|party| self.members.get_mut(&party)) {
            members.sort_by_key(|member| *member == character);
        }
    }

    /// Returns those who were in the party.
    fn set(&mut self, party: PartyId, members: &[CharacterId]) -> Vec<CharacterId> {
        let before = self.members.remove(&party).unwrap_or_default();
        for member in &before {
            if self.of(*member) == Some(party) {
                self.of.remove(member);
            }
        }
        if !members.is_empty() {
            self.of.extend(members.iter().map(|member| (*member, party)));
            self.members.insert(party, members.to_vec());
        }
        before
    }
}

impl Realm {
    /// Passes a request on to the module for chat, with those who can hear it.
    pub(super) fn ask(&mut self, character: CharacterId, request: &Request) {
        let Some(session) = self.sessions.get(character) else { return };
        let zone = &mut self.zones[session.zone];
        let speaker = session.position(zone);
        let mut players = zone.world.query::<(&Player, &Body)>();
        let mut within = |metres: f32| {
            let near = players
                .iter(&zone.world)
                .filter(|(_, body)| body.position.distance(speaker) <= metres);
            near.map(|(player, _)| player.0).collect()
        };
        let audience = match request {
            Request::Say { channel: Channel::Nearby, .. } => within(EARSHOT_METRES),
            Request::Say { channel: Channel::Zone, .. } => within(f32::INFINITY),
            _ => Vec::new(),
        };
        self.output.happenings.push(Happening::Asked {
            character,
            request: request.clone(),
            audience,
        });
    }

    pub(super) fn follow(&mut self, ruling: &Ruling) {
        match ruling {
            Ruling::Introduce => {
                let present = self.sessions.iter().map(|session| Happening::Present {
                    character: session.character,
                    name: session.name.clone(),
                });
                let parties = self.parties.members.iter().map(|(party, members)| {
                    Happening::Remembered { party: *party, members: members.clone() }
                });
                self.output.happenings.extend(present.chain(parties));
            }
            Ruling::Tell { to, word } => {
                let seats = to.iter().filter_map(|character| self.sessions.get(*character)?.seat);
                self.output.words.extend(seats.map(|seat| (seat, word.clone())));
            }
            Ruling::Party { party, members } => {
                let before = self.parties.set(*party, members);
                if let ([last], []) = (&before[..], &members[..]) {
                    self.zones.bequeath(*party, *last);
                }
                for character in before.iter().chain(members) {
                    self.sessions.touch(*character);
                }
            }
            Ruling::Contact { character, rules } => self.set_contact_rules(*character, rules),
        }
    }

    /// A line of the game's own.
    pub(super) fn say_to(&mut self, to: Vec<CharacterId>, channel: Channel, text: &str) {
        let line = Line { channel, from: None, to: None, text: inert_line(text, CHAT_CHARACTERS) };
        self.follow(&Ruling::Tell { to, word: Word::Line(Arc::new(line)) });
    }
}
