//! What a sound pack holds that has no effect. Its author should know, and players can play.

use crate::{
    Pack, PackFiles, Problem,
    document::did_you_mean,
    reader::{CATALOGS, ITEMS, MODELS, PackReader, RULES, SKILLS},
};

/// The page's sprite, which has each icon as `id="icon-NAME"`.
const ICONS: &str = include_str!("../../../web/icons.svg");

/// Beginnings of the names of files that are for people, in lower case.
const FOR_PEOPLE: [&str; 5] = ["readme", "licen", "copying", "credits", "changelog"];

/// `reader` must have no problems.
pub(crate) fn notes(pack: &Pack, files: &PackFiles, reader: &mut PackReader) -> Vec<Problem> {
    note_ignored(pack, reader);
    note_icons(pack, reader);
    note_animations(pack, reader);
    note_gear(pack, reader);
    let mut notes = reader.take_problems();
    let is_expected = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        path.starts_with("scripts/") && path.ends_with(".luau")
            || FOR_PEOPLE.iter().any(|start| name.starts_with(start))
    };
    notes.extend(files.take_unused().filter(|path| !is_expected(path)).map(|path| {
        let absent = CATALOGS.iter().map(|file| file.path);
        let absent =
            absent.filter(|known| !path.contains('/') && files.paths().all(|it| it != *known));
        let hint = did_you_mean(path, absent);
        Problem::in_file(files.name(path), format!("is not read, since nothing names it{hint}"))
    }));
    notes
}

fn note_ignored(pack: &Pack, reader: &mut PackReader) {
    let message = |ignored: &[String]| format!("holds what is not drawn: {}", ignored.join(", "));
    for (id, asset) in pack.models.entries().filter(|(_, asset)| !asset.model.ignored.is_empty()) {
        reader.entry(&MODELS, id).fail("file", message(&asset.model.ignored));
    }
    for (id, zone) in pack.zones.entries() {
        if let Some(level) = zone.level.as_ref().filter(|level| !level.ignored.is_empty()) {
            reader.zone(id).fail("level", format!("has a level that {}", message(&level.ignored)));
        }
    }
}

fn note_icons(pack: &Pack, reader: &mut PackReader) {
    let known = || ICONS.split("id=\"icon-").skip(1).filter_map(|rest| rest.split('"').next());
    let message = |icon: &str| {
        (!icon.is_empty() && known().all(|known| known != icon)).then(|| {
            let hint = did_you_mean(icon, known());
            format!(
                "has the icon \"{icon}\", which is not the name of one, and shows a plain one{hint}"
            )
        })
    };
    for (id, item) in pack.items.entries() {
        message(&item.icon).into_iter().for_each(|it| reader.entry(&ITEMS, id).fail("icon", it));
    }
    for (id, skill) in pack.skills.entries() {
        if let Some(message) = message(&skill.look.icon) {
            reader.entry(&SKILLS, id).within("look").fail("icon", message);
        }
    }
}

fn note_animations(pack: &Pack, reader: &mut PackReader) {
    for (emote, animation) in &pack.rules.emotes {
        let classes = pack.classes.entries();
        for (id, _) in classes.filter(|(_, it)| pack.models[&it.model].clip(animation).is_none()) {
            let message =
                format!("has the emote \"{emote}\", for which the class \"{id}\" has no clip");
            reader.file(RULES, "the pack").within("emotes").fail(emote, message);
        }
    }
}

fn note_gear(pack: &Pack, reader: &mut PackReader) {
    for ((id, _), item) in pack.items.entries().zip(0..) {
        for wearer in pack.wearers(item.into()) {
            let worn = pack.attachment(item, wearer).filter(|worn| worn.socket.is_none());
            let clips = &pack.models[wearer].model.clips;
            let follows = |model: usize| {
                clips.iter().any(|clip| pack.models[model].model.clip_named(&clip.name).is_some())
            };
            if worn.is_some_and(|worn| !clips.is_empty() && !follows(worn.model)) {
                let wearer = &pack.models.ids()[wearer];
                let advice = "give it the wearer's rig, or a `grip = { bone = \"...\" }`";
                let message = format!("has a model that does not move with \"{wearer}\"; {advice}");
                reader.entry(&ITEMS, id).fail("model", message);
            }
        }
    }
}
