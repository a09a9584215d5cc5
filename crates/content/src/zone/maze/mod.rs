//! A zone's `[maze]`: an arcade game in place of walking and fighting.

mod meshes;
mod plan;
mod tiles;

use std::time::Duration;

use protocol::decode_text;
use serde::Deserialize;

use crate::{Catalog, ModelAsset, Models, PackFiles, Problem, Ref, Sound, check::Checker, model};

pub use self::{
    plan::{MazeGrid, TileRect},
    tiles::{Direction, GHOSTS, MAZE_TILES, Tiles},
};

/// Tiles a second on the first level. At the fastest level a step must stay under half a tile.
const SPEEDS: std::ops::RangeInclusive<f32> = 1.0..=9.0;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Maze {
    file: String,
    textures: Textures,
    pub models: MazeModels,
    #[serde(default)]
    pub sounds: MazeSounds,
    pub rules: MazeRules,
    #[serde(skip)]
    pub plan: MazeGrid,
    /// The positions in [`crate::Pack::models`] of the walls and the grass that are built for it.
    #[serde(skip)]
    pub(crate) scenery: Vec<usize>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Textures {
    wall: String,
    roof: String,
    grass: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MazeModels {
    pub runner: Ref<ModelAsset>,
    pub ghosts: [Ref<ModelAsset>; GHOSTS],
    pub frightened: Ref<ModelAsset>,
    /// A ghost that has been caught.
    pub eyes: Ref<ModelAsset>,
    pub biscuit: Ref<ModelAsset>,
    pub energizer: Ref<ModelAsset>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MazeSounds {
    pub ready: Option<Ref<Sound>>,
    pub biscuit: Option<Ref<Sound>>,
    pub energizer: Option<Ref<Sound>>,
    pub ghost: Option<Ref<Sound>>,
    pub caught: Option<Ref<Sound>>,
    pub cleared: Option<Ref<Sound>>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MazeRules {
    pub lives: u8,
    pub points: Points,
    /// Tiles a second, on the first level.
    pub runner_speed: f32,
    pub ghost_speed: f32,
    /// Ghosts scatter and chase in turn, for these times.
    #[serde(with = "humantime_serde")]
    pub scatter: Duration,
    #[serde(with = "humantime_serde")]
    pub chase: Duration,
    /// How long an energizer lasts on the first level.
    #[serde(with = "humantime_serde")]
    pub fright: Duration,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Points {
    pub biscuit: u16,
    pub energizer: u16,
    /// For the first that one energizer catches. Each further one is worth double.
    pub ghost: u16,
}

impl Maze {
    pub(super) fn check(&mut self, models: &Models, sounds: &Catalog<Sound>, check: &mut Checker) {
        let mut table = check.within("models");
        table.resolve("ghosts", &mut self.models.ghosts, models);
        table.resolve("runner", [&mut self.models.runner], models);
        table.resolve("frightened", [&mut self.models.frightened], models);
        table.resolve("eyes", [&mut self.models.eyes], models);
        table.resolve("biscuit", [&mut self.models.biscuit], models);
        table.resolve("energizer", [&mut self.models.energizer], models);
        let mut table = check.within("sounds");
        table.resolve("ready", &mut self.sounds.ready, sounds);
        table.resolve("biscuit", &mut self.sounds.biscuit, sounds);
        table.resolve("energizer", &mut self.sounds.energizer, sounds);
        table.resolve("ghost", &mut self.sounds.ghost, sounds);
        table.resolve("caught", &mut self.sounds.caught, sounds);
        table.resolve("cleared", &mut self.sounds.cleared, sounds);
        let mut table = check.within("rules");
        table.range("lives", self.rules.lives, 1..=9, "");
        table.range("runner_speed", self.rules.runner_speed, SPEEDS, "tiles a second");
        table.range("ghost_speed", self.rules.ghost_speed, SPEEDS, "tiles a second");
        table.interval("scatter", self.rules.scatter);
        table.interval("chase", self.rules.chase);
        table.interval("fright", self.rules.fright);
    }

    /// Reads its files, and adds the models that are built from them to `models`.
    pub(super) fn load(&mut self, files: &PackFiles, models: &mut Models, check: &mut Checker) {
        let Textures { wall, roof, grass } = &self.textures;
        let images = [("wall", wall), ("roof", roof), ("grass", grass)].map(|(key, path)| {
            let image = files.get(path).and_then(model::decode_texture);
            check.within("textures").file(key, path, image)
        });
        let bytes = files.get(&self.file);
        let text = bytes.and_then(|bytes| decode_text(bytes).map_err(|error| error.to_string()));
        let file = files.name(&self.file);
        match check.file("file", &self.file, text).map(|text| MazeGrid::parse(&text)) {
            Some(Ok(plan)) => self.plan = plan,
            Some(Err((line, message))) => check.report([Problem { file, line, message }]),
            None => {}
        }
        if let [Some(wall), Some(roof), Some(grass)] = images {
            for model in [meshes::walls(&self.plan, wall, roof), meshes::grass(&self.plan, grass)] {
                let position = models.items().len();
                models.push(format!("{} {position}", self.file), Some(ModelAsset::fixed(model)));
                self.scenery.push(position);
            }
        }
    }
}
