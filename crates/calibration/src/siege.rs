//! The bundled keep, as a zone in which everyone is everyone's foe.

use content::{Pack, PackFiles};

pub(crate) const ZONE: &str = "heights";

/// Fighters arrive all over the keep's yard, its walls, and the slope before its gate.
const CHANGES: &str = "
hostile_players = true
start = { at = [128, 88], spread = 48 }
capacity = 20000
";

pub(crate) fn pack() -> Pack {
    let mut files = PackFiles::bundled();
    let path = format!("zones/{ZONE}.toml");
    let bundled = files.iter().find(|(known, _)| *known == path).map(|(_, bytes)| bytes);
    let mut zone: toml::Table = toml::from_slice(bundled.unwrap_or_default()).expect("it is TOML");
    zone.extend(CHANGES.parse::<toml::Table>().expect("it is TOML"));
    files.insert(&path, zone.to_string());
    Pack::load(&files).expect("the siege is a sound pack")
}
