//! Loading a pack: its files are read in the order in which they refer to each other.

use std::path::Path;

use crate::{
    AnimationName, AnimationState, BodyKind, Class, GameRules, Item, LootTable, Monster, Npc, Pack,
    PackFiles, Problems, Quest, Skill, Zone,
    layout::Site,
    locations::linked_zones,
    migration::Migration,
    model_asset::ModelAssetFile,
    notes::notes,
    quest::QuestTargets,
    reader::{
        BODIES, CLASSES, ITEMS, LOOT, MODELS, MONSTERS, NPCS, PackReader, QUESTS, RULES, SKILLS,
        SOUNDS,
    },
    rules,
    sound::SoundFile,
    validate::{check_reachability, validate},
};

impl Pack {
    pub fn bundled() -> Self {
        Self::load(&PackFiles::bundled())
            .unwrap_or_else(|problems| panic!("the bundled pack is broken:\n{problems}"))
    }

    pub fn read(folder: &Path) -> Result<Self, Problems> {
        Self::load(&PackFiles::read(folder)?)
    }

    /// The same, but it may have places that cannot be walked to, as it does while they are being mended.
    pub fn read_draft(folder: &Path) -> Result<Self, Problems> {
        Self::load_with(&PackFiles::read(folder)?, |_, _| {})
    }

    pub fn load(files: &PackFiles) -> Result<Self, Problems> {
        Self::load_with(files, check_reachability)
    }

    fn load_with(
        files: &PackFiles,
        check_more: fn(&Self, &mut PackReader),
    ) -> Result<Self, Problems> {
        let migration = Migration::from(rules::read_format(&files.document(RULES)?)?);
        let mut reader = PackReader::new(files);
        let mut pack = Self::assemble(files, migration, &mut reader);
        if let Some(pack) = &mut pack {
            pack.link_attachments(&mut reader);
            check_aliases(pack, &mut reader);
            pack.bake_zones(&mut reader);
            validate(pack, &mut reader);
            check_more(pack, &mut reader);
            if !reader.has_problems() {
                pack.notes = notes(pack, files, &mut reader);
            }
        }
        reader.finish(pack)
    }

    /// Bakes each zone that can be laid out, so that no tick has to.
    fn bake_zones(&mut self, reader: &mut PackReader) {
        let bake = |(id, zone): (&str, &Zone)| {
            let site =
                zone.has_valid_terrain.then(|| Site::new(self, zone, zone.metres, zone.seed))?;
            site.bake().map_err(|error| reader.zone(id).fail("level", error)).ok()
        };
        self.spaces = self.zones.entries().map(bake).collect();
    }

    /// As much of the pack as can be read. Its references may dangle.
    fn assemble(files: &PackFiles, migration: Migration, reader: &mut PackReader) -> Option<Self> {
        let sounds = reader.catalog(&SOUNDS, |it: SoundFile, check| it.load(files, check));
        let mut models = reader.catalog(&MODELS, |mut model: ModelAssetFile, check| {
            migration.model(&mut model);
            model.load(files, check)
        });
        let skills =
            reader.checked(&SKILLS, |it: &mut Skill, check| it.check(&models, &sounds, check));
        let classes =
            reader.checked(&CLASSES, |it: &mut Class, check| it.check(&models, &skills, check));
        let items =
            reader.checked(&ITEMS, |it: &mut Item, check| it.check(&models, &classes, check));
        let loot = reader.checked(&LOOT, |it: &mut LootTable, check| it.check(&items, check));
        let monsters = reader.checked(&MONSTERS, |monster: &mut Monster, check| {
            monster.check(&models, &skills, &loot, check);
        });
        let npcs = reader.checked(&NPCS, |it: &mut Npc, check| it.check(&models, &items, check));

        let mut bodies = reader.catalog(&BODIES, |it: BodyKind, check| it.checked(&models, check));
        let breakable = bodies.entries().filter(|(_, body)| body.breaks.is_some());
        let breakable: Vec<_> = breakable.map(|(id, _)| id.to_owned()).collect();
        let ids = bodies.ids_only();
        for (id, body) in bodies.entries_mut() {
            body.link(&ids, &breakable, &mut reader.entry(&BODIES, id));
        }

        let mut zones = reader.zones(|zone, check| {
            migration.zone(zone);
            zone.load_level(files, check);
            zone.check_stacks(&bodies, check);
            zone.check(files, &models, &monsters, &npcs, &sounds, check);
        });
        let ids = zones.ids_only();
        for (id, zone) in zones.entries_mut() {
            zone.link(&ids, &mut reader.zone(id));
            zone.load_maze(files, &mut models, &sounds, &mut reader.zone(id));
        }

        let targets =
            QuestTargets { monsters: &monsters, items: &items, npcs: &npcs, zones: &zones };
        let mut quests = reader.checked(&QUESTS, |it: &mut Quest, check| it.check(targets, check));
        let ids = quests.ids_only();
        for (id, quest) in quests.entries_mut() {
            reader.entry(&QUESTS, id).resolve("after", &mut quest.after, &ids);
        }

        let mut rules: GameRules = reader.single(RULES)?;
        migration.rules(&mut rules);
        rules.check(&zones, &items, &models, &sounds, &mut reader.file(RULES, "the pack"));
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
            npcs,
            bodies,
            models,
            sounds,
            zones,
            sockets: Vec::new(),
            notes: Vec::new(),
            linked,
            spaces: Vec::new(),
            archive,
            hash,
        })
    }
}

/// A key of a model's `animations` that nothing asks for is a typo.
fn check_aliases(pack: &Pack, reader: &mut PackReader) {
    let skills = || pack.skills.items().iter().map(|skill| &skill.look.animation);
    let asked = || {
        AnimationState::names().chain(skills().chain(pack.rules.emotes.values()).map(|it| &*it.0))
    };
    for (id, asset) in pack.models.entries().filter(|_| pack.skills.is_complete()) {
        for AnimationName(alias) in
            asset.aliases.iter().filter(|it| asked().all(|name| name != it.0))
        {
            let hint = crate::document::did_you_mean(alias, asked());
            let message = format!(
                "has a clip for \"{alias}\", which is no state, skill's or emote's animation{hint}"
            );
            reader.entry(&MODELS, id).within("animations").fail(alias, message);
        }
    }
}
