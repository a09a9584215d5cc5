//! The minimap, which holds nothing that its player could not find out by looking around.

use content::{ZoneLayout, ZoneLocation};
use glam::Vec3;
use itertools::Itertools;
use protocol::{
    cards::{Blip, MapMarker, QuestMarker, QuestMarkerKind, ZoneMap},
    channel::ToPage,
    frame::EntityKind,
    play::Sheet,
};
use replica::{Avatar, Entity, ZoneReplica};

use super::plan::{self, rounded};
use crate::{compose::LABEL_METRES, quests};

/// The map goes out several times a second, and shares a connection with the video.
const MOST_BLIPS: usize = 32;
const MOST_GOALS: usize = 32;

/// Locations that are marked for one objective.
const MOST_LOCATIONS: usize = 4;

pub(super) fn zone_map(layout: &ZoneLayout) -> ZoneMap {
    let pack = layout.pack();
    let zone = layout.zone();
    let ground = &layout.ground;
    let marker =
        |name: &String, at| MapMarker { name: name.clone(), at: rounded(at), vendor: false };
    let portals =
        layout.portals.iter().map(|portal| marker(&pack.zones.items()[portal.to].name, portal.at));
    let npcs = layout.npcs.iter().map(|spawn| {
        let npc = &pack.npcs[spawn.npc];
        MapMarker { vendor: !npc.wares.is_empty(), ..marker(&npc.name, spawn.at) }
    });
    let paths = ground.path_segments().map(|(from, to, width)| (from.into(), to.into(), width));
    ZoneMap {
        metres: layout.space.metres(),
        hostile_players: zone.hostile_players,
        grass: zone.colors.grass[0].to_string(),
        path: zone.colors.path.to_string(),
        water: zone.colors.water[1].to_string(),
        paths: paths.collect(),
        ponds: ground.ponds().map(|(at, radius)| (at.into(), radius)).collect(),
        portals: portals.collect(),
        villagers: npcs.collect(),
        terrain: zone.terrain,
        relief: plan::relief(layout),
        buildings: plan::buildings(layout),
    }
}

pub(super) fn map(avatar: &Avatar, zone: &ZoneReplica, goals: Vec<QuestMarker>) -> ToPage {
    let own = avatar.attached.entity;
    let position = avatar.position();
    let party = avatar.hud().party;
    let is_player = |entity: &Entity| matches!(entity.appearance.kind, EntityKind::Player { .. });
    let is_in_party = |entity: &Entity| party.is_some() && entity.appearance.party == party;
    // A hostile player who hides behind a house stays hidden.
    let is_hidden = |entity: &Entity| is_player(entity) && avatar.is_foe(entity);
    let rank =
        |entity: &&Entity| (entity.position().distance_squared(position).to_bits(), entity.id);
    let mut shown = zone
        .near(position, LABEL_METRES)
        .filter(|entity| entity.id != own && entity.is_alive())
        .filter(|entity| !is_in_party(entity) && !is_hidden(entity))
        .k_smallest_relaxed_by_key(MOST_BLIPS, rank)
        .collect_vec();
    if party.is_some() {
        shown.extend(zone.entities().filter(|entity| {
            is_in_party(entity) && is_player(entity) && entity.id != own && entity.gone.is_none()
        }));
    }
    // The same blips in another order would count as a change.
    shown.sort_unstable_by_key(|entity| entity.id);
    let blips = shown.into_iter().map(|entity| {
        let at = rounded(entity.position());
        let is_level = avatar.layout.is_within(position, f32::INFINITY, entity.position());
        let storey = if is_level { 0 } else { (entity.position().y - position.y).signum() as i8 };
        match &entity.appearance.name {
            Some(name) if is_in_party(entity) => {
                let health = f32::from(entity.status.health) / 255.0;
                Blip::Party { at, storey, name: name.to_string(), health }
            }
            _ if avatar.is_foe(entity) => Blip::Foe { at, storey },
            _ => Blip::Friend { at, storey },
        }
    });
    let elevation = (position.y * 4.0).round() / 4.0;
    ToPage::Map { position: rounded(position), elevation, blips: blips.collect(), goals }
}

/// Where the quests under way lead, and then where new ones are given.
pub(super) fn goals(layout: &ZoneLayout, sheet: &Sheet) -> Vec<QuestMarker> {
    let pack = layout.pack();
    let mut goals = Vec::new();
    let mut mark = |kind, quest: u16, locations: &[ZoneLocation]| {
        for (at, radius) in waypoints(layout, locations) {
            let quest = pack.quests.ids()[usize::from(quest)].clone();
            let goal = QuestMarker { kind, quest, at: rounded(at), radius };
            if goals.len() < MOST_GOALS && !goals.contains(&goal) {
                goals.push(goal);
            }
        }
    };
    for progress in &sheet.quests {
        let quest = &pack.quests[progress.quest];
        if quest.is_complete(progress) {
            let receiver = npc_location(layout, quest.receiver.index() as u16);
            mark(QuestMarkerKind::Reward, progress.quest, receiver.as_slice());
        }
        for task in quests::tasks_left(pack, progress) {
            mark(QuestMarkerKind::Objective, progress.quest, &pack.task_locations(task));
        }
    }
    for (quest, index) in pack.quests.items().iter().zip(0..=u16::MAX) {
        if pack.is_quest_available(index, sheet) {
            let giver = npc_location(layout, quest.giver.index() as u16);
            mark(QuestMarkerKind::Offer, index, giver.as_slice());
        }
    }
    goals
}

/// The layout knows better than the pack, since it may be stretched.
fn npc_location(layout: &ZoneLayout, npc: u16) -> Option<ZoneLocation> {
    match layout.npcs.iter().find(|spawn| spawn.npc == npc) {
        Some(spawn) => {
            Some(ZoneLocation { zone: layout.zone_index(), at: spawn.at.into(), radius: 0.0 })
        }
        None => layout.pack().npc_location(npc),
    }
}

/// The centres and radii of those `locations` that are in this zone, or else a portal towards one.
fn waypoints(layout: &ZoneLayout, locations: &[ZoneLocation]) -> Vec<(Vec3, f32)> {
    let here = layout.zone_index();
    let near = locations.iter().filter(|site| site.zone == here).take(MOST_LOCATIONS);
    let mut points =
        near.map(|site| (navigation::at_height(site.at.xz, 0.0), site.radius)).collect_vec();
    if points.is_empty() {
        let portal = locations.iter().find_map(|far| layout.pack().portal_towards(here, far.zone));
        points.extend(portal.map(|portal| (layout.portals[portal].at, 0.0)));
    }
    points
}
