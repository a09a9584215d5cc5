//! Loading a pack: its files are read in the order in which they refer to each other.

use std::path::Path;

use crate::{
    BodyKind, Class, Files, Item, Loot, Monster, Pack, Problems, Rules, Skill, Villager, Zone,
    figure::FigureFile,
    locations::linked_zones,
    quest::{QuestFile, QuestTargets},
    reader::{
        BODIES, CLASSES, ITEMS, LOOT, MODELS, MONSTERS, QUESTS, RULES, Reader, SKILLS, SOUNDS,
        VILLAGERS,
    },
    rules,
    sound::SoundFile,
    validate::validate,
};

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
        let mut pack = Self::assemble(files, &mut reader);
        if let Some(pack) = &mut pack {
            validate(pack, &mut reader);
        }
        reader.finish(pack)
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

        let mut zones = reader.zones(|mut zone: Zone, check| {
            zone.check_stacks(&bodies, check);
            zone.checked(files, &figures, &monsters, &villagers, &sounds, check)
        });
        let outline = zones.outline();
        for (id, zone) in zones.entries_mut() {
            zone.link(&outline, &mut reader.zone(id));
            zone.load_maze(files, &mut figures, &sounds, &mut reader.zone(id));
        }

        let targets =
            QuestTargets { monsters: &monsters, items: &items, npcs: &villagers, zones: &zones };
        let mut quests =
            reader.catalog(&QUESTS, |quest: QuestFile, check| Some(quest.load(targets, check)));
        let outline = quests.outline();
        for (id, quest) in quests.entries_mut() {
            reader.entry(&QUESTS, id).resolve("after", &mut quest.after, &outline, "quest");
        }

        let mut rules: Rules = reader.whole(RULES)?;
        rules.check(&zones, &items, &sounds, &mut reader.file(RULES, "the pack"));
        let linked = linked_zones(&zones, &rules.start_zone);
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
}
