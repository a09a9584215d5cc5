//! Finding what cannot be walked to from a zone's start, and stacks that overlap something.

use glam::{Vec2, Vec3Swizzles};
use navigation::{NavGrid, Obstacle, Terrain, Tile};
use protocol::limits::TALK_METRES;

use crate::{
    Ground, Pack, Zone,
    check::{Checker, is_inside},
    layout::PropPlacer,
    reader::PackReader,
    zone::PlayerSpawn,
};

/// How near a walk must come to an NPC, who may be behind a counter, or to a lone monster.
const NEAR_METRES: f32 = TALK_METRES - 1.0;

/// Props further than this from a start are left out where only the start is in question.
const START_METRES: f32 = 64.0;

const BLOCKED: &str = "is in a pond, a prop or the zone's edge";
const CUT_OFF: &str = "is cut off from that zone's start";

/// Something that an item of one of a zone's lists puts on the ground.
struct Destination {
    list: &'static str,
    position: usize,
    name: String,
    at: Vec2,
    /// A walk must end within this.
    radius: f32,
}

/// A point at which a portal puts its travellers.
struct PortalArrival<'a> {
    from: &'a str,
    portal: usize,
    at: Vec2,
}

pub(super) fn check_reachability(pack: &Pack, reader: &mut PackReader) {
    for (id, zone) in pack.zones.entries().filter(|(_, zone)| zone.has_valid_terrain) {
        let destinations = destinations(zone);
        let arrivals = arrivals(pack, id, zone);
        let is_bare = destinations.is_empty() && arrivals.is_empty() && zone.stacks.is_empty();
        let terrain = terrain(pack, zone, if is_bare { START_METRES } else { zone.metres });
        check_stacks(pack, zone, &terrain, &mut reader.zone(id));
        let start = first_tile(&terrain, zone.start);
        if start.is_none() {
            let message = format!("starts at {}, which {BLOCKED}", zone.start.at);
            reader.zone(id).fail("start", message);
        }
        let reached = start.filter(|_| !is_bare).map(|start| terrain.grid().reachable_from(start));

        for PortalArrival { from, portal, at } in arrivals {
            let fault = match reached.as_ref().zip(terrain.tile_near(at)) {
                _ if !terrain.is_free(at) => BLOCKED,
                Some((reached, tile)) if !reached.is_open(tile) => CUT_OFF,
                _ => continue,
            };
            let message = format!("has a portal that arrives at {at} in \"{id}\", which {fault}");
            reader.zone(from).within("portals").within(portal).fail("arrive", message);
        }
        let Some(reached) = reached else { continue };
        for Destination { list, position, name, at, radius } in destinations {
            if open_tiles(&reached, at, radius).next().is_none() {
                let reason = "cannot be walked to from its start; move it, or what is in the way";
                let message = format!("has {name} at {at}, which {reason}");
                reader.zone(id).fail_item(list, position, message);
            }
        }
    }
}

/// Reports each stack that overlaps something, since physics would hurl its bodies out.
fn check_stacks(pack: &Pack, zone: &Zone, terrain: &Terrain, check: &mut Checker) {
    let mut earlier: Vec<Obstacle> = Vec::new();
    for (position, stack) in zone.stacks.iter().enumerate() {
        let Some(kind) = stack.kind(&pack.bodies) else { continue };
        let lowest = stack.poses(kind).take((stack.count.x * stack.count.z) as usize);
        let feet: Vec<_> = lowest.map(|pose| pose.position().xz()).collect();
        let half = kind.size().xz().min_element() / 2.0;
        let is_in_zone =
            |foot: Vec2| is_inside(zone.metres, foot - half) && is_inside(zone.metres, foot + half);
        let is_clear = |foot: &Vec2| terrain.is_free(*foot) && is_in_zone(*foot);
        let is_taken = |foot: &Vec2| earlier.iter().any(|it| it.distance(*foot) < half - 0.02);
        let fault = if !feet.iter().all(is_clear) {
            Some("a pond, a prop or the zone's edge; move it, or put a clearing there")
        } else {
            feet.iter().any(is_taken).then_some("another stack; move them apart")
        };
        if let Some(fault) = fault {
            let message = format!("has a stack at {}, which reaches into {fault}", stack.at);
            check.fail_item("stacks", position, message);
        }
        earlier.push(stack.footprint(kind));
    }
}

fn destinations(zone: &Zone) -> Vec<Destination> {
    let mut destinations = Vec::new();
    let mut add = |list, position, name, at, radius| {
        // A point outside the zone has been reported as that.
        if is_inside(zone.metres, at) {
            let radius = f32::max(radius, 1.0);
            destinations.push(Destination { list, position, name, at, radius });
        }
    };
    for (position, spawn) in zone.npcs.iter().enumerate() {
        let name = format!("the villager \"{}\"", spawn.npc.id());
        add("villagers", position, name, spawn.at, NEAR_METRES);
    }
    for (position, place) in zone.places.iter().enumerate() {
        add("places", position, format!("the place \"{}\"", place.id), place.at, place.radius);
    }
    for (position, portal) in zone.portals.iter().enumerate() {
        let name = format!("a portal to \"{}\"", portal.to.id());
        add("portals", position, name, portal.at, portal.radius);
    }
    for (position, camp) in zone.camps.iter().enumerate() {
        if let Some(at) = camp.at {
            let name = format!("a camp of \"{}\"", camp.monster.id());
            add("camps", position, name, at, camp.radius.max(NEAR_METRES));
        }
    }
    destinations
}

fn arrivals<'a>(pack: &'a Pack, id: &str, zone: &Zone) -> Vec<PortalArrival<'a>> {
    let mut arrivals = Vec::new();
    for (from, other) in pack.zones.entries() {
        for (portal, definition) in other.portals.iter().enumerate() {
            let leads_here = definition.to.id() == id;
            let at = definition.arrive.filter(|at| leads_here && is_inside(zone.metres, *at));
            arrivals.extend(at.map(|at| PortalArrival { from, portal, at }));
        }
    }
    arrivals
}

/// The zone as its file has it, with the props that are within `metres` of its start.
fn terrain(pack: &Pack, zone: &Zone, metres: f32) -> Terrain {
    let min = zone.start.at - metres;
    let max = zone.start.at + metres;
    let ground = &Ground::new(zone, zone.seed, 1.0);
    PropPlacer { zone, models: &pack.models, ground, seed: zone.seed, metres: zone.metres }
        .terrain(min.max(Vec2::ZERO), max.min(Vec2::splat(zone.metres)))
}

/// The tile from which those who arrive set out. A start may be spread around a well or a tree.
fn first_tile(terrain: &Terrain, start: PlayerSpawn) -> Option<Tile> {
    let distance = |tile: &Tile| (tile.as_vec2() + 0.5).distance_squared(start.at);
    let around = open_tiles(terrain.grid(), start.at, start.spread);
    let own = terrain.tile_near(start.at).filter(|_| terrain.is_free(start.at));
    own.or_else(|| around.min_by(|a, b| distance(a).total_cmp(&distance(b))))
}

/// The open tiles whose centres are within `radius` of `centre`.
fn open_tiles(grid: &NavGrid, centre: Vec2, radius: f32) -> impl Iterator<Item = Tile> {
    let square = grid.open_tiles(centre - radius, centre + radius);
    square.filter(move |tile| (tile.as_vec2() + 0.5).distance(centre) <= radius)
}
