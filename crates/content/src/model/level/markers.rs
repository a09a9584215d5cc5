//! What a level's nodes mean, by their names or their custom properties.

use glam::{Affine3A, Vec3};
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum NodeRole {
    #[default]
    Solid,
    CollisionOnly,
    /// Drawn, and walked through.
    Decoration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MarkerKind {
    Start,
    Camp,
    Npc,
    Area,
    Portal,
}

/// Each kind's name in a level, the key of a zone's file that its id goes to, and its other keys.
const KINDS: [(&str, MarkerKind, &str, &[&str]); 6] = [
    ("start", MarkerKind::Start, "", &["spread", "safe", "turn"]),
    ("camp", MarkerKind::Camp, "monster", &["count", "radius"]),
    ("villager", MarkerKind::Npc, "villager", &["turn"]),
    ("npc", MarkerKind::Npc, "villager", &["turn"]),
    ("place", MarkerKind::Area, "id", &["name", "radius"]),
    ("portal", MarkerKind::Portal, "to", &["radius", "arrive", "level"]),
];

/// A node that stands for an entry of the zone's file.
#[derive(Debug)]
pub(crate) struct Marker {
    pub(crate) node: String,
    pub(crate) kind: MarkerKind,
    /// That entry.
    pub(crate) table: Value,
}

/// The error continues a sentence about the file.
pub(super) fn read(
    node: &gltf::Node,
    name: &str,
    matrix: Affine3A,
    inherited: NodeRole,
) -> Result<(NodeRole, Option<Marker>), String> {
    let extras = node.extras().as_ref().and_then(|extras| serde_json::from_str(extras.get()).ok());
    let properties: Map<String, Value> = extras.unwrap_or_default();
    // Blender numbers copies, as in "camp:wolf.001".
    let stem = name
        .rsplit_once('.')
        .filter(|(_, number)| number.parse::<u32>().is_ok())
        .map_or(name, |(stem, _)| stem);
    let (prefix, id) =
        stem.split_once(':').map_or((stem, None), |(prefix, id)| (prefix, Some(id.trim())));
    let prefix = prefix.trim().to_lowercase();

    let role = match properties.get("collision") {
        Some(value) if value == "only" => NodeRole::CollisionOnly,
        Some(value) if value == "none" || is_false(value) => NodeRole::Decoration,
        Some(Value::String(other)) => {
            return Err(format!(
                "has the node \"{name}\" with the collision \"{other}\"; it may be \"only\" or \"none\""
            ));
        }
        Some(_) => NodeRole::Solid,
        None if prefix == "collision" => NodeRole::CollisionOnly,
        None if prefix == "decor" => NodeRole::Decoration,
        None => inherited,
    };
    let marker = KINDS.into_iter().find_map(|(keyword, kind, id_key, keys)| {
        // A mesh that is just called "portal" or "start" is part of the scenery.
        let is_named = prefix == keyword
            && (id.is_some() || kind == MarkerKind::Start && node.mesh().is_none());
        let id = properties
            .get(keyword)
            .filter(|value| !is_false(value))
            .cloned()
            .or(is_named.then(|| json!(id)))?;
        let mut table = defaults(kind, &id, matrix);
        if kind != MarkerKind::Start {
            table[id_key] = id;
        }
        for (key, value) in keys.iter().filter_map(|key| Some((key, properties.get(*key)?))) {
            // Blender's new properties are floats, even for a count.
            let whole = value.as_f64().filter(|number| number.fract() == 0.0);
            table[key] = whole.map_or_else(|| value.clone(), |number| json!(number as i64));
        }
        Some(Marker { node: name.to_owned(), kind, table })
    });
    Ok((role, marker))
}

fn is_false(value: &Value) -> bool {
    *value == false || value.as_f64() == Some(0.0)
}

/// What a marker's transform says: its position, where it faces, and by its scale its radius.
fn defaults(kind: MarkerKind, id: &Value, matrix: Affine3A) -> Value {
    let at = matrix.translation.to_array();
    let front = matrix.transform_vector3(Vec3::Z);
    let radius = front.length();
    match kind {
        MarkerKind::Start => json!({ "at": at }),
        MarkerKind::Camp => json!({ "at": at, "count": 1, "radius": radius }),
        MarkerKind::Npc => json!({ "at": at, "turn": front.x.atan2(front.z).to_degrees() }),
        MarkerKind::Area => json!({ "at": at, "name": id, "radius": radius.max(1.0) }),
        MarkerKind::Portal => json!({ "at": at, "radius": radius.max(1.5) }),
    }
}
