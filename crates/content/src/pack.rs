//! A whole pack: reading its files in the order in which they refer to each other.

use std::path::Path;

use protocol::{
    calls::orchestrator::PackHash,
    limits::{ENTRIES, KINDS},
};

use crate::{
    BodyKind, Catalog, Class, Figure, Files, Item, Loot, Monster, Problems, Quest, Rules, Skill,
    Sound, Villager, Zone,
    figure::FigureFile,
    quest::{self, QuestFile},
    reader::{Listing, Reader},
    rules,
    sound::SoundFile,
    zone,
};

const fn required(path: &'static str, kind: &'static str, least: usize, most: usize) -> Listing {
    Listing { path, kind, is_optional: false, entries: least..=most }
}

const fn optional(path: &'static str, kind: &'static str) -> Listing {
    Listing { path, kind, is_optional: true, entries: 0..=ENTRIES }
}

const RULES: &str = "pack.toml";
const SOUNDS: Listing = optional("sounds.toml", "sound");
const MODELS: Listing = required("models.toml", "model", 0, ENTRIES);
const SKILLS: Listing = required("skills.toml", "skill", 0, KINDS);
const CLASSES: Listing = required("classes.toml", "class", 1, KINDS);
const ITEMS: Listing = optional("items.toml", "item");
const LOOT: Listing = optional("loot.toml", "loot table");
const MONSTERS: Listing = required("monsters.toml", "monster", 0, KINDS);
const BODIES: Listing = Listing { is_optional: true, ..required("bodies.toml", "body", 0, KINDS) };
pub(crate) const VILLAGERS: Listing = optional("villagers.toml", "villager");
pub(crate) const QUESTS: Listing = optional("quests.toml", "quest");

/// A game.
#[derive(Debug)]
pub struct Pack {
    pub rules: Rules,
    pub classes: Catalog<Class>,
    pub monsters: Catalog<Monster>,
    pub skills: Catalog<Skill>,
    pub items: Catalog<Item>,
    pub loot: Catalog<Loot>,
    pub quests: Catalog<Quest>,
    pub villagers: Catalog<Villager>,
    pub bodies: Catalog<BodyKind>,
    pub figures: Catalog<Figure>,
    pub sounds: Catalog<Sound>,
    pub zones: Catalog<Zone>,
    /// For each zone, whether players can get there.
    pub(crate) linked: Vec<bool>,
    archive: Vec<u8>,
    hash: PackHash,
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
        rules::check_format(&files.document(RULES)?)?;
        let mut reader = Reader::new(files);
        let pack = Self::assemble(files, &mut reader);
        if let Some(pack) = &pack {
            pack.check_levels(&mut reader);
            pack.classes.check_replacements(&CLASSES, &mut reader);
            pack.items.check_replacements(&ITEMS, &mut reader);
            pack.quests.check_replacements(&QUESTS, &mut reader);
            zone::check_landmarks(pack, &mut reader);
            zone::check_reach(pack, &mut reader);
            quest::check_feasible(pack, &mut reader);
        }
        reader.finish(pack)
    }

    /// The pack's files, for [`Files::from_archive`] on another machine.
    pub fn archive(&self) -> &[u8] {
        &self.archive
    }

    pub fn hash(&self) -> PackHash {
        self.hash
    }

    /// As much of the pack as can be read. Its references may dangle.
    fn assemble(files: &Files, reader: &mut Reader) -> Option<Self> {
        let sounds = reader.catalog(&SOUNDS, |sound: SoundFile, check| sound.load(files, check));
        let mut figures =
            reader.catalog(&MODELS, |figure: FigureFile, check| figure.load(files, check));
        let skills = reader
            .catalog(&SKILLS, |skill: Skill, check| Some(skill.checked(&figures, &sounds, check)));
        let classes = reader
            .catalog(&CLASSES, |class: Class, check| Some(class.checked(&figures, &skills, check)));
        let items = reader
            .catalog(&ITEMS, |item: Item, check| Some(item.checked(&figures, &classes, check)));
        let loot = reader.catalog(&LOOT, |loot: Loot, check| Some(loot.checked(&items, check)));
        let monsters = reader.catalog(&MONSTERS, |monster: Monster, check| {
            Some(monster.checked(&figures, &skills, &loot, check))
        });
        let villagers = reader.catalog(&VILLAGERS, |villager: Villager, check| {
            Some(villager.checked(&figures, &items, check))
        });

        let mut bodies =
            reader.catalog(&BODIES, |body: BodyKind, check| body.checked(&figures, check));
        let breakable = bodies.entries().filter(|(_, body)| body.breaks.is_some());
        let breakable: Vec<_> = breakable.map(|(id, _)| id.to_owned()).collect();
        let outline = bodies.outline();
        for (id, body) in bodies.entries_mut() {
            body.link(&outline, &breakable, &mut reader.entry(&BODIES, id));
        }

        let mut zones = reader.zones(|mut zone, check| {
            zone.check_stacks(&bodies, check);
            zone.checked(files, &figures, &monsters, &villagers, &sounds, check)
        });
        let outline = zones.outline();
        for (id, zone) in zones.entries_mut() {
            zone.link(&outline, &mut reader.zone(id));
            zone.load_maze(files, (&mut figures, &sounds), &mut reader.zone(id));
        }

        let mut quests = reader.catalog(&QUESTS, |quest: QuestFile, check| {
            Some(quest.load(&monsters, &items, &villagers, &zones, check))
        });
        let outline = quests.outline();
        for (id, quest) in quests.entries_mut() {
            reader.entry(&QUESTS, id).resolve("after", &mut quest.after, &outline, "quest");
        }

        let mut rules: Rules = reader.whole(RULES)?;
        rules.check(&zones, &items, &sounds, &mut reader.file(RULES, "the pack"));
        let linked = zone::linked(&zones, &rules.start_zone);
        let archive = files.to_archive();
        let hash = protocol::sha256(&archive);
        Some(Self {
            rules,
            classes,
            monsters,
            skills,
            items,
            loot,
            quests,
            villagers,
            bodies,
            figures,
            sounds,
            zones,
            linked,
            archive,
            hash,
        })
    }

    fn check_levels(&self, reader: &mut Reader) {
        let top = self.rules.top_level();
        for ((id, class), position) in self.classes.entries().zip(0..=u8::MAX) {
            class.check_growth(position, top, &self.items, &mut reader.entry(&CLASSES, id));
        }
        for (id, item) in self.items.entries() {
            reader.entry(&ITEMS, id).level(item.level, top);
        }
        for (id, quest) in self.quests.entries() {
            reader.entry(&QUESTS, id).level(quest.level, top);
        }
    }
}
