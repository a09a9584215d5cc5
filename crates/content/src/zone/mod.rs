//! `zones/NAME.toml`: a zone, as its file describes it.

mod checks;
mod heightmap;
mod landscape;
mod level;
mod maze;
mod stacks;
mod textures;

use std::sync::Arc;

use protocol::{Point, limits::ZONE_ENTITIES};
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

pub(crate) use self::{
    heightmap::Heightmap,
    landscape::{Clearing, Habitat, Pond, Prop, Scatter},
    stacks::StackFile,
};
use self::{
    heightmap::HeightmapFile,
    landscape::{PathFile, Water},
    level::LevelFile,
};
pub use self::{
    landscape::{GroundColors, Sky},
    maze::{
        Direction, GHOSTS, MAZE_TILES, Maze, MazeGrid, MazeModels, MazeRules, MazeSounds, Points,
        TileRect, Tiles,
    },
    textures::{GroundTexture, GroundTextures},
};
use crate::{Monster, Npc, Ref, Sound, model::Level};

pub(crate) const MIN_METRES: f32 = 16.0;

/// Monsters leave half of a zone's entities to players and their skills.
pub(crate) const MAX_MONSTERS: u32 = ZONE_ENTITIES as u32 / 2;

/// Whoever arrives is put this far outside every portal, so as not to be sent on at once.
pub(crate) const PORTAL_MARGIN_METRES: f32 = 0.5;

/// The side of the square that is kept clear for a maze.
pub(crate) const MAZE_METRES: f32 = 36.0;

#[serde_inline_default]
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
    /// Without it there is no ground but the level's and the props'.
    #[serde_inline_default(true)]
    pub terrain: bool,
    pub(crate) heightmap: Option<HeightmapFile>,
    pub(crate) water: Option<Water>,
    #[serde(rename = "level")]
    pub(crate) level_file: Option<LevelFile>,
    /// Metres between the highest hill and level ground.
    #[serde(default)]
    pub hills: f32,
    pub ambience: Option<Ref<Sound>>,
    pub music: Option<Ref<Sound>>,
    /// The level may give it instead.
    start: Option<PlayerSpawn>,
    #[serde(default)]
    pub colors: GroundColors,
    #[serde(default)]
    pub textures: GroundTextures,
    /// The height above which snow lies.
    pub snow: Option<f32>,
    /// Whether its ponds glow, and mirror nothing.
    #[serde(default)]
    pub lava: bool,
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
    #[serde(skip)]
    pub level: Option<Arc<Level>>,
    /// Degrees of terrain that can be walked up, where that is not as for everything else.
    #[serde(skip)]
    pub(crate) terrain_slope: Option<f32>,
    /// The numbers of its terrain are in range, so it can be laid out whatever else is wrong.
    #[serde(skip)]
    pub(crate) has_valid_terrain: bool,
}

/// Where players arrive and return.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PlayerSpawn {
    pub(crate) at: Point,
    /// Metres from `at` within which they are spread.
    #[serde(default)]
    pub(crate) spread: f32,
    /// Metres from `at` within which nothing can harm them.
    #[serde(default)]
    pub(crate) safe: f32,
    /// Degrees from facing south towards facing east. Without it they face north, or away from a portal.
    pub(crate) turn: Option<f32>,
}

/// Monsters of one kind, with homes spread over a circle or, without one, over the whole zone.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a camp")]
pub(crate) struct MonsterSpawn {
    pub(crate) monster: Ref<Monster>,
    pub(crate) count: u32,
    pub(crate) at: Option<Point>,
    #[serde(default)]
    pub(crate) radius: f32,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a villager")]
pub(crate) struct NpcSpawnFile {
    #[serde(rename = "villager")]
    pub(crate) npc: Ref<Npc>,
    pub(crate) at: Point,
    #[serde(default)]
    pub(crate) turn: f32,
}

/// Somewhere that a quest can send a player.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a place")]
pub(crate) struct NamedArea {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) at: Point,
    pub(crate) radius: f32,
}

#[serde_inline_default]
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PortalFile {
    pub(crate) to: Ref<Zone>,
    pub(crate) at: Point,
    #[serde_inline_default(1.5)]
    pub(crate) radius: f32,
    pub(crate) arrive: Option<Point>,
    #[serde_inline_default(1)]
    pub(crate) level: u8,
}

impl Zone {
    pub(crate) fn start(&self) -> PlayerSpawn {
        self.start.unwrap_or_default()
    }

    pub(crate) fn has_unreadable_level(&self) -> bool {
        self.level_file.is_some() && self.level.is_none()
    }

    /// Whether its land rises further than hills do.
    pub fn has_heightmap(&self) -> bool {
        self.heights.is_some()
    }

    /// Whether each player has an instance of their own, to play rounds of a game mode in.
    pub fn is_solo(&self) -> bool {
        self.maze.is_some()
    }
}
