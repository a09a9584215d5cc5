//! Checking a zone's file, and resolving what it names.

use protocol::limits::{ALTITUDES, ZONE_BODIES, ZONE_ENTITIES, ZONE_METRES};

use super::{MAX_MONSTERS, MAZE_METRES, MIN_METRES, Zone};
use crate::{BodyKind, Catalog, Models, Monster, Npc, PackFiles, Sound, check::Checker};

/// Each is compared with every other when a pack is checked.
const MAX_STACKS: usize = 256;

impl Zone {
    pub(crate) fn check(
        &mut self,
        files: &PackFiles,
        models: &Models,
        monsters: &Catalog<Monster>,
        npcs: &Catalog<Npc>,
        sounds: &Catalog<Sound>,
        check: &mut Checker,
    ) {
        let metres = self.metres;
        let before = check.found();
        self.check_terrain(check);
        if let Some(heightmap) = &self.heightmap {
            self.heights = heightmap.load(files, metres, &mut check.within("heightmap"));
        }
        self.has_valid_terrain = check.found() == before && !self.has_unreadable_level();
        self.textures.load(files, &mut check.within("textures"));
        check.range("snow", self.snow.unwrap_or(0.0), ALTITUDES, "metres");
        check.within("sky").range("hour", self.sky.hour.unwrap_or(0.0), 0.0..=24.0, "");
        check.within("sky").range("visibility", self.sky.visibility, 20.0..=100_000.0, "metres");
        check.resolve("music", &mut self.music, sounds);
        check.resolve("ambience", &mut self.ambience, sounds);
        check.range("capacity", self.capacity.unwrap_or(1), 1..=ZONE_ENTITIES as u32, "players");
        check.each("props", &mut self.props, |prop, check| {
            check.resolve("model", [&mut prop.model], models);
        });
        check.each("scatter", &mut self.scatter, |scatter, check| {
            check.resolve("model", [&mut scatter.model], models);
        });
        check.each("camps", &mut self.camps, |camp, check| {
            check.resolve("monster", [&mut camp.monster], monsters);
            check.range("count", camp.count, 1..=MAX_MONSTERS, "");
            check.range("radius", camp.radius, 0.0..=ZONE_METRES, "metres");
            camp.at.into_iter().for_each(|at| check.point("at", at, metres));
        });
        let count: u64 = self.camps.iter().map(|camp| u64::from(camp.count)).sum();
        check.range("camps", count, 0..=MAX_MONSTERS.into(), "monsters in all");
        check.each("villagers", &mut self.npcs, |spawn, check| {
            check.resolve("villager", [&mut spawn.npc], npcs);
            check.point("at", spawn.at, metres);
            check.range("turn", spawn.turn, -360.0..=360.0, "degrees");
        });
        check.each("places", &mut self.places, |place, check| {
            check.point("at", place.at, metres);
            check.range("radius", place.radius, 1.0..=ZONE_METRES, "metres");
        });
        check.each("portals", &mut self.portals, |portal, check| {
            check.point("at", portal.at, metres);
            check.range("radius", portal.radius, 1.0..=16.0, "metres");
        });
    }

    pub(crate) fn check_stacks(&mut self, kinds: &Catalog<BodyKind>, check: &mut Checker) {
        let metres = self.metres;
        check.each("stacks", &mut self.stacks, |stack, check| stack.check(metres, kinds, check));
        let count: usize = self.stacks.iter().filter_map(|stack| stack.body_count(kinds)).sum();
        let before = check.found();
        check.range("stacks", self.stacks.len(), 0..=MAX_STACKS, "stacks");
        check.range("stacks", count, 0..=ZONE_BODIES, "bodies in all, counting their pieces");
        if check.found() > before {
            self.stacks.clear();
        }
    }

