//! A whole pack: reading its files in the order in which they refer to each other.

use std::{collections::BTreeMap, path::Path, sync::Arc, time::Duration};

use glam::Vec2;
use protocol::{
    calls::orchestrator::PackHash,
    limits::{KINDS, NAME_BYTES},
};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    Catalog, Class, Files, Monster, Problem, Problems, Ref, Skill, Sound, Zone,
    check::Check,
    model::{self, Model},
    sound::SoundFile,
};

/// The newest layout of a pack's files that this program reads.
const FORMAT: u32 = 1;

/// A game.
#[derive(Debug)]
pub struct Pack {
    pub rules: Rules,
    pub classes: Catalog<Class>,
    pub monsters: Catalog<Monster>,
    pub skills: Catalog<Skill>,
    pub figures: Catalog<Figure>,
    pub sounds: Catalog<Sound>,
    pub zones: Catalog<Zone>,
    archive: Vec<u8>,
    hash: PackHash,
}

/// `pack.toml`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    format: u32,
    pub name: String,
    pub start_zone: Ref<Zone>,
    /// How long a player stays dead.
    #[serde(with = "humantime_serde")]
    pub respawn: Duration,
    /// How long after the last blow a character counts as fighting.
    #[serde(with = "humantime_serde")]
    pub combat_timeout: Duration,
    /// The share of its health that a character regains in a second when not fighting.
    pub regeneration: f32,
    /// A guest's name is one word from each list.
    pub guest_names: [Vec<String>; 2],
    pub hurt_sound: Option<Ref<Sound>>,
    pub death_sound: Option<Ref<Sound>>,
}

/// What a character is doing, as far as its model shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Idle,
    Run,
    Attack,
    Cast,
    Hit,
    Die,
}

impl State {
    const NAMES: [(Self, &str); 6] = [
        (Self::Idle, "idle"),
        (Self::Run, "run"),
        (Self::Attack, "attack"),
        (Self::Cast, "cast"),
        (Self::Hit, "hit"),
        (Self::Die, "die"),
    ];
}

/// An entry of `models.toml`: a model as the game uses it.
#[derive(Debug)]
pub struct Figure {
    pub model: Arc<Model>,
    pub scale: f32,
    pub collider: Option<Collider>,
    clips: [Option<usize>; State::NAMES.len()],
}

impl Figure {
    /// The position among the model's clips of the one that shows `state`.
    pub fn clip(&self, state: State) -> Option<usize> {
        self.clips[state as usize]
    }
}

/// The ground that a prop blocks, before scaling: a circle or a box.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Collider {
    Radius(f32),
    Size(Vec2),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FigureFile {
    file: String,
    scale: Option<f32>,
    collider: Option<Collider>,
    #[serde(default)]
    animations: BTreeMap<State, String>,
    /// Nodes of a glTF model that are left out, such as spare weapons.
    #[serde(default)]
    hide: Vec<String>,
}

impl FigureFile {
    fn load(self, files: &Files, check: &mut Check) -> Option<Figure> {
        let scale = self.scale.unwrap_or(1.0);
        check.range("scale", scale, 0.001..=100.0, "");
        match self.collider {
            Some(Collider::Radius(radius)) => {
                check.range("collider", radius * scale, 0.01..=32.0, "metres")
            }
            Some(Collider::Size(size)) => {
                size.to_array()
                    .into_iter()
                    .for_each(|side| check.range("collider", side * scale, 0.01..=64.0, "metres"));
            }
            None => {}
        }
        if let Err(reason) = files.get(&self.file) {
            check.fail("file", format!("names \"{}\", which {reason}", self.file));
            return None;
        }
        let model = model::load(files, &self.file, &self.hide)
            .map_err(|problems| check.report(problems.0))
            .ok()?;
        let clips = State::NAMES.map(|(state, usual)| {
            let named = self.animations.get(&state);
            let clip = model.clip_named(named.map_or(usual, String::as_str));
            if let (Some(named), None) = (named, clip) {
                check.unknown(
                    "animations",
                    "animation",
                    named,
                    model.clips.iter().map(|clip| &*clip.name),
                );
            }
            clip
        });
        Some(Figure { model: Arc::new(model), scale, collider: self.collider, clips })
    }
}

impl Pack {
    pub fn bundled() -> Self {
        Self::load(&Files::bundled())
            .unwrap_or_else(|problems| panic!("the bundled pack is broken:\n{problems}"))
    }

    pub fn read(folder: &Path) -> Result<Self, Problems> {
        Self::load(&Files::read(folder)?)
    }

