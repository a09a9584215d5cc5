//! The bundled keep, as a zone in which everyone is everyone's foe.

use content::{Pack, PackFiles};

pub(crate) const ZONE: &str = "heights";

/// Fighters arrive all over the keep's yard, its walls, and the slope before its gate.
const CHANGES: &str = "
hostile_players = true
start = { at = [128, 88], spread = 48 }
capacity = 20000
";

/// In such a press a fighter would last two seconds, and the siege would be a field of corpses.
const HEALTH_FACTOR: i64 = 100;

pub(crate) fn pack() -> Pack {
    let mut files = PackFiles::bundled();
    edit(&mut files, &format!("zones/{ZONE}.toml"), |zone| {
        zone.extend(CHANGES.parse::<toml::Table>().expect("it is TOML"));
    });
    edit(&mut files, "classes.toml", |classes| {
        for (_, class) in classes.iter_mut() {
            let health = class["health"].as_integer().expect("a class has health");
            class["health"] = (health * HEALTH_FACTOR).into();
        }
    });
    Pack::load(&files).expect("the siege is a sound pack")
}

fn edit(files: &mut PackFiles, path: &str, change: impl FnOnce(&mut toml::Table)) {
    let bundled = files.iter().find(|(known, _)| *known == path).map(|(_, bytes)| bytes);
    let mut table = toml::from_slice(bundled.unwrap_or_default()).expect("it is TOML");
    change(&mut table);
    files.insert(path, table.to_string());
}
