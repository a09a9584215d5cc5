//! Who the player is, how they are doing, and whom they are dealing with.

use std::time::Instant;

use content::NpcSpawn;
use protocol::{
    EntityId, TICK,
    cards::{SkillCard, TargetCard},
    channel::ToPage,
    frame::EntityKind,
    limits::TALK_METRES,
};
use replica::{Avatar, Snapshot, ZoneReplica};

use super::map;

/// One who `has_travelled` is turned, since the keys that took them into a portal are still held.
pub(super) fn welcome(avatar: &Avatar, has_travelled: bool) -> ToPage {
    let arrival = avatar.attached.walker.position;
    let away = avatar
        .layout
        .start_outlook(arrival)
        .or_else(|| avatar.layout.away_from_portals(arrival).filter(|_| has_travelled));
    let class = avatar.class();
    let pack = avatar.layout.pack();
    let skills = class.skills.iter().map(|skill| &pack.skills[skill]).enumerate();
    let skills = skills.map(|(slot, skill)| SkillCard {
        name: skill.name.clone(),
        description: skill.description.clone(),
        icon: skill.look.icon.clone(),
        color: skill.look.color.to_string(),
        cooldown_ms: (TICK * protocol::ticks_in(skill.cooldown).into()).as_millis() as u32,
        level: class.unlock_level(slot),
    });
    ToPage::Welcome {
        session: avatar.attached.session.to_string(),
        name: avatar.attached.name.clone(),
        class: class.name.clone(),
        zone: avatar.layout.zone().name.clone(),
        skills: skills.collect(),
        chart: map::zone_map(&avatar.layout),
        yaw: away.map(|direction| f32::atan2(-direction.x, -direction.y)),
        can_jump: pack.rules.agent().jump > 0.0,
    }
}

pub(super) fn hud(avatar: &Avatar, snapshot: &Snapshot, now: Instant) -> ToPage {
    let hud = avatar.hud();
    let milliseconds = |ticks: u16| {
        let left = f32::from(ticks) - snapshot.tick_time(now).since(hud.tick).max(0.0);
        (left * snapshot.period().as_secs_f32() * 1000.0) as u32
    };
    ToPage::Hud {
        health: hud.health,
        max_health: hud.max_health,
        cooldowns_ms: hud.cooldowns.into_iter().take(hud.skills.into()).map(milliseconds).collect(),
        potion_ms: milliseconds(hud.potion),
        respawn_ms: hud.respawn.map(milliseconds),
        in_combat: hud.in_combat,
        slowed: hud.slowed,
        stunned: hud.stunned,
        travelling: hud.travelling,
        confirmed: hud.confirmed,
    }
}

pub(super) fn target(avatar: &Avatar, zone: &ZoneReplica, target: EntityId) -> Option<TargetCard> {
    let entity = zone.get(target)?;
    let name = match entity.appearance.kind {
        EntityKind::Monster { monster } => &*avatar.layout.pack().monsters[monster].name,
        _ => entity.appearance.name.as_deref()?,
    };
    Some(TargetCard {
        name: name.to_owned(),
        health: f32::from(entity.status.health) / 255.0,
        hostile: avatar.is_foe(entity),
        is_player: matches!(entity.appearance.kind, EntityKind::Player { .. }),
    })
}

/// The nearest, if there are several.
pub(super) fn npc_within_reach(avatar: &Avatar) -> Option<u16> {
    let distance = |spawn: &NpcSpawn| spawn.at.distance(avatar.position());
    let near = avatar.layout.npcs.iter().filter(|spawn| distance(spawn) <= TALK_METRES);
    Some(near.min_by(|a, b| distance(a).total_cmp(&distance(b)))?.npc)
}
