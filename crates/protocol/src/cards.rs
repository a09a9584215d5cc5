//! The game as a page is shown it: with names and descriptions, since a page has no content pack.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::play::{Attributes, Slot};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct SkillCard {
    pub name: String,
    pub description: String,
    pub icon: String,
    pub color: String,
    pub cooldown_ms: u32,
    /// The level that unlocks it.
    pub level: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct TargetCard {
    pub name: String,
    /// From 0 to 1.
    pub health: f32,
    pub hostile: bool,
    pub is_player: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ItemCard {
    pub id: String,
    pub name: String,
    pub description: String,
    pub icon: String,
    pub color: String,
    /// What a vendor asks for it, and what one pays. 0 when it cannot be sold.
    pub price: u64,
    pub sells_for: u64,
    /// For a quest: it cannot be sold or traded.
    pub bound: bool,
    pub slot: Option<Slot>,
    pub bonus: Attributes,
    /// The level that wearing it takes.
    pub level: u8,
    /// Whether this player's class can wear it.
    pub suits_class: bool,
    /// The health that drinking it restores.
    pub heals: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct StackCard {
    pub item: ItemCard,
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ObjectiveCard {
    pub text: String,
    pub have: u16,
    pub need: u16,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct QuestCard {
    pub id: String,
    pub name: String,
    pub story: String,
    /// What its receiver says when it is done.
    pub thanks: String,
    pub objectives: Vec<ObjectiveCard>,
    /// Whether every objective is met.
    pub ready: bool,
    /// The name of the NPC who rewards it.
    pub receiver: String,
    pub experience: u64,
    pub gold: u64,
    /// Those that this player's class gets.
    pub items: Vec<StackCard>,
}

/// What is stored of the character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct SheetCard {
    pub level: u8,
    pub experience: u64,
    /// The experience at which this level began, and at which the next does, if there is one.
    pub level_start: u64,
    pub next_level: Option<u64>,
    pub attributes: Attributes,
    pub gold: u64,
    pub kills: u64,
    pub bag_slots: usize,
    /// One entry for each slot in use. Those past `bag_slots` are loot that overflows.
    pub bag: Vec<StackCard>,
    pub worn: Vec<ItemCard>,
    /// What any vendor sells back for its `sells_for`, the latest sale first.
    pub sold: Vec<StackCard>,
    pub quests: Vec<QuestCard>,
    /// Their names.
    pub finished_quests: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct NpcCard {
    pub id: String,
    pub name: String,
    pub greeting: String,
    /// One with wares also buys.
    pub wares: Vec<ItemCard>,
    /// Quests that the player can take here.
    pub offers: Vec<QuestCard>,
    /// Quests under way that end here.
    pub awaits: Vec<QuestCard>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct OfferCard {
    pub gold: u64,
    pub items: Vec<StackCard>,
    pub confirmed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum TradeCard {
    Asking { with: String },
    Asked { with: String },
    Open { with: String, revision: u32, mine: OfferCard, theirs: OfferCard },
}

/// A zone's fixed features, for the minimap. Positions are `[x, z]` in metres, with north at z = 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct ZoneMap {
    pub metres: f32,
    pub hostile_players: bool,
    /// CSS colours.
    pub grass: String,
    pub path: String,
    pub water: String,
    /// Each stretch of path: its two ends, and its width.
    pub paths: Vec<([f32; 2], [f32; 2], f32)>,
    /// Each pond's centre and radius.
    pub ponds: Vec<([f32; 2], f32)>,
    pub portals: Vec<MapMarker>,
    pub villagers: Vec<MapMarker>,
    /// Whether there is any ground but the level's floors.
    pub terrain: bool,
    pub relief: Option<Relief>,
    /// Convex outlines.
    pub buildings: Vec<Vec<[f32; 2]>>,
}

/// A zone's hills and water, as a picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Relief {
    pub side: u16,
    /// Base64 of a byte a pixel, row by row from the north-west: 0 for water, and 128 for level ground.
    pub shades: String,
}

/// What is built around the player, on their own storey and below it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct FloorPlan {
    /// Convex polygons.
    pub floors: Vec<Vec<[f32; 2]>>,
    pub below: Vec<Vec<[f32; 2]>>,
    /// Where this storey's walkable surface ends, each as `[x, z, x, z]`.
    pub walls: Vec<[f32; 4]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct MapMarker {
    pub name: String,
    pub at: [f32; 2],
    /// An NPC who buys and sells.
    pub vendor: bool,
}

/// A dot on the minimap, for someone who is near enough to be seen. Its `storey` is -1 below the
/// player's, 0 on it and 1 above.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Blip {
    /// A member of the party, with their health from 0 to 1.
    Party { at: [f32; 2], storey: i8, name: String, health: f32 },
    /// Someone else whom the player cannot attack.
    Friend { at: [f32; 2], storey: i8 },
    /// A monster, or a hostile player.
    Foe { at: [f32; 2], storey: i8 },
}

/// Where a quest leads. One that leads to another zone marks the portal on the way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct QuestMarker {
    pub kind: QuestMarkerKind,
    /// The quest's id.
    pub quest: String,
    pub at: [f32; 2],
    /// Metres around `at`; 0 for a point.
    pub radius: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum QuestMarkerKind {
    /// An NPC has a quest to give.
    Offer,
    Objective,
    /// An NPC has a reward to give.
    Reward,
}
