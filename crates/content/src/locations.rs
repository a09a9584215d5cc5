//! Where things are across the whole pack, and the routes between zones.

use std::collections::VecDeque;

use glam::Vec2;
use protocol::{Point, frame::Side};

use crate::{Catalog, Pack, QuestTask, Ref, Zone};

/// A spot in a zone as its file has it, before any stretching.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ZoneLocation {
    /// A position in [`Pack::zones`].
    pub zone: usize,
    pub at: Point,
    /// Metres around `at`; 0 for a point.
    pub radius: f32,
}

impl Pack {
    /// Whether `zone` is the start zone, or portals lead to it from there.
    pub fn is_linked(&self, zone: usize) -> bool {
        self.linked.get(zone) == Some(&true)
    }

    /// The position among the portals of `from` of the first on a shortest route to another zone.
    pub fn portal_towards(&self, from: usize, to: usize) -> Option<usize> {
        *first_portals(&self.zones, from).get(to)?
    }

    /// Where an NPC stands, whether or not that zone is linked.
    pub fn npc_location(&self, npc: u16) -> Option<ZoneLocation> {
        self.npcs(|other| other == usize::from(npc)).next()
    }

    /// Every location in a linked zone at which `task` can be done.
    pub fn task_locations(&self, task: &QuestTask) -> Vec<ZoneLocation> {
        let mut locations: Vec<_> = match task {
            QuestTask::Kill(wanted) => self.camps(|monster| monster == wanted.index()).collect(),
            QuestTask::Collect(wanted) => {
                // A reference that dangles counts as the entry that was probably meant.
                let drops = |monster: usize| {
                    let monster = self.monsters.items().get(monster);
                    let foe = monster.filter(|monster| monster.side != Side::Players);
                    let table = foe.and_then(|foe| foe.loot.as_ref()).map(Ref::index);
                    let loot = table.and_then(|table| self.loot.items().get(table));
                    let mut drops = loot.into_iter().flat_map(|loot| &loot.drops);
                    drops.any(|drop| drop.item.index() == wanted.index() && drop.chance != 0.0)
                };
                let sells = |npc: usize| {
                    let mut wares = self.npcs.items().get(npc).into_iter().flat_map(|it| &it.wares);
                    wares.any(|ware| ware.index() == wanted.index())
                };
                self.camps(drops).chain(self.npcs(sells)).collect()
            }
            QuestTask::Step(_) => Vec::new(),
            QuestTask::Talk(wanted) => self.npcs(|npc| npc == wanted.index()).collect(),
            &QuestTask::Reach { zone, place } => {
                let area = self.zones.items().get(zone).and_then(|it| it.places.get(place));
                Vec::from_iter(area.map(|it| ZoneLocation { zone, at: it.at, radius: it.radius }))
            }
        };
        locations.retain(|location| self.is_linked(location.zone));
        locations
    }

    /// The camps of the `wanted` monsters.
    fn camps(&self, wanted: impl Fn(usize) -> bool + Copy) -> impl Iterator<Item = ZoneLocation> {
        self.zones.items().iter().enumerate().flat_map(move |(zone, definition)| {
            let half = definition.metres / 2.0;
            let camps = definition.camps.iter().filter(move |camp| wanted(camp.monster.index()));
            camps.map(move |camp| match camp.at {
                Some(at) => ZoneLocation { zone, at, radius: camp.radius },
                None => ZoneLocation { zone, at: Vec2::splat(half).into(), radius: half },
            })
        })
    }

    /// Where the `wanted` NPCs stand.
    fn npcs(&self, wanted: impl Fn(usize) -> bool + Copy) -> impl Iterator<Item = ZoneLocation> {
        self.zones.items().iter().enumerate().flat_map(move |(zone, definition)| {
            let spawns = definition.npcs.iter().filter(move |spawn| wanted(spawn.npc.index()));
            spawns.map(move |spawn| ZoneLocation { zone, at: spawn.at, radius: 0.0 })
        })
    }
}

/// For each zone, whether it is `start` or can be reached from there.
///
/// While a zone or a portal is broken this cannot be known, and all count as linked.
pub(crate) fn linked_zones(zones: &Catalog<Zone>, start: &Ref<Zone>) -> Vec<bool> {
    let mut portals = zones.items().iter().flat_map(|zone| &zone.portals);
    let in_doubt =
        start.is_dangling || !zones.is_complete() || portals.any(|portal| portal.to.is_dangling);
    let routes = first_portals(zones, start.index()).into_iter().enumerate();
    routes.map(|(zone, route)| in_doubt || zone == start.index() || route.is_some()).collect()
}

/// For each other zone, the portal of `from` that begins a route through the fewest zones to it.
fn first_portals(zones: &Catalog<Zone>, from: usize) -> Vec<Option<usize>> {
    let zones = zones.items();
    let mut firsts = vec![None; zones.len()];
    let mut pending = VecDeque::from([(from, None)]);
    while let Some((zone, first)) = pending.pop_front() {
        let Some(zone) = zones.get(zone) else { continue };
        for (position, portal) in zone.portals.iter().enumerate() {
            let to = portal.to.index();
            if to != from && firsts.get(to) == Some(&None) {
                firsts[to] = Option::or(first, Some(position));
                pending.push_back((to, firsts[to]));
            }
        }
    }
    firsts
}
