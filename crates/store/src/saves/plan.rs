//! Decides which writes of a commit are stored, and what they add up to. It touches no database.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use protocol::{CharacterId, ItemId, script::StoreWrites};
use serde::Deserialize;

use super::{CharacterProgress, CharacterSave, JournalWrite, LedgerChange, LedgerReason};
use crate::database::wrapping;

/// What a character's next save is checked against.
#[derive(Deserialize)]
pub(super) struct SaveHead {
    pub(super) id: CharacterId,
    #[serde(deserialize_with = "wrapping")]
    epoch: u32,
    /// Of the last save that was stored, as is the sequence.
    #[serde(deserialize_with = "wrapping")]
    saved_epoch: u32,
    #[serde(deserialize_with = "wrapping")]
    saved_sequence: u32,
    gold: u64,
}

pub(super) type SaveHeads = HashMap<CharacterId, SaveHead>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum SaveStatus {
    Stored,
    Next,
    /// A save before it is missing.
    Ahead,
    /// Its world no longer owns the character.
    Fenced,
}

/// The kind of each item that a character holds, or `None` once it has lost it.
pub(super) type Holdings = HashMap<(CharacterId, ItemId), Option<Arc<str>>>;

#[derive(Default)]
pub(super) struct CommitPlan<'a> {
    heads: SaveHeads,
    /// The ids of stored items, and of those made since.
    taken: HashSet<ItemId>,
    /// Only the items that the writes name.
    pub(super) holdings: Holdings,
    pub(super) accepted: Vec<&'a JournalWrite>,
    /// Each character's last save, and the last progress in any of its saves.
    pub(super) latest: HashMap<CharacterId, (&'a CharacterSave, Option<&'a CharacterProgress>)>,
    /// By script, in the order in which their stores are locked.
    pub(super) entries: BTreeMap<&'a str, StoreWrites>,
    pub(super) fenced: HashSet<(CharacterId, u32)>,
    /// Those whose epoch must rise, because their later saves depend on one that was dropped.
    pub(super) evicted: Vec<CharacterId>,
}

impl<'a> CommitPlan<'a> {
    pub(super) fn new(writes: &'a [JournalWrite], heads: SaveHeads, holdings: Holdings) -> Self {
        let taken = holdings.keys().map(|(_, item)| *item).collect();
        let mut plan = Self { heads, taken, holdings, ..Self::default() };
        writes.iter().for_each(|write| plan.add(write));
        plan
    }

    fn add(&mut self, write: &'a JournalWrite) {
        let saves = write.saves();
        let any = |status| saves.iter().any(|save| self.status(save) == status);
        if any(SaveStatus::Stored) && !any(SaveStatus::Next) && !any(SaveStatus::Ahead) {
            // A repeat. One side of a stored trade may have been claimed again since.
            for save in saves {
                if self.status(save) == SaveStatus::Fenced {
                    self.fenced.insert((save.character, save.epoch));
                }
            }
            // Its entries must still win over those of an earlier write, which is repeated too.
            return self.keep_entries(write);
        }
        if any(SaveStatus::Fenced) {
            return self.refuse(write);
        }
        match self.check(write) {
            Ok(staged) => self.accept(write, staged),
            // Failing the commit would fail each retry too, and stop every other player's saves.
            Err(fault) => {
                for CharacterSave { character, epoch, sequence, .. } in saves {
                    tracing::error!(
                        %character, epoch, sequence, fault,
                        "a save contradicts the database, so the character goes back to its last one"
                    );
                }
                self.refuse(write);
            }
        }
    }

    fn keep_entries(&mut self, write: &'a JournalWrite) {
        if let JournalWrite::Script(write) = write
            && !write.entries.is_empty()
        {
            self.entries.entry(&write.script).or_default().extend(write.entries.clone());
        }
    }

    fn status(&self, save: &CharacterSave) -> SaveStatus {
        let Some(head) = self.heads.get(&save.character) else { return SaveStatus::Fenced };
        let last = if head.saved_epoch == save.epoch { head.saved_sequence } else { 0 };
        if (1..=last).contains(&save.sequence) {
            SaveStatus::Stored
        } else if head.epoch != save.epoch {
            SaveStatus::Fenced
        } else if last.checked_add(1) == Some(save.sequence) {
            SaveStatus::Next
        } else {
            SaveStatus::Ahead
        }
    }

