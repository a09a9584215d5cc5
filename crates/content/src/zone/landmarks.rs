//! What players go to in a zone: villagers' posts, named places and portals.

use std::collections::BTreeMap;

use glam::Vec2;
use protocol::limits::ZONE_METRES;
use serde::Deserialize;

use super::{Zone, check_inside, is_inside};
use crate::{
    Catalog, Pack, Ref, Villager, check::Check, pack::VILLAGERS, reader::Reader, rules::one,
};

/// Whoever arrives is put this far outside every portal, so as not to be sent on at once.
pub(super) const PORTAL_MARGIN_METRES: f32 = 0.5;

/// Where a villager stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Post {
    /// Their position in [`Pack::villagers`].
    pub villager: u16,
    pub at: Vec2,
    /// From facing south towards facing east.
    pub radians: f32,
}

/// Somewhere that a quest can send a player.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub name: String,
    pub at: Vec2,
    pub radius: f32,
}

/// A circle that takes whoever walks into it to another zone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Portal {
    /// A position in [`Pack::zones`].
    pub to: usize,
    pub at: Vec2,
    pub radius: f32,
    /// A point of the other zone. Without one, travellers arrive at its start.
    pub arrive: Option<Vec2>,
    /// The least that a traveller must have.
    pub level: u8,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PostFile {
    pub(super) villager: Ref<Villager>,
    pub(super) at: Vec2,
    #[serde(default)]
    turn: f32,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PlaceFile {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) at: Vec2,
    pub(super) radius: f32,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PortalFile {
    pub(super) to: Ref<Zone>,
    pub(super) at: Vec2,
    #[serde(default = "usual_portal_radius")]
    pub(super) radius: f32,
    pub(super) arrive: Option<Vec2>,
    #[serde(default = "one")]
    level: u8,
}

fn usual_portal_radius() -> f32 {
    1.5
}

impl PostFile {
    pub(super) fn check(&mut self, metres: f32, villagers: &Catalog<Villager>, check: &mut Check) {
        check.resolve("villager", [&mut self.villager], villagers, "villager");
        check_inside(metres, check, "at", self.at);
        check.range("turn", self.turn, -360.0..=360.0, "degrees");
    }

    pub(super) fn stretched(&self, stretch: f32) -> Post {
        Post {
            villager: self.villager.index() as u16,
            at: self.at * stretch,
            radians: self.turn.to_radians(),
        }
    }
}

impl PlaceFile {
    pub(super) fn check(&self, metres: f32, check: &mut Check) {
        check_inside(metres, check, "at", self.at);
        check.range("radius", self.radius, 1.0..=ZONE_METRES, "metres");
    }

    pub(super) fn stretched(&self, stretch: f32) -> Place {
        Place { name: self.name.clone(), at: self.at * stretch, radius: self.radius }
    }
}

impl PortalFile {
    pub(super) fn check(&self, metres: f32, check: &mut Check) {
        check_inside(metres, check, "at", self.at);
        check.range("radius", self.radius, 1.0..=16.0, "metres");
    }

    pub(super) fn stretched(&self, stretch: f32) -> Portal {
        let Self { at, radius, arrive, level, .. } = *self;
        Portal { to: self.to.index(), at: at * stretch, radius, arrive, level }
    }
}

/// Checks what the landmarks of different zones have to do with each other.
pub(crate) fn check_landmarks(pack: &Pack, reader: &mut Reader) {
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
