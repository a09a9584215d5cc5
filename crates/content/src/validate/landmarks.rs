//! Checking the NPCs, places and portals of different zones against each other.

use std::collections::BTreeMap;

use glam::Vec2;

use crate::{
    Pack, Zone,
    check::Checker,
    reader::{NPCS, PackReader},
    zone::{PORTAL_MARGIN_METRES, PortalFile, is_inside},
};

pub(super) fn check_landmarks(pack: &Pack, reader: &mut PackReader) {
    let mut npc_spawns = BTreeMap::new();
    let mut places = BTreeMap::new();
    for (id, zone) in pack.zones.entries() {
        let check = &mut reader.zone(id);
        for (position, spawn) in
            zone.npcs.iter().enumerate().filter(|(_, spawn)| !spawn.npc.is_dangling)
        {
            let npc = spawn.npc.id();
            if let Some(other) = npc_spawns.insert(npc, id) {
                let reason =
                    format!("already stands in \"{other}\"; a villager stands in one spot");
                let message = format!("has the villager \"{npc}\", who {reason}");
                check.fail_item("villagers", position, message);
            }
        }
        for (position, place) in zone.places.iter().enumerate() {
            if let Some(other) = places.insert(place.id.as_str(), id) {
                let message =
                    format!("has the place \"{}\", and \"{other}\" has one already", place.id);
                check.fail_item("places", position, format!("{message}; give one another id"));
            }
        }
        if let Some(portal) = portal_over(zone, zone.start.at) {
            let to = portal.to.id();
            check.fail("start", format!("starts in its portal to \"{to}\"; move them apart"));
        }
        for (position, portal) in zone.portals.iter().enumerate() {
            check_portal_target(pack, id, portal, &mut check.within("portals").within(position));
        }
    }
    for (id, npc) in pack.npcs.ids().iter().zip(0..=u16::MAX) {
        if pack.zones.is_complete() && pack.npc_location(npc).is_none() {
            let message = "stands nowhere; add them to the villagers of a zone";
            reader.entry(&NPCS, id).fail("", message);
        }
    }
}

fn check_portal_target(pack: &Pack, from: &str, portal: &PortalFile, check: &mut Checker) {
    check.level(portal.level, pack.rules.top_level());
    let to = portal.to.id();
    if to == from {
        return check.fail("to", "has a portal to itself; a portal leads to another zone");
    }
    let Some((other, arrive)) = pack.zones.get(&portal.to).zip(portal.arrive) else { return };
    let fault = match portal_over(other, arrive) {
        _ if !is_inside(other.metres, arrive) => {
            format!("outside its 0 to {} metres", other.metres)
        }
        Some(next) => format!("in its portal to \"{}\"; move it a few metres away", next.to.id()),
        None => return,
    };
    let message = format!("has a portal that arrives at {arrive} in \"{to}\", which is {fault}");
    check.fail("arrive", message);
}

fn portal_over(zone: &Zone, point: Vec2) -> Option<&PortalFile> {
    zone.portals
        .iter()
        .find(|portal| point.distance(portal.at) < portal.radius + PORTAL_MARGIN_METRES)
}
