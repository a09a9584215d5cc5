//! A simulation's journal, and its characters as a database would hold them.

use std::collections::{BTreeMap, VecDeque};

use game_server::{Event, JournalEntry};
use protocol::CharacterId;
use store::{CharacterSave, ClaimedCharacter, LedgerChange};

#[derive(Default)]
pub(crate) struct MemoryStore {
    /// Each with the revision of its last save.
    pub(crate) characters: BTreeMap<CharacterId, (ClaimedCharacter, (u32, u32))>,
    /// What is not stored yet, and would be lost with the world.
    pub(crate) journal: VecDeque<JournalEntry>,
    pub(crate) is_away: bool,
    /// The first save that a real store would have refused.
    pub(crate) contradiction: Option<String>,
}

impl MemoryStore {
    /// With epoch 0 its first claim counts as answered already, so that it enters in one tick.
    pub(crate) fn insert(&mut self, character: CharacterId, claimed: ClaimedCharacter) {
        self.characters.insert(character, (claimed, (0, 0)));
    }

    pub(crate) fn name_of(&self, character: CharacterId) -> Option<String> {
        self.characters.get(&character).map(|(stored, _)| stored.name.clone())
    }

    /// Stores the journal, unless the database is away, and gives the answers.
    pub(crate) fn commit(&mut self) -> Vec<Event> {
        let mut answers = Vec::new();
        while let Some(entry) = self.journal.pop_front_if(|_| !self.is_away) {
            match entry {
                JournalEntry::Write(write) => answers.extend(write.saves().iter().map(|save| {
                    self.apply(save);
                    Event::Committed {
                        character: save.character,
                        revision: (save.epoch, save.sequence),
                    }
                })),
                JournalEntry::Claim(character) => answers.extend(self.claim(character)),
                JournalEntry::Score { .. } => {}
            }
        }
        answers
    }

    fn claim(&mut self, character: CharacterId) -> Option<Event> {
        let (stored, _) = self.characters.get_mut(&character)?;
        stored.epoch += 1;
        (stored.epoch > 1).then(|| Event::Claimed { character, claimed: Some(stored.clone()) })
    }

    fn apply(&mut self, save: &CharacterSave) {
        let Some((stored, revision)) = self.characters.get_mut(&save.character) else { return };
        let mut is_valid = save.epoch == stored.epoch && (save.epoch, save.sequence) > *revision;
        let mut gold = i128::from(stored.totals.gold);
        for (_, change) in &save.changes {
            match change {
                LedgerChange::Gain(id, kind) => stored.items.push((*id, kind.to_string())),
                LedgerChange::Loss(id, _) => {
                    is_valid &= stored.items.extract_if(.., |(held, _)| held == id).count() == 1
                }
                LedgerChange::Gold(amount) => gold += i128::from(*amount),
            }
        }
        if !is_valid || gold != save.totals.gold.into() {
            self.contradiction.get_or_insert_with(|| format!("{save:?}"));
        }
        stored.avatar = Some(save.avatar.clone());
        stored.totals = save.totals;
        *revision = (save.epoch, save.sequence);
        if let Some(progress) = &save.progress {
            stored.progress = progress.clone();
        }
    }
}
