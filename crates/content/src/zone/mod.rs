//! `zones/NAME.toml`: a zone, as its file describes it.

mod checks;
mod heightmap;
mod landscape;
mod maze;
mod stacks;

use std::sync::Arc;

use glam::Vec2;
use protocol::limits::ZONE_ENTITIES;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

pub(crate) use self::{
    heightmap::TerracedHeightmap,
    landscape::{Clearing, Habitat, Pond, Scatter},
    stacks::StackFile,
};
use self::{
    heightmap::{Heightmap, HeightmapFile},
    landscape::{PathFile, Prop},
};
pub use self::{
    landscape::{GroundColors, Sky},
    maze::{
        Direction, GHOSTS, MAZE_TILES, Maze, MazeGrid, MazeModels, MazeRules, MazeSounds, Points,
        TileRect, Tiles,
    },
};
use crate::{Monster, Npc, Ref, Sound};

pub(crate) const MIN_METRES: f32 = 16.0;

/// Monsters leave half of a zone's entities to players and their skills.
pub(crate) const MAX_MONSTERS: u32 = ZONE_ENTITIES as u32 / 2;

/// Whoever arrives is put this far outside every portal, so as not to be sent on at once.
pub(crate) const PORTAL_MARGIN_METRES: f32 = 0.5;

/// The side of the square that is kept clear for a maze.
pub(crate) const MAZE_METRES: f32 = 36.0;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Zone {
    pub name: String,
    pub(crate) metres: f32,
    #[serde(default)]
    pub(crate) seed: u32,
    /// Every player is every other's foe.
    #[serde(default)]
    pub hostile_players: bool,
    /// Players in one copy of the zone. Any more get another.
    pub capacity: Option<u32>,
    /// Each party has a copy of its own.
    #[serde(default)]
    pub instanced: bool,
    heightmap: Option<HeightmapFile>,
    /// Metres between the highest hill and level ground.
    #[serde(default)]
    pub hills: f32,
    pub ambience: Option<Ref<Sound>>,
    pub(crate) start: PlayerSpawn,
    #[serde(default)]
    pub colors: GroundColors,
    #[serde(default)]
    pub sky: Sky,
    #[serde(default)]
    pub(crate) paths: Vec<PathFile>,
    #[serde(default)]
    pub(crate) clearings: Vec<Clearing>,
    #[serde(default)]
    pub(crate) ponds: Vec<Pond>,
    #[serde(default)]
    pub(crate) props: Vec<Prop>,
    #[serde(default)]
    pub(crate) scatter: Vec<Scatter>,
    #[serde(default)]
    pub(crate) camps: Vec<MonsterSpawn>,
    #[serde(default)]
    pub(crate) stacks: Vec<StackFile>,
    #[serde(default, rename = "villagers")]
    pub(crate) npcs: Vec<NpcSpawnFile>,
    #[serde(default)]
    pub(crate) places: Vec<NamedArea>,
    #[serde(default)]
    pub(crate) portals: Vec<PortalFile>,
    pub maze: Option<Maze>,
    #[serde(skip)]
    pub(crate) heights: Option<Arc<Heightmap>>,
    /// The numbers of its terrain are in range, so it can be laid out whatever else is wrong.
    #[serde(skip)]
    pub(crate) has_valid_terrain: bool,
}

/// Where players arrive and return.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PlayerSpawn {
    pub(crate) at: Vec2,
    /// Metres from `at` within which they are spread.
    pub(crate) spread: f32,
    /// Metres from `at` within which nothing can harm them.
    #[serde(default)]
    pub(crate) safe: f32,
}

/// Monsters of one kind, with homes spread over a circle or, without one, over the whole zone.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a camp")]
pub(crate) struct MonsterSpawn {
    pub(crate) monster: Ref<Monster>,
    pub(crate) count: u32,
    pub(crate) at: Option<Vec2>,
    #[serde(default)]
    pub(crate) radius: f32,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a villager")]
pub(crate) struct NpcSpawnFile {
    #[serde(rename = "villager")]
    pub(crate) npc: Ref<Npc>,
    pub(crate) at: Vec2,
    #[serde(default)]
    pub(crate) turn: f32,
}

/// Somewhere that a quest can send a player.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a place")]
pub struct NamedArea {
    pub(crate) id: String,
    pub name: String,
    pub at: Vec2,
    pub radius: f32,
}

#[serde_inline_default]
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PortalFile {
    pub(crate) to: Ref<Zone>,
    pub(crate) at: Vec2,
    #[serde_inline_default(1.5)]
    pub(crate) radius: f32,
    pub(crate) arrive: Option<Vec2>,
    #[serde_inline_default(1)]
    pub(crate) level: u8,
}

impl Zone {
    /// Whether each player has an instance of their own, to play rounds of a game mode in.
    pub fn is_solo(&self) -> bool {
        self.maze.is_some()
    }
}
