//! A simulation's characters as a database would hold them, for the claims that portals make.

use std::collections::BTreeMap;

use game_server::{Event, JournalEntry};
use protocol::CharacterId;
use store::{Change, Claimed, Save};

#[derive(Default)]
pub(super) struct Vault(BTreeMap<CharacterId, Claimed>);

impl Vault {
    /// Takes in a character whose first claim is answered already, so that it enters in one tick.
    pub(super) fn admit(&mut self, character: CharacterId, claimed: Claimed) {
        self.0.insert(character, Claimed { epoch: 0, ..claimed });
    }

    pub(super) fn name_of(&self, character: CharacterId) -> Option<String> {
        Some(self.0.get(&character)?.name.clone())
    }

    /// Stores a write, or answers a claim.
    pub(super) fn take(&mut self, entry: &JournalEntry) -> Option<Event> {
        match *entry {
            JournalEntry::Write(ref write) => {
                write.saves().iter().for_each(|save| self.store(save));
                None
            }
            JournalEntry::Score { .. } => None,
            JournalEntry::Claim(character) => {
                let stored = self.0.get_mut(&character)?;
                stored.epoch += 1;
                (stored.epoch > 1)
                    .then(|| Event::Claimed { character, claimed: Some(stored.clone()) })
            }
        }
    }

    fn store(&mut self, save: &Save) {
        let Some(stored) = self.0.get_mut(&save.character) else { return };
        (stored.whereabouts, stored.totals) = (Some(save.whereabouts.clone()), save.totals);
        if let Some(progress) = &save.progress {
            stored.progress = progress.clone();
        }
        for (_, change) in &save.changes {
            match change {
                Change::Gain(id, kind) => stored.items.push((*id, kind.to_string())),
                Change::Loss(id, _) => stored.items.retain(|(held, _)| held != id),
                Change::Gold(_) => {}
            }
        }
    }
}
