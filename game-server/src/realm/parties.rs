//! Who is in which party, as the social module last said.

use protocol::{CharacterId, PartyId};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Parties {
    of: FxHashMap<CharacterId, PartyId>,
    /// Whoever has waited longest for loot comes first.
    members: FxHashMap<PartyId, Vec<CharacterId>>,
}

impl Parties {
    pub(super) fn iter(&self) -> impl Iterator<Item = (&PartyId, &Vec<CharacterId>)> {
        self.members.iter()
    }

    #[inline]
    pub(super) fn of(&self, character: CharacterId) -> Option<PartyId> {
        self.of.get(&character).copied()
    }

    /// Everyone in a character's party, in the order of their turns at loot.
    pub(super) fn with(&self, character: CharacterId) -> &[CharacterId] {
        self.of(character).and_then(|party| self.members.get(&party)).map_or(&[], Vec::as_slice)
    }

    /// Sends a character who has had their turn at loot to the back of the queue.
    pub(super) fn served(&mut self, character: CharacterId) {
        if let Some(members) = self.of(character).and_then(|party| self.members.get_mut(&party)) {
            members.sort_by_key(|member| *member == character);
        }
    }

    /// Returns those who were in the party.
    pub(super) fn set(&mut self, party: PartyId, members: &[CharacterId]) -> Vec<CharacterId> {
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
