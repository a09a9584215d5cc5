//! A zone's `[maze]`: an arcade game in place of walking and fighting.

mod meshes;
mod plan;
mod tiles;

use std::time::Duration;

use protocol::decode_text;
use serde::Deserialize;

use crate::{Catalog, ModelAsset, PackFiles, Problem, Ref, Sound, check::Checker, model};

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
    /// Reads its files, and adds the models that are built from them to `figures`.
    pub(super) fn load(
        &mut self,
        files: &PackFiles,
        (figures, sounds): (&mut Catalog<ModelAsset>, &Catalog<Sound>),
        check: &mut Checker,
    ) {
        self.models.resolve(figures, &mut check.within("models"));
        self.sounds.resolve(sounds, &mut check.within("sounds"));
        self.rules.check(&mut check.within("rules"));
        let Textures { wall, roof, grass } = &self.textures;
        let images = [("wall", wall), ("roof", roof), ("grass", grass)].map(|(key, path)| {
            let image = files.get(path).and_then(model::decode_texture);
            let complaint = |reason| format!("names \"{path}\", which {reason}");
            image.map_err(|reason| check.within("textures").fail(key, complaint(reason))).ok()
        });
        let text = files
            .get(&self.file)
            .and_then(|bytes| decode_text(bytes).map_err(|error| error.to_string()));
        match text.map(|text| MazeGrid::parse(&text)) {
            Err(reason) => check.fail("file", format!("names \"{}\", which {reason}", self.file)),
            Ok(Err((line, message))) => {
                check.report([Problem { file: files.name(&self.file), line, message }])
            }
            Ok(Ok(plan)) => self.plan = plan,
        }
        if let [Some(wall), Some(roof), Some(grass)] = images {
            for model in [meshes::walls(&self.plan, wall, roof), meshes::grass(&self.plan, grass)] {
                let position = figures.items().len();
                figures.push(format!("{} {position}", self.file), Some(ModelAsset::fixed(model)));
                self.scenery.push(position);
            }
        }
    }
}

impl MazeModels {
    fn resolve(&mut self, figures: &Catalog<ModelAsset>, check: &mut Checker) {
        let Self { runner, ghosts, frightened, eyes, biscuit, energizer } = self;
        check.resolve("ghosts", ghosts, figures, "model");
        for (key, model) in [
            ("runner", runner),
            ("frightened", frightened),
            ("eyes", eyes),
            ("biscuit", biscuit),
            ("energizer", energizer),
        ] {
            check.resolve(key, [model], figures, "model");
        }
    }
}

impl MazeSounds {
    fn resolve(&mut self, sounds: &Catalog<Sound>, check: &mut Checker) {
        let Self { ready, biscuit, energizer, ghost, caught, cleared } = self;
        for (key, sound) in [
            ("ready", ready),
            ("biscuit", biscuit),
            ("energizer", energizer),
            ("ghost", ghost),
            ("caught", caught),
            ("cleared", cleared),
        ] {
            check.resolve(key, sound, sounds, "sound");
        }
    }
}

impl MazeRules {
    fn check(&self, check: &mut Checker) {
        check.range("lives", self.lives, 1..=9, "");
        check.range("runner_speed", self.runner_speed, SPEEDS, "tiles a second");
        check.range("ghost_speed", self.ghost_speed, SPEEDS, "tiles a second");
        check.interval("scatter", self.scatter);
        check.interval("chase", self.chase);
        check.interval("fright", self.fright);
    }
}
