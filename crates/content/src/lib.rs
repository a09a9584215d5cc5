//! Content packs: the files that make a game, and their loading and checking.
//!
//! A [`Pack`] that loads is whole: every reference resolves, every number is in range and every
//! quest can be done, so no other crate checks again. Loading never reads outside the pack, and
//! never panics on its input.
//!
//! ```
//! use realmcast_content::{Pack, PackFiles};
//!
//! let mut files = PackFiles::bundled();
//! let pack = Pack::load(&files).unwrap();
//! assert!(pack.classes.find("warrior").is_some());
//!
//! files.insert("classes.toml", "oops =");
//! let problems = Pack::load(&files).unwrap_err();
//! assert!(problems.to_string().starts_with("content/classes.toml:1: "));
//! ```

pub mod model;

mod animation;
mod attachment;
mod body;
mod catalog;
mod check;
mod class;
mod color;
mod document;
mod files;
mod goods;
mod layout;
mod load;
mod locations;
mod migration;
mod model_asset;
mod notes;
mod npc;
mod pack;
mod quest;
mod reader;
mod rules;
mod skill;
mod sockets;
mod sound;
mod validate;
mod zone;

pub use animation::{AnimationName, AnimationState};
pub use attachment::{Attachment, Socket};
pub use body::BodyKind;
pub use catalog::{Catalog, Ref};
pub use class::Class;
pub use color::Color;
pub use document::{
    Problem, Problems, TomlDocument, closest_match, describe_type, explain_wrong_value,
};
pub use files::PackFiles;
pub use goods::{Item, ItemGrant, LootDrop, LootTable, Reward};
pub use layout::{
    BodyLayout, BodySlot, BodyStack, Ground, NpcSpawn, Portal, PropInstance, QuestArea,
    STOREY_METRES, ZoneLayout, set_cache_folder,
};
pub use locations::ZoneLocation;
pub(crate) use model_asset::Models;
pub use model_asset::{Collider, ModelAsset};
pub use npc::{Monster, Npc};
pub use pack::Pack;
pub use quest::{Objective, Quest, QuestTask};
pub use rules::GameRules;
pub use skill::{Skill, SkillShape, SkillVisuals};
pub use sound::{SAMPLE_RATE, Sound, SoundReader};
pub use zone::{
    Direction, GHOSTS, GroundColors, GroundTexture, GroundTextures, MAZE_TILES, Maze, MazeGrid,
    MazeModels, MazeRules, MazeSounds, Points, Sky, TileRect, Tiles, Zone,
};
