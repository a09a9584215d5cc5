//! All that passes between a world's rules and its scripts.
//!
//! Scripts run outside the tick. They get [`ScriptEvent`]s after one, and their [`ScriptOrder`]s are
//! a later one's input, so a replay needs no script.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{CharacterId, EntityId, Point, ZoneId, play::Goods};

/// What the running scripts have defined. Monsters and skills go by their positions in the pack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hooks {
    pub monsters: BTreeSet<u8>,
    pub skills: BTreeSet<u8>,
    pub kills: BTreeSet<u8>,
    #[serde(rename = "villagers")]
    pub npcs: BTreeSet<u16>,
    pub zones: BTreeSet<String>,
    pub commands: BTreeSet<String>,
}

impl Hooks {
    pub fn add(&mut self, other: &Self) {
        self.monsters.extend(&other.monsters);
        self.skills.extend(&other.skills);
        self.kills.extend(&other.kills);
        self.npcs.extend(&other.npcs);
        self.zones.extend(other.zones.iter().cloned());
        self.commands.extend(other.commands.iter().cloned());
    }
}

/// A player or a monster, as a script is shown it.
#[derive(Clone, Debug, PartialEq)]
pub struct Creature {
    pub zone: ZoneId,
    pub id: EntityId,
    /// `None` for a monster.
    pub character: Option<CharacterId>,
    pub name: String,
    pub position: Vec3,
    pub health: u32,
    pub max_health: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ScriptEvent {
    /// A monster has fought for `ticks`. `foes` are those that it hates, its target first.
    Fight { kind: u8, monster: Creature, foes: Vec<Creature>, ready: Vec<u8>, ticks: u32 },
    /// A scripted skill has landed.
    Hit { skill: u8, caster: Creature, victim: Creature },
    /// Sent for each player who shares in the kill of a scripted monster.
    Kill { kind: u8, player: Creature },
    /// A player has greeted a scripted NPC.
    Talk { villager: u16, player: Creature },
    /// A second of the game has passed in an instance.
    Second { zone: ZoneId, name: String, players: usize },
    /// A player has typed a slash command that a script defines.
    Command { name: String, text: String, player: Creature },
}

/// Changes to a script's store. Each value is JSON, and `None` removes an entry.
pub type StoreWrites = BTreeMap<String, Option<String>>;

/// All that one call into a script did. Its rewards and its writes are stored together or not at all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScriptEffects {
    pub script: String,
    /// The player whose command this answers. What it says to others, that player says.
    pub speaker: Option<CharacterId>,
    pub orders: Vec<ScriptOrder>,
    pub writes: StoreWrites,
}

/// Something that a script asks for. The rules check each, and drop one that no longer applies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ScriptOrder {
    /// Has a fighting monster use one of its own skills as soon as it can.
    Cast { zone: ZoneId, monster: EntityId, skill: u8, target: Option<EntityId> },
    /// Has a fighting monster go somewhere, instead of chasing.
    Walk { zone: ZoneId, monster: EntityId, to: Point },
    /// Lands a skill on one creature, wherever it is.
    Strike { zone: ZoneId, source: EntityId, skill: u8, victim: EntityId },
    /// Puts a skill's circle on the ground.
    Blast { zone: ZoneId, source: EntityId, skill: u8, at: Point },
    /// Adds a monster for one life, of at most `ticks`.
    Spawn { zone: ZoneId, kind: u8, at: Point, ticks: u16 },
    /// A chat message for every player in a zone instance.
    Announce { zone: ZoneId, text: String },
    /// A chat message for the players within earshot of a creature.
    Say { zone: ZoneId, near: EntityId, text: String },
    /// A chat message for one player.
    Tell { character: CharacterId, text: String },
    /// Counts towards the quest objectives that name this `step`.
    Advance { character: CharacterId, step: String },
    /// A reward, which is stored together with the script's writes.
    Grant { character: CharacterId, goods: Goods, experience: u64 },
}

impl ScriptOrder {
    /// The character whose saved state it changes.
    pub fn beneficiary(&self) -> Option<CharacterId> {
        match self {
            Self::Advance { character, .. } | Self::Grant { character, .. } => Some(*character),
            _ => None,
        }
    }
}
