//! Checking the NPCs, places and portals of different zones against each other.

use std::collections::BTreeMap;

use glam::Vec2;

use crate::{
    Pack, Zone,
    check::Check,
    reader::{Reader, VILLAGERS},
    zone::{PORTAL_MARGIN_METRES, PortalFile, is_inside},
};

pub(super) fn check_landmarks(pack: &Pack, reader: &mut Reader) {
    let mut posts = BTreeMap::new();
    let mut places = BTreeMap::new();
    for (id, zone) in pack.zones.entries() {
        let check = &mut reader.zone(id);
        for (position, post) in
            zone.villagers.iter().enumerate().filter(|(_, post)| !post.villager.dangles)
        {
            let villager = post.villager.id();
            if let Some(other) = posts.insert(villager, id) {
                let complaint =
                    format!("has the villager \"{villager}\", who already stands in \"{other}\"");
                check.fail_item(
                    "villagers",
                    position,
                    format!("{complaint}; a villager stands in one spot"),
                );
            }
        }
        for (position, place) in zone.places.iter().enumerate() {
            if let Some(other) = places.insert(place.id.as_str(), id) {
                let complaint =
                    format!("has the place \"{}\", and \"{other}\" has one already", place.id);
                check.fail_item("places", position, format!("{complaint}; give one another id"));
            }
        }
        if let Some(portal) = portal_over(zone, zone.start.at) {
            check.fail(
                "start",
                format!("starts in its portal to \"{}\"; move them apart", portal.to.id()),
            );
        }
        for (position, portal) in zone.portals.iter().enumerate() {
            check_far_side(pack, id, portal, &mut check.within("portals").within(position));
        }
    }
    for (id, villager) in pack.villagers.ids().iter().zip(0..=u16::MAX) {
        if pack.zones.is_whole() && pack.site_of(villager).is_none() {
            reader
                .entry(&VILLAGERS, id)
                .fail("", "stands nowhere; add them to the villagers of a zone");
        }
    }
}

fn check_far_side(pack: &Pack, from: &str, portal: &PortalFile, check: &mut Check) {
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
    check.fail(
        "arrive",
        format!("has a portal that arrives at {arrive} in \"{to}\", which is {fault}"),
    );
}

fn portal_over(zone: &Zone, point: Vec2) -> Option<&PortalFile> {
    zone.portals
        .iter()
        .find(|portal| point.distance(portal.at) < portal.radius + PORTAL_MARGIN_METRES)
}