    /// The holdings that `write` changes, or why it is invalid.
    fn check(&self, write: &JournalWrite) -> Result<Holdings, &'static str> {
        if write.saves().iter().any(|save| self.status(save) != SaveStatus::Next) {
            return Err("it is out of sequence");
        }
        check_trade(write)?;
        let mut staged = Holdings::new();
        let mut made = HashSet::new();
        for save in write.saves() {
            let mut gold = self.heads.get(&save.character).map_or(0, |head| i128::from(head.gold));
            for (reason, change) in &save.changes {
                match change {
                    LedgerChange::Gold(amount) => gold += i128::from(*amount),
                    LedgerChange::Gain(item, kind) => {
                        let key = (save.character, *item);
                        let exists = match reason {
                            LedgerReason::Trade => self.held(&staged, key).is_some(),
                            _ => self.taken.contains(item) || !made.insert(*item),
                        };
                        if exists {
                            return Err("it makes an item that exists");
                        }
                        staged.insert(key, Some(kind.clone()));
                    }
                    LedgerChange::Loss(item, kind) => {
                        let key = (save.character, *item);
                        if self.held(&staged, key).as_ref() != Some(kind) {
                            return Err("it loses an item that the character does not hold");
                        }
                        staged.insert(key, None);
                    }
                }
            }
            if gold != i128::from(save.totals.gold) || i64::try_from(gold).is_err() {
                return Err("its gold is not the stored gold plus its changes");
            }
        }
        Ok(staged)
    }

    fn held(&self, staged: &Holdings, key: (CharacterId, ItemId)) -> Option<Arc<str>> {
        staged.get(&key).or_else(|| self.holdings.get(&key))?.clone()
    }

    fn accept(&mut self, write: &'a JournalWrite, staged: Holdings) {
        self.taken.extend(staged.keys().map(|(_, item)| *item));
        self.holdings.extend(staged);
        self.accepted.push(write);
        self.keep_entries(write);
        for save in write.saves() {
            if let Some(head) = self.heads.get_mut(&save.character) {
                head.saved_epoch = save.epoch;
                head.saved_sequence = save.sequence;
                head.gold = save.totals.gold;
            }
            let (last_save, progress) = self.latest.entry(save.character).or_insert((save, None));
            *last_save = save;
            *progress = save.progress.as_ref().or(*progress);
        }
    }

    fn refuse(&mut self, write: &JournalWrite) {
        for save in write.saves() {
            self.fenced.insert((save.character, save.epoch));
            if let Some(head) = self.heads.get_mut(&save.character)
                && head.epoch == save.epoch
            {
                head.epoch = head.epoch.wrapping_add(1);
                self.evicted.push(save.character);
            }
        }
    }
}

/// A trade only moves things: what one side gains by it, the other loses.
fn check_trade(write: &JournalWrite) -> Result<(), &'static str> {
    let changes = write.saves().iter().flat_map(|save| &save.changes);
    let mut traded = changes.filter(|(reason, _)| *reason == LedgerReason::Trade).peekable();
    match write {
        JournalWrite::Save(_) | JournalWrite::Script(_) if traded.peek().is_none() => return Ok(()),
        JournalWrite::Trade(sides) if sides[0].character != sides[1].character => {}
        _ => return Err("it is a trade with only one side"),
    }
    let mut gold = 0;
    let mut items = HashMap::<_, i64>::new();
    for (_, change) in traded {
        match change {
            LedgerChange::Gold(amount) => gold += i128::from(*amount),
            LedgerChange::Gain(item, kind) => *items.entry((item, kind)).or_default() += 1,
            LedgerChange::Loss(item, kind) => *items.entry((item, kind)).or_default() -= 1,
        }
    }
    let is_balanced = gold == 0 && items.values().all(|balance| *balance == 0);
    if is_balanced { Ok(()) } else { Err("the sides of its trade do not match") }
}
