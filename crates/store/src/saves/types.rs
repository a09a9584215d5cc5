//! What a world saves and loads.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    slice,
    sync::Arc,
};

use protocol::{
    CharacterId, ItemId, Point,
    play::{ContactRules, Lot},
    script::StoreWrites,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AvatarState {
    pub zone: String,
    pub position: Point,
    pub health: u32,
    /// In ticks. Empty when all are ready.
    pub cooldowns: Vec<u16>,
}

/// Content is named by its ids in the pack, which stay here even if the pack drops them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CharacterProgress {
    /// Whether the character has had its starting goods.
    pub started: bool,
    /// Kinds of item.
    pub worn: Vec<String>,
    /// Those under way, with a count for each objective.
    pub quests: BTreeMap<String, Vec<u16>>,
    pub finished: BTreeSet<String>,
    /// What can be bought back, the latest sale first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sold: Vec<Lot>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CharacterTotals {
    pub kills: u64,
    pub experience: u64,
    pub gold: u64,
    pub trades: u64,
}

/// A character that a world now owns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClaimedCharacter {
    pub name: String,
    pub class: String,
    pub tester: bool,
    pub banned: bool,
    #[serde(default)]
    pub contact: ContactRules,
    /// `None` until it has played.
    #[serde(rename = "whereabouts")]
    pub avatar: Option<AvatarState>,
    pub totals: CharacterTotals,
    pub progress: CharacterProgress,
    /// Each with its kind, in order of id.
    pub items: Vec<(ItemId, String)>,
    /// The fencing token for its saves. Each claim raises it.
    pub epoch: u32,
}

/// Why gold or an item came or went. The ledgers store these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LedgerReason {
    Start,
    Loot,
    Quest,
    Purchase,
    Sale,
    Use,
    Discard,
    Grant,
    /// The pack has another item in its place.
    Replacement,
    /// Only within a [`JournalWrite::Trade`], where the other side must match it.
    Trade,
}

/// Items come with their kinds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LedgerChange {
    Gold(i64),
    Gain(ItemId, Arc<str>),
    Loss(ItemId, Arc<str>),
}

/// A character as it is now, and what has changed hands since its last save.
#[derive(Clone, Debug, PartialEq)]
pub struct CharacterSave {
    pub character: CharacterId,
    pub epoch: u32,
    /// From 1 within the epoch, and one more for each save.
    pub sequence: u32,
    pub avatar: AvatarState,
    /// Its gold must be that of the last save, plus the changes.
    pub totals: CharacterTotals,
    /// `None` if it has not changed.
    pub progress: Option<CharacterProgress>,
    pub changes: Vec<(LedgerReason, LedgerChange)>,
}

/// What is stored whole or not at all.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "nearly all writes are single saves")]
pub enum JournalWrite {
    Save(CharacterSave),
    Trade(Box<[CharacterSave; 2]>),
    Script(ScriptWrite),
}

/// A script's changes to its store, with the saves of those whom the same call rewarded.
#[derive(Clone, Debug, PartialEq)]
pub struct ScriptWrite {
    pub script: String,
    pub entries: StoreWrites,
    /// Each of another character.
    pub saves: Vec<CharacterSave>,
}

impl JournalWrite {
    pub fn saves(&self) -> &[CharacterSave] {
        match self {
            Self::Save(save) => slice::from_ref(save),
            Self::Trade(saves) => &saves[..],
            Self::Script(write) => &write.saves,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CommitResult {
    /// Characters, each with an epoch in which a save was refused. No later save of that epoch will
    /// be stored, so the world must let the character go.
    pub fenced: HashSet<(CharacterId, u32)>,
    /// For each claim, the character. `None` if it does not exist, or if its progress cannot be
    /// read, which is logged: playing on would overwrite what an admin could still repair.
    pub claimed: Vec<Option<ClaimedCharacter>>,
}