    pub fn load(files: &Files) -> Result<Self, Problems> {
        let document = files.document("pack.toml")?;
        let mut rules: Rules = document.parse()?;
        if rules.format != FORMAT {
            let message =
                format!("the pack has format {}, and this Realmcast reads {FORMAT}", rules.format);
            return Err(document.problem_at(&["format"], message).into());
        }

        let mut reader = Reader { files, problems: Vec::new() };
        let sounds = match files.get("sounds.toml") {
            Ok(_) => reader.catalog("sounds.toml", "sound", |sound: SoundFile, check| {
                sound.load(files, check)
            }),
            Err(_) => Catalog::default(),
        };
        let figures = reader
            .catalog("models.toml", "model", |figure: FigureFile, check| figure.load(files, check));
        let skills = reader.catalog("skills.toml", "skill", |skill: Skill, check| {
            Some(skill.checked(&figures, &sounds, check))
        });
        let classes = reader.catalog("classes.toml", "class", |class: Class, check| {
            Some(class.checked(&figures, &skills, check))
        });
        let monsters = reader.catalog("monsters.toml", "monster", |monster: Monster, check| {
            Some(monster.checked(&figures, &skills, check))
        });
        let zones = reader.zones(|zone, check| zone.checked(&figures, &monsters, &sounds, check));
        reader.count("classes.toml", &classes, 1);
        reader.count("skills.toml", &skills, 0);
        reader.count("monsters.toml", &monsters, 0);

        let mut problems = reader.problems;
        rules.check(&zones, &sounds, &mut Check::new(&document, "the pack", &mut problems));
        if !problems.is_empty() {
            return Err(Problems(problems));
        }
        let archive = files.to_archive();
        let hash = protocol::sha256(&archive);
        Ok(Self { rules, classes, monsters, skills, figures, sounds, zones, archive, hash })
    }

    /// The pack's files, for [`Files::from_archive`] on another machine.
    pub fn archive(&self) -> &[u8] {
        &self.archive
    }

    pub fn hash(&self) -> PackHash {
        self.hash
    }
}

impl Rules {
    fn check(&mut self, zones: &Catalog<Zone>, sounds: &Catalog<Sound>, check: &mut Check) {
        check.resolve("start_zone", [&mut self.start_zone], zones, "zone");
        check.resolve("hurt_sound", &mut self.hurt_sound, sounds, "sound");
        check.resolve("death_sound", &mut self.death_sound, sounds, "sound");
        check.interval("respawn", self.respawn);
        check.interval("combat_timeout", self.combat_timeout);
        check.range("regeneration", self.regeneration, 0.0..=1.0, "");
        let longest = NAME_BYTES / 2 - 1;
        let fits =
            |word: &String| (1..=longest).contains(&word.len()) && !word.contains(char::is_control);
        if self.guest_names.iter().any(|words| words.is_empty() || !words.iter().all(fits)) {
            check.fail(
                "guest_names",
                format!("needs two lists of guest_names, each of words of 1 to {longest} bytes"),
            );
        }
    }
}

struct Reader<'a> {
    files: &'a Files,
    problems: Vec<Problem>,
}

impl Reader<'_> {
    fn catalog<Written: DeserializeOwned, T>(
        &mut self,
        path: &str,
        kind: &str,
        load: impl Fn(Written, &mut Check) -> Option<T>,
    ) -> Catalog<T> {
        let mut catalog = Catalog::default();
        match self.files.document(path).and_then(|document| Ok((document.entries()?, document))) {
            Ok((entries, document)) => {
                for (id, written) in entries {
                    let written = written.map_err(|problem| self.problems.push(problem)).ok();
                    let mut check =
                        Check::new(&document, format!("{kind} \"{id}\""), &mut self.problems);
                    let item = written.and_then(|written| load(written, &mut check.within(&id)));
                    catalog.push(id, item);
                }
            }
            Err(problem) => {
                self.problems.push(problem);
                catalog.unreadable = true;
            }
        }
        catalog
    }

    fn zones(&mut self, checked: impl Fn(Zone, &mut Check) -> Zone) -> Catalog<Zone> {
        let mut zones = Catalog::default();
        for path in self.files.paths() {
            let Some(id) = path.strip_prefix("zones/").and_then(|name| name.strip_suffix(".toml"))
            else {
                continue;
            };
            let parsed =
                self.files.document(path).and_then(|document| Ok((document.parse()?, document)));
            let zone = parsed.map_err(|problem| self.problems.push(problem)).ok().map(
                |(zone, document)| {
                    checked(
                        zone,
                        &mut Check::new(&document, format!("zone \"{id}\""), &mut self.problems),
                    )
                },
            );
            zones.push(id.to_owned(), zone);
        }
        zones
    }

    fn count<T>(&mut self, path: &str, catalog: &Catalog<T>, least: usize) {
        let count = catalog.ids().len() + catalog.broken.len();
        if !catalog.unreadable && !(least..=KINDS).contains(&count) {
            let message = format!("has {count} entries; it must have from {least} to {KINDS}");
            self.problems.push(Problem::in_file(self.files.name(path), message));
        }
    }
}