    /// Adds to `models`, so it waits until nothing else is reading them.
    pub(crate) fn load_maze(
        &mut self,
        files: &PackFiles,
        models: &mut Models,
        sounds: &Catalog<Sound>,
        check: &mut Checker,
    ) {
        let Some(maze) = &mut self.maze else { return };
        maze.check(models, sounds, &mut check.within("maze"));
        maze.load(files, models, &mut check.within("maze"));
        let has_more = !self.camps.is_empty() || !self.stacks.is_empty();
        let is_level = self.hills == 0.0
            && self.heightmap.is_none()
            && self.ponds.is_empty()
            && self.water.is_none()
            && self.level_file.is_none();
        for (is_wrong, message) in [
            (self.portals.is_empty(), "and no portal; players leave it by the zone's first"),
            (self.instanced, "and is instanced; each player has a maze of their own already"),
            (has_more, "and camps or stacks; it leaves no place for them"),
            (!is_level, "on hills, a heightmap, a level or water; it needs level ground"),
            (self.metres < MAZE_METRES, "that may not fit; give the zone 36 metres or more"),
        ] {
            if is_wrong {
                check.fail("maze", format!("has a maze {message}"));
            }
        }
    }

    /// Portals name zones, so they are resolved once all have been read.
    pub(crate) fn link(&mut self, zones: &Catalog<Self>, check: &mut Checker) {
        check.each("portals", &mut self.portals, |portal, check| {
            check.resolve("to", [&mut portal.to], zones);
        });
    }

    fn check_start(&self, check: &mut Checker) {
        let Some(start) = self.start else {
            // A level that cannot be read may well have one.
            if !self.has_unreadable_level() {
                check.fail("", "has no start; add `start = { at = [x, z] }`, or a node named \"start\" to its level");
            }
            return;
        };
        let check = &mut check.within("start");
        check.point("at", start.at, self.metres);
        check.range("spread", start.spread, 0.0..=ZONE_METRES, "metres");
        check.range("safe", start.safe, 0.0..=ZONE_METRES, "metres");
        check.range("turn", start.turn.unwrap_or(0.0), -360.0..=360.0, "degrees");
    }

    fn check_terrain(&mut self, check: &mut Checker) {
        let metres = self.metres;
        check.range("metres", metres, MIN_METRES..=ZONE_METRES, "");
        check.range("hills", self.hills, 0.0..=6.0, "metres");
        self.check_start(check);
        if let Some(water) = self.water {
            check.within("water").range("level", water.level, ALTITUDES, "metres");
        }
        let on_terrain = [
            ("heightmap", self.heightmap.is_some()),
            ("hills", self.hills > 0.0),
            ("paths", !self.paths.is_empty()),
            ("clearings", !self.clearings.is_empty()),
            ("ponds", !self.ponds.is_empty()),
            ("scatter", !self.scatter.is_empty()),
            ("maze", self.maze.is_some()),
        ];
        for (key, _) in on_terrain.into_iter().filter(|(_, is_used)| *is_used && !self.terrain) {
            check.fail(key, format!("has {key} and `terrain = false`; take one of them out"));
        }
        check.each("paths", &mut self.paths, |path, check| {
            check.range("width", path.width, 0.5..=20.0, "metres");
            path.points.iter().for_each(|point| check.point("points", *point, metres));
        });
        check.each("clearings", &mut self.clearings, |clearing, check| {
            check.point("at", clearing.at, metres);
            check.range("radius", clearing.radius, 1.0..=ZONE_METRES, "metres");
            check.range("bare", clearing.bare, 0.0..=ZONE_METRES, "metres");
        });
        check.each("ponds", &mut self.ponds, |pond, check| {
            check.point("at", pond.at, metres);
            check.range("radius", pond.radius, 1.0..=100.0, "metres");
        });
        check.each("props", &mut self.props, |prop, check| {
            check.point("at", prop.at, metres);
            check.ranges("turn", prop.turn.degrees().to_array(), -360.0..=360.0, "degrees");
            check.range("scale", prop.scale, 0.1..=10.0, "");
        });
        check.each("scatter", &mut self.scatter, |scatter, check| {
            check.range("spacing", scatter.spacing, 1.0..=200.0, "metres");
            check.range("cover", scatter.cover, 0.0..=1.0, "");
        });
    }
}
