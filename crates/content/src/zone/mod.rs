//! `zones/NAME.toml`: a place, as its file describes it.

mod atlas;
mod checks;
mod ground;
mod heightmap;
mod landmarks;
mod layout;
mod maze;
mod props;
mod reach;
mod stacks;

use std::sync::Arc;

use glam::Vec2;
use protocol::limits::ZONE_ENTITIES;
use serde::Deserialize;

pub use self::{
    atlas::Site,
    ground::Ground,
    landmarks::{Place, Portal, Post},
    layout::Layout,
    maze::{Block, Maze, MazeModels, MazeRules, MazeSounds, Plan, Points},
    props::Placed,
    stacks::{Berth, Stack, Yard},
};
pub(crate) use self::{atlas::linked, landmarks::check_landmarks, reach::check_reach};
use self::{
    heightmap::{Heightmap, HeightmapFile},
    landmarks::{PlaceFile, PortalFile, PostFile},
    stacks::StackFile,
};
use crate::{Color, Figure, Monster, Ref, Sound, check::Check};

const SMALLEST_METRES: f32 = 16.0;

/// Monsters leave half of a zone's entities to players and their skills.
const MOST_MONSTERS: u32 = ZONE_ENTITIES as u32 / 2;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Zone {
    pub name: String,
    metres: f32,
    #[serde(default)]
    seed: u32,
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
    start: Start,
    #[serde(default)]
    pub colors: GroundColors,
    #[serde(default)]
    pub sky: Sky,
    #[serde(default)]
    paths: Vec<Track>,
    #[serde(default)]
    clearings: Vec<Clearing>,
    #[serde(default)]
    ponds: Vec<Pond>,
    #[serde(default)]
    props: Vec<Prop>,
    #[serde(default)]
    scatter: Vec<Scatter>,
    #[serde(default)]
    camps: Vec<Camp>,
    #[serde(default)]
    stacks: Vec<StackFile>,
    #[serde(default)]
    villagers: Vec<PostFile>,
    #[serde(default)]
    places: Vec<PlaceFile>,
    #[serde(default)]
    portals: Vec<PortalFile>,
    pub maze: Option<Maze>,
    #[serde(skip)]
    heights: Option<Arc<Heightmap>>,
    /// The numbers of its land are in range, so it can be laid out whatever else is wrong.
    #[serde(skip)]
    has_sound_land: bool,
}

/// Where players arrive and return.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Start {
    at: Vec2,
    /// Metres from `at` within which they are spread.
    spread: f32,
    /// Metres from `at` within which nothing can harm them.
    #[serde(default)]
    safe: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GroundColors {
    /// The ground varies between these.
    pub grass: [Color; 2],
    pub path: Color,
    pub shore: Color,
    /// Shallow, then deep.
    pub water: [Color; 2],
}

impl Default for GroundColors {
    fn default() -> Self {
        Self {
            grass: [Color([0x62, 0xa4, 0x48]), Color([0x92, 0xc4, 0x56])],
            path: Color([0xd9, 0xbd, 0x85]),
            shore: Color([0xe6, 0xd6, 0xa2]),
            water: [Color([0x5c, 0xcb, 0xd8]), Color([0x35, 0x9d, 0xcb])],
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sky {
    pub zenith: Color,
    /// Also the colour of the fog.
    pub horizon: Color,
}

impl Default for Sky {
    fn default() -> Self {
        Self { zenith: Color([0x58, 0xa6, 0xe8]), horizon: Color([0xcf, 0xe9, 0xf0]) }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Track {
    width: f32,
    points: Vec<Vec2>,
}

/// Level ground on which nothing is scattered.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Clearing {
    at: Vec2,
    radius: f32,
    /// Metres from its centre that are bare earth.
    #[serde(default)]
    bare: f32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Pond {
    at: Vec2,
    radius: f32,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Prop {
    model: Ref<Figure>,
    at: Vec2,
    /// Degrees from facing south towards facing east.
    #[serde(default)]
    turn: f32,
    scale: Option<f32>,
}

/// Props that the zone's seed places.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Scatter {
    model: Ref<Figure>,
    /// Metres between neighbours where they grow.
    spacing: f32,
    /// The share of the land that is covered, in patches.
    cover: f32,
    #[serde(default)]
    on: Habitat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Habitat {
    #[default]
    Land,
    Shore,
    Water,
    /// Outside the zone, to show where it ends.
    Rim,
}

/// Monsters of one kind, with homes spread over a circle or, without one, over the whole zone.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Camp {
    pub monster: Ref<Monster>,
    count: u32,
    at: Option<Vec2>,
    #[serde(default)]
    radius: f32,
}

impl Zone {
    /// The id and the name of each of its places.
    pub(crate) fn place_names(&self) -> impl Iterator<Item = (&str, &str)> {
        self.places.iter().map(|place| (place.id.as_str(), place.name.as_str()))
    }
}

fn is_inside(metres: f32, point: Vec2) -> bool {
    point.to_array().iter().all(|along| (0.0..=metres).contains(along))
}

fn check_inside(metres: f32, check: &mut Check, key: &str, point: Vec2) {
    if !is_inside(metres, point) {
        check
            .fail(key, format!("has the point {point}, which is outside its 0 to {metres} metres"));
    }
}
