//! The checks that span several of a pack's files. They run once all of them have been read.

mod quests;
mod reachability;

use std::collections::BTreeMap;

use protocol::{Point, play::Slot};

use crate::{
    Catalog, Class, Pack, Zone,
    check::{Checker, is_inside},
    class::MAX_HEALTH,
    reader::{CLASSES, CatalogFile, ITEMS, NPCS, PackReader, QUESTS},
    zone::{PORTAL_MARGIN_METRES, PortalFile},
};

pub(crate) use self::reachability::check_reachability;

pub(crate) fn validate(pack: &mut Pack, reader: &mut PackReader) {
    check_levels(pack, reader);
    index_former_ids(&mut pack.classes, |class| &class.replaces, &CLASSES, reader);
    index_former_ids(&mut pack.items, |item| &item.replaces, &ITEMS, reader);
    index_former_ids(&mut pack.quests, |quest| &quest.replaces, &QUESTS, reader);
    check_landmarks(pack, reader);
    quests::check_feasible(pack, reader);
}

fn check_levels(pack: &Pack, reader: &mut PackReader) {
    let top = pack.rules.top_level();
    for ((id, class), position) in pack.classes.entries().zip(0..=u8::MAX) {
        check_growth(pack, class, position, &mut reader.entry(&CLASSES, id));
    }
    for (id, item) in pack.items.entries() {
        reader.entry(&ITEMS, id).level(item.level, top);
    }
    for (id, quest) in pack.quests.entries() {
        reader.entry(&QUESTS, id).level(quest.level, top);
    }
}

/// Checks what the `class` at `position` becomes by the top level, in its best equipment.
fn check_growth(pack: &Pack, class: &Class, position: u8, check: &mut Checker) {
    let top = pack.rules.top_level();
    for (index, unlock) in class.unlocks.iter().enumerate() {
        check.within("unlocks").within(index).level(unlock.level, top);
    }
    let best = Slot::ALL.map(|slot| {
        let items = pack.items.items().iter();
        let worn = items.filter(|item| item.slot == Some(slot) && item.is_for_class(position));
        worn.map(|item| item.bonus.health).max().unwrap_or(0)
    });
    let health = best.into_iter().fold(class.attributes_at(top).health, u32::saturating_add);
    if class.health <= MAX_HEALTH && health > MAX_HEALTH {
        let message = format!("has {health} health at level {top} in its best equipment");
        check.fail("health", format!("{message}; it may have {MAX_HEALTH}"));
    }
}

/// Lets stored characters find entries by the ids that those replace. An id stands for one entry.
fn index_former_ids<T>(
    catalog: &mut Catalog<T>,
    replaces: impl Fn(&T) -> &Vec<String>,
    file: &CatalogFile,
    reader: &mut PackReader,
) {
    for position in 0..catalog.items().len() {
        for former in replaces(&catalog[position]).clone() {
            if let Some(other) = catalog.position_of_stored(&former).filter(|at| *at != position) {
                let other = &catalog.ids()[other];
                let message = format!("replaces \"{former}\", which stands for \"{other}\"");
                reader.entry(file, &catalog.ids()[position]).fail("replaces", message);
            } else {
                catalog.former_ids.insert(former, position);
            }
        }
    }
}

/// Checks the NPCs, places and portals of different zones against each other.
fn check_landmarks(pack: &Pack, reader: &mut PackReader) {
    let mut npc_spawns = BTreeMap::new();
    let mut places = BTreeMap::new();
    for (id, zone) in pack.zones.entries() {
        let check = &mut reader.zone(id);
        for (position, spawn) in zone.npcs.iter().enumerate() {
            let npc = spawn.npc.id();
            if !spawn.npc.is_dangling
                && let Some(other) = npc_spawns.insert(npc, id)
            {
                let message =
                    format!("has the villager \"{npc}\", who already stands in \"{other}\"");
                check.fail_item("villagers", position, message + "; a villager stands in one spot");
            }
        }
        for (position, place) in zone.places.iter().enumerate() {
            if let Some(other) = places.insert(place.id.as_str(), id) {
                let message =
                    format!("has the place \"{}\", and \"{other}\" has one already", place.id);
                check.fail_item("places", position, format!("{message}; give one another id"));
            }
        }
        if let Some(portal) = portal_over(zone, zone.start().at) {
            let to = portal.to.id();
            check.fail("start", format!("starts in its portal to \"{to}\"; move them apart"));
        }
        for (position, portal) in zone.portals.iter().enumerate() {
            check_portal_target(pack, id, portal, &mut check.within("portals").within(position));
        }
    }
    // A level that cannot be read may well have the NPC.
    let is_complete =
        pack.zones.is_complete() && !pack.zones.items().iter().any(Zone::has_unreadable_level);
    for (id, npc) in pack.npcs.ids().iter().zip(0..=u16::MAX) {
        if is_complete && pack.npc_location(npc).is_none() {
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
    let metres = other.metres;
    let fault = match portal_over(other, arrive) {
        _ if !is_inside(metres, arrive.xz) => format!("outside its 0 to {metres} metres"),
        Some(next) => format!("in its portal to \"{}\"; move it a few metres away", next.to.id()),
        None => return,
    };
    let message = format!("has a portal that arrives at {arrive} in \"{to}\", which is {fault}");
    check.fail("arrive", message);
}

fn portal_over(zone: &Zone, point: Point) -> Option<&PortalFile> {
    zone.portals.iter().find(|it| point.distance(it.at) < it.radius + PORTAL_MARGIN_METRES)
}
