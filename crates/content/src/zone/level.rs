//! A zone's `level`, and what its markers add to the zone.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3Swizzles};
use protocol::{Point, limits::ALTITUDES};
use serde::{Deserialize, de::DeserializeOwned};
use serde_inline_default::serde_inline_default;

use super::Zone;
use crate::{
    PackFiles,
    check::Checker,
    model::{Level, Marker, MarkerKind},
};

#[serde_inline_default]
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { file = \"levels/keep.glb\" }")]
pub(crate) struct LevelFile {
    file: String,
    /// Where the file's origin goes.
    #[serde(default)]
    at: Point,
    #[serde_inline_default(1.0)]
    scale: f32,
}

impl Zone {
    /// Adds to the zone's lists, so it comes before they are checked.
    pub(crate) fn load_level(&mut self, files: &PackFiles, check: &mut Checker) {
        if let Some(file) = self.level_file.clone() {
            self.level = self.import_level(&file, files, check).map(Arc::new);
        }
        let Some(level) = self.level.as_ref().filter(|_| !self.terrain) else { return };
        for prop in self.props.iter_mut().filter(|prop| prop.at.y.is_none()) {
            prop.at.y = level.lowest_floor(prop.at.xz);
        }
    }

    fn import_level(
        &mut self,
        level: &LevelFile,
        files: &PackFiles,
        check: &mut Checker,
    ) -> Option<Level> {
        let LevelFile { file, at, scale } = level;
        let origin = navigation::at_height(at.xz, at.y.unwrap_or(0.0));
        let before = check.found();
        let table = &mut check.within("level");
        table.range("scale", *scale, 0.001..=1000.0, "");
        table.ranges("at", origin.to_array(), -100_000.0..=100_000.0, "metres");
        (table.found() == before).then_some(())?;

        let placement = Affine3A::from_scale_rotation_translation(
            glam::Vec3::splat(*scale),
            Quat::IDENTITY,
            origin,
        );
        let import = |bytes| Level::import(bytes, placement, &|name| files.sibling(file, name));
        let (level, markers) = table.file("file", file, files.get(file).and_then(import))?;
        let [min, max] = level.bounds();
        let is_beside = max.xz().min_element() < 0.0 || min.xz().max_element() > self.metres;
        if !level.shapes.is_empty()
            && (is_beside || min.y < *ALTITUDES.start() || max.y > *ALTITUDES.end())
        {
            let [min, max] = [min, max].map(Point::from);
            let room = format!(
                "0 to {} metres across, and {} to {} high",
                self.metres,
                ALTITUDES.start(),
                ALTITUDES.end()
            );
            table.fail("at", format!("has a level that reaches from {min} to {max}, and room from {room}; change its `at` or `scale`"));
            return None;
        }
        markers.into_iter().for_each(|marker| self.add_marker(marker, file, check));
        Some(level)
    }

    fn add_marker(&mut self, marker: Marker, file: &str, check: &mut Checker) {
        fn push<T: DeserializeOwned>(
            key: &str,
            list: &mut Vec<T>,
            marker: &Marker,
        ) -> serde_json::Result<Vec<String>> {
            list.push(T::deserialize(&marker.table)?);
            Ok(vec![key.to_owned(), (list.len() - 1).to_string()])
        }
        let added = match marker.kind {
            MarkerKind::Start if self.start.is_some() => return,
            MarkerKind::Start => Deserialize::deserialize(&marker.table).map(|start| {
                self.start = Some(start);
                vec!["start".to_owned()]
            }),
            MarkerKind::Camp => push("camps", &mut self.camps, &marker),
            MarkerKind::Npc => push("villagers", &mut self.npcs, &marker),
            MarkerKind::Area => push("places", &mut self.places, &marker),
            MarkerKind::Portal => push("portals", &mut self.portals, &marker),
        };
        let source = format!("the node \"{}\" in {file}", marker.node);
        match added {
            Ok(item) => check.note_origin(item, "level", source),
            Err(error) => {
                check.fail("level", format!("has a wrong custom property on {source}: {error}"))
            }
        }
    }
}
