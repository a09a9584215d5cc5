//! Finding what cannot be walked to from a zone's start, and stacks that overlap something.

use glam::{Vec2, Vec3, Vec3Swizzles};
use navigation::{Footprint, Placement, RayHit, Walker};
use protocol::{
    Point,
    limits::{FIXED_TRIANGLES, GROUND_SAMPLES, TALK_METRES},
};

use crate::{
    BodyLayout, Pack, Zone,
    check::{Checker, is_inside},
    layout::{Floors, Obstructions, Site},
    reader::PackReader,
};

/// How near a walk must come to an NPC, who may be behind a counter, or to a lone monster.
const NEAR_METRES: f32 = TALK_METRES - 1.0;

/// The mesh may end this much short of what it is baked from.
const SLACK_METRES: f32 = 0.4;

/// Something that an item of one of a zone's lists puts on the ground.
struct Destination {
    list: &'static str,
    position: usize,
    name: String,
    at: Point,
    /// A walk must end within this.
    radius: f32,
}

/// A point at which a portal puts its travellers.
struct PortalArrival<'a> {
    from: &'a str,
    portal: usize,
    at: Point,
}

pub(crate) fn check_reachability(pack: &Pack, reader: &mut PackReader) {
    for ((id, zone), space) in pack.zones.entries().zip(&pack.spaces) {
        let Some(space) = space else { continue };
        let floors =
            Floors { space, ground: &Site::new(pack, zone, zone.metres, zone.seed).ground };
        let obstructions = Obstructions { pack, zone, floors };
        check_stacks(obstructions, &mut reader.zone(id));
        let start = stand(floors, zone.start().at, zone.start().spread);
        if start.is_none() {
            let at = zone.start().at;
            reader.zone(id).fail(
                "start",
                format!("starts at {at}, which {}", obstructions.at(floors.resolve(at))),
            );
        }

        for PortalArrival { from, portal, at } in arrivals(pack, id, zone) {
            let fault = match (stand(floors, at, 0.0), &start) {
                (None, _) => obstructions.at(floors.resolve(at)),
                (Some(arrival), Some(start)) if !space.is_connected(&arrival, start) => {
                    format!(
                        "is cut off from that zone's start: {}",
                        obstructions.between(start, arrival.position())
                    )
                }
                _ => continue,
            };
            let message = format!("has a portal that arrives at {at} in \"{id}\", which {fault}");
            reader.zone(from).within("portals").within(portal).fail("arrive", message);
        }
        let Some(start) = start else { continue };
        for Destination { list, position, name, at, radius } in destinations(zone) {
            let centre = floors.resolve(at);
            let reach = radius + SLACK_METRES;
            // The nearest in space may be on another storey, and the nearest on the map up a cliff.
            let mut nearest = [centre.into(), at.xz.into()]
                .into_iter()
                .filter_map(|point: Point| space.nearest(point, reach, Some(&start)));
            if !nearest.any(|near| floors.is_within(centre, reach, near.position())) {
                let cause = obstructions.between(&start, centre);
                let message = format!(
                    "has {name} at {at}, which cannot be walked to from its start: {cause}"
                );
                reader.zone(id).fail_item(list, position, message);
            }
        }
    }
}

/// A place to stand at `point`, or within `spread` of it: a start may be around a well or a tree.
fn stand(floors: Floors, point: Point, spread: f32) -> Option<Walker> {
    let footing = floors.footing(point, spread + SLACK_METRES)?;
    // One with a height may be on a floor's very edge, which the mesh keeps clear of.
    let is_near = footing.position().xz().distance(point.xz)
        <= spread + SLACK_METRES + point.y.map_or(0.0, |_| 1.0);
    let is_prop =
        |hit: RayHit| hit.solid.is_some_and(|solid| solid != Placement::fixed(solid.shape));
    let above = footing.position() + Vec3::Y;
    // A level's rooms are often boxes seen from within, but nobody starts inside a prop.
    let is_enclosed = floors.space.is_inside_solid(footing.position())
        && floors.space.cast_ray(above, above + Vec3::Y * 64.0).is_some_and(is_prop);
    (is_near && !is_enclosed).then_some(footing)
}

/// Reports each stack that overlaps something, since physics would hurl its bodies out.
fn check_stacks(obstructions: Obstructions, check: &mut Checker) {
    let Obstructions { pack, zone, floors } = obstructions;
    let mut earlier: Vec<(Footprint, f32)> = Vec::new();
    for (position, stack) in zone.stacks.iter().enumerate() {
        let Some(kind) = stack.kind(&pack.bodies) else { continue };
        let at = floors.resolve(stack.at);
        let floor = |point| floors.height_near(point, at);
        let lowest = stack.poses(kind, &floor).take((stack.count.x * stack.count.z) as usize);
        let feet: Vec<_> =
            lowest.map(|pose| pose.position() - Vec3::Y * kind.size().y / 2.0).collect();
        let half = kind.size().xz().min_element() / 2.0;
        let is_in_zone =
            |foot: Vec2| is_inside(zone.metres, foot - half) && is_inside(zone.metres, foot + half);
        let is_clear = |foot: &Vec3| {
            is_in_zone(foot.xz()) && floors.space.nearest(*foot, SLACK_METRES, None).is_some()
        };
        let is_taken = |foot: &Vec3| {
            earlier.iter().any(|(other, y)| {
                other.distance(foot.xz()) < half - 0.02 && (foot.y - y).abs() < crate::STOREY_METRES
            })
        };
        let fault = match feet.iter().find(|foot| !is_clear(foot)) {
            Some(foot) if !is_in_zone(foot.xz()) => {
                Some("reaches into the zone's edge; move it".to_owned())
            }
            Some(foot) => Some(format!(
                "has a body that {}; move it, or put a clearing there",
                obstructions.at(*foot)
            )),
            None => feet
                .iter()
                .any(is_taken)
                .then(|| "reaches into another stack; move them apart".to_owned()),
        };
        if let Some(fault) = fault {
            check.fail_item(
                "stacks",
                position,
                format!("has a stack at {}, which {fault}", stack.at),
            );
        }
        earlier.push((stack.footprint(kind), at.y));
    }
    let Some(BodyLayout { ground, .. }) = BodyLayout::new(pack, zone, floors) else { return };
    let leash = BodyLayout::LEASH_METRES;
    if ground.triangles.len() > FIXED_TRIANGLES {
        let count = format!("{} triangles within {leash} m of its stacks", ground.triangles.len());
        check.fail("stacks", format!("has {count}, and may have {FIXED_TRIANGLES}; give it simpler meshes to collide with"));
    }
    if ground.patches.iter().map(|patch| patch.heights.len()).sum::<usize>() > GROUND_SAMPLES {
        check.fail("stacks", format!("has more than {GROUND_SAMPLES} samples of terrain within {leash} m of its stacks; put them closer together"));
    }
}

fn destinations(zone: &Zone) -> Vec<Destination> {
    let mut destinations = Vec::new();
    let mut add = |list, position, name, at: Point, radius| {
        // A point outside the zone has been reported as that.
        if is_inside(zone.metres, at.xz) {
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
            let at = definition.arrive.filter(|at| leads_here && is_inside(zone.metres, at.xz));
            arrivals.extend(at.map(|at| PortalArrival { from, portal, at }));
        }
    }
    arrivals
}
