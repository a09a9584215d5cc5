//! What a kill earns, and how a party shares it.

use content::{LootTable, QuestTask};
use protocol::{
    CharacterId,
    play::{Notice, Stack},
    script::ScriptEvent,
};
use store::LedgerReason;

use super::{scripts::ScriptBridge, state::RealmState, tick::JournalHealth};
use crate::sim::{combat::Kills, players::Player};

/// Metres from the killer within which their party shares.
const SHARE_METRES: f32 = 40.0;

/// The percent more experience that a kill gives in all for each companion, so that parties pay.
const COMPANION_PERCENT: u64 = 25;

pub(super) fn reward_kills(realm: &mut RealmState, scripts: &ScriptBridge) {
    let mut kills = Vec::new();
    for (_, zone) in realm.zones.iter_mut() {
        for kill in std::mem::take(&mut zone.world.resource_mut::<Kills>().0) {
            kills.extend(zone.world.get::<Player>(kill.killer).map(|by| (by.0, kill.monster)));
        }
    }
    for (killer, monster) in kills {
        match realm.sessions.touch(killer) {
            Some(session) if realm.saving == JournalHealth::Full => {
                session.notice = Some(Notice::NotSaving)
            }
            Some(session) if !session.is_travelling => {
                session.state.count_kill();
                realm.output.kills += 1;
                monster.into_iter().for_each(|monster| share(realm, scripts, killer, monster));
            }
            _ => {}
        }
    }
}

fn share(realm: &mut RealmState, scripts: &ScriptBridge, killer: CharacterId, slain: u8) {
    let pack = realm.pack.clone();
    let mut sharers = sharers(realm, killer);
    let monster = &pack.monsters[slain];
    let count = sharers.len() as u64;
    let loot = monster.loot.as_ref().map(|loot| &pack.loot[loot]);
    let experience = u64::from(monster.experience) * (100 + COMPANION_PERCENT * (count - 1));
    let gold = loot.map_or(0, |loot| u64::from(realm.rng.u32(loot.gold[0]..=loot.gold[1])));
    for (sharer, turn) in sharers.iter().zip(0..) {
        let Some(session) = realm.sessions.touch(*sharer) else { continue };
        session.state.gain_experience(experience.div_ceil(100 * count));
        session.state.earn(gold / count + u64::from(turn < gold % count), LedgerReason::Loot);
        let kind = usize::from(slain);
        session.state.advance(|task| matches!(task, QuestTask::Kill(it) if it.index() == kind));
        if scripts.hooks.kills.contains(&slain) {
            realm.emit(*sharer, |player| ScriptEvent::Kill { kind: slain, player });
        }
    }
    loot.into_iter().for_each(|loot| distribute(realm, loot, &mut sharers));
}

/// Each sharer rolls for what their quests need. Everything else goes to them in turn.
fn distribute(realm: &mut RealmState, loot: &LootTable, sharers: &mut [CharacterId]) {
    for drop in &loot.drops {
        let item = drop.item.index() as u16;
        if realm.pack.items[item].bound {
            for sharer in sharers.iter() {
                let state = realm.sessions.get(*sharer).map(|session| &session.state);
                if state.is_some_and(|state| state.needs(item)) && realm.rng.f32() < drop.chance {
                    give_item(realm, *sharer, item);
                }
            }
        } else if realm.rng.f32() < drop.chance
            && let Some(turn) = sharers.iter().position(|sharer| give_item(realm, *sharer, item))
        {
            realm.parties.served(sharers[turn]);
            sharers[turn..].rotate_left(1);
        }
    }
}

/// Says whether there was room. [`share`] has touched the session, so the tick's end saves the item.
fn give_item(realm: &mut RealmState, character: CharacterId, item: u16) -> bool {
    let Some(session) = realm.sessions.get_mut(character) else { return false };
    let has_room = session.state.has_room_for_loot(item);
    if has_room {
        session.state.create(Stack { item, count: 1 }, LedgerReason::Loot, &mut realm.item_ids);
    } else {
        session.notice = Some(Notice::Overflowing);
    }
    has_room
}

/// The killer and those of their party who are near, the dead included.
fn sharers(realm: &RealmState, killer: CharacterId) -> Vec<CharacterId> {
    let is_near = |member: &CharacterId| realm.are_within(killer, *member, SHARE_METRES);
    match realm.parties.with(killer) {
        [] => vec![killer],
        members => members.iter().copied().filter(is_near).collect(),
    }
}
