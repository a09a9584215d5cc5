//! What a character has and has done. Items and quests are named by their position in the pack.

use std::ops::Add;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Where equipment is worn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Slot {
    Weapon,
    Head,
    Body,
}

impl Slot {
    pub const ALL: [Self; 3] = [Self::Weapon, Self::Head, Self::Body];
}

/// The item that is worn in each of [`Slot::ALL`].
pub type Gear = [Option<u16>; Slot::ALL.len()];

/// The numbers that levels and equipment raise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Attributes {
    pub health: u32,
    /// Each point adds 1% to damage and healing.
    pub might: u16,
    /// Damage taken is multiplied by 100 / (100 + armor).
    pub armor: u16,
}

impl Add for Attributes {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            health: self.health.saturating_add(other.health),
            might: self.might.saturating_add(other.might),
            armor: self.armor.saturating_add(other.armor),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    pub item: u16,
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct QuestProgress {
    pub quest: u16,
    /// How far each objective has come, at most to its count.
    pub counts: Vec<u16>,
}

/// A character as it is stored. A change shows here only once it is committed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sheet {
    /// The epoch and the sequence of the save that this shows.
    pub revision: (u32, u32),
    pub level: u8,
    pub experience: u64,
    pub attributes: Attributes,
    pub gold: u64,
    pub kills: u64,
    /// Trades completed.
    pub trades: u64,
    /// One entry for each kind, whatever slots it fills, in the pack's order. What is worn is not here.
    pub bag: Vec<Stack>,
    pub gear: Gear,
    /// What can be bought back, the latest sale first.
    pub sold: Vec<Stack>,
    /// Those that are under way.
    pub quests: Vec<QuestProgress>,
    pub finished_quests: Vec<u16>,
}

impl Sheet {
    pub fn in_bag(&self, item: u16) -> u32 {
        self.bag.iter().find(|stack| stack.item == item).map_or(0, |stack| stack.count)
    }

    pub fn progress(&self, quest: u16) -> Option<&QuestProgress> {
        self.quests.iter().find(|progress| progress.quest == quest)
    }
}

/// One side of a trade.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Offer {
    pub gold: u64,
    pub items: Vec<Stack>,
    pub confirmed: bool,
}

/// A trade, as one of its two players sees it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TradeView {
    /// This player has asked, and waits for an answer.
    Asking { with: String },
    /// The other player has asked.
    Asked { with: String },
    /// Each change to an offer makes a new `revision`.
    Open { with: String, revision: u32, mine: Offer, theirs: Offer },
}

/// A row of a zone's leaderboard.
// The store fills it from a row, by the order of the fields.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct HighScore {
    pub name: String,
    pub score: u32,
    pub level: u16,
}
