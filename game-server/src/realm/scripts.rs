//! The tick's side of scripts: events go out to them, and their effects come back in a later tick.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use content::QuestTask;
use protocol::{
    CharacterId, Tick, ZoneId,
    play::{ChatChannel, Goods, Notice},
    script::{Hooks, ScriptEffects, ScriptEvent, ScriptOrder},
};
use store::{JournalWrite, ScriptWrite};

use super::{
    chat::{self, NEARBY_METRES},
    grants,
    session::Session,
    state::RealmState,
    tick::{JournalEntry, JournalHealth},
};
use crate::sim::{
    combat, monsters, script_events, script_hooks::ScriptHooks, spatial_index::SpatialIndex,
};

/// Ticks between two of [`ScriptEvent::Second`].
const SECOND_TICKS: i32 = 33;

/// Rewards that may wait. A journey takes a fraction of a second, so only a full journal holds many.
const HELD_REWARDS: usize = 16_384;

#[derive(Default)]
pub(super) struct ScriptBridge {
    pub(super) hooks: Arc<Hooks>,
    /// Rewards that wait for a traveller to arrive, or for room in the journal.
    held_rewards: Vec<ScriptOrder>,
    /// Likewise, whole calls that also wrote to their stores.
    held_effects: VecDeque<ScriptEffects>,
}

impl ScriptBridge {
    /// Tells each zone what to watch for in this tick.
    pub(super) fn set_zone_hooks(&self, realm: &mut RealmState) {
        for (_, zone) in realm.zones.iter_mut() {
            zone.world.resource_mut::<ScriptHooks>().hooks.clone_from(&self.hooks);
        }
    }

    pub(super) fn gather_events(&self, realm: &mut RealmState) {
        let is_second = realm.tick.since(Tick::default()).rem_euclid(SECOND_TICKS) == 0;
        for (id, zone) in realm.zones.iter_mut() {
            script_events::gather(&mut zone.world, id, &mut realm.output.script_events);
        }
        for (zone, name, players) in realm.zones.public_copies().filter(|_| is_second) {
            if self.hooks.zones.contains(name) {
                let name = name.to_owned();
                realm.output.script_events.push(ScriptEvent::Second { zone, name, players });
            }
        }
    }

    pub(super) fn command_named(&self, name: &str) -> Result<String, Notice> {
        self.hooks.commands.get(&name.to_lowercase()).cloned().ok_or(Notice::NoSuchCommand)
    }

    /// A call that wrote to its store has all of its effects, in one write, or none. One that must
    /// wait for a player holds up the later ones, whose writes may rest on its own.
    pub(super) fn apply_effects(&mut self, realm: &mut RealmState, effects: &ScriptEffects) {
        let must_wait = !effects.writes.is_empty()
            && (!self.held_effects.is_empty() || waits_for_player(realm, effects));
        if !must_wait {
            self.commit_effects(realm, effects);
        } else if self.held_effects.len() < HELD_REWARDS {
            self.held_effects.push_back(effects.clone());
        } else {
            let script = &*effects.script;
            tracing::warn!(script, "a script's call is dropped, since too many wait");
        }
    }

    /// Whether scripts have written anything that is not in the journal yet.
    pub(super) fn holds_writes(&self) -> bool {
        !self.held_effects.is_empty()
    }

    fn commit_effects(&mut self, realm: &mut RealmState, effects: &ScriptEffects) {
        let ScriptEffects { script, speaker, orders, writes } = effects;
        let mut gifts = BTreeMap::<CharacterId, Goods>::new();
        for order in orders.iter().filter(|_| !writes.is_empty()) {
            let Some(character) = order.beneficiary() else { continue };
            let gift = gifts.entry(character).or_default();
            if let ScriptOrder::Grant { goods, .. } = order {
                gift.gold = gift.gold.saturating_add(goods.gold);
                gift.items.extend(goods.items.iter().cloned());
            }
        }
        for (&character, gift) in &gifts {
            let checked = check_rewardable(realm, character)
                .and_then(|()| grants::check_grant(realm, character, gift));
            if let Err(why) = checked {
                tracing::warn!(script = &**script, %character, %why, "a script's call is dropped, since a player cannot take its reward");
                return realm.refuse(character, Err(why));
            }
        }
        orders.iter().for_each(|order| _ = self.run_order(realm, order, *speaker));
        if writes.is_empty() {
            return;
        }
        let saves = gifts.keys().filter_map(|character| {
            let session = realm.sessions.get_mut(*character)?;
            session.save(&realm.zones[session.zone], realm.tick)
        });
        let saves = saves.collect();
        let write = ScriptWrite { script: script.clone(), entries: writes.clone(), saves };
        realm.output.journal.push(JournalEntry::Write(JournalWrite::Script(write)));
    }

    pub(super) fn retry_held_rewards(&mut self, realm: &mut RealmState) {
        for order in std::mem::take(&mut self.held_rewards) {
            self.run_order(realm, &order, None);
        }
        while self.held_effects.front().is_some_and(|first| !waits_for_player(realm, first))
            && let Some(effects) = self.held_effects.pop_front()
        {
            self.commit_effects(realm, &effects);
        }
    }

    /// `None` if the order names something that is not there, which it may have been when given.
    pub(super) fn run_order(
        &mut self,
        realm: &mut RealmState,
        order: &ScriptOrder,
        speaker: Option<CharacterId>,
    ) -> Option<()> {
        if let Some(character) = order.beneficiary()
            && let Err(why) = check_rewardable(realm, character)
        {
            if why != Notice::Unknown && self.held_rewards.len() < HELD_REWARDS {
                self.held_rewards.push(order.clone());
            } else {
                tracing::warn!(%character, ?order, "a script's reward cannot reach its player");
            }
            return None;
        }
        match *order {
            ScriptOrder::Cast { zone, monster, skill, target } => {
                monsters::direct(world_of(realm, zone)?, monster, Some((skill, target)), None)?
            }
            ScriptOrder::Walk { zone, monster, to } => {
                monsters::direct(world_of(realm, zone)?, monster, None, Some(to))?
            }
            ScriptOrder::Strike { zone, source, skill, victim } => {
                combat::strike(world_of(realm, zone)?, source, skill, victim)?
            }
            ScriptOrder::Blast { zone, source, skill, at } => {
                combat::blast(world_of(realm, zone)?, source, skill, at)?
            }
            ScriptOrder::Spawn { zone, kind, at, ticks } => {
                monsters::spawn_temporary(world_of(realm, zone)?, kind, at, ticks)?
            }
            ScriptOrder::Announce { zone, ref text } => {
                let listeners = realm.characters_where(|session| session.zone == zone);
                chat::announce(realm, speaker, listeners, ChatChannel::Announcement, text);
            }
            ScriptOrder::Say { zone, near, ref text } => {
                let source = world_of(realm, zone)?.resource::<SpatialIndex>().get(near)?.position;
                let hears = |session: &Session| {
                    session.zone == zone
                        && session.position(&realm.zones[zone]).distance(source) <= NEARBY_METRES
                };
                let listeners = realm.characters_where(hears);
                chat::announce(realm, speaker, listeners, ChatChannel::System, text);
            }
            ScriptOrder::Tell { character, ref text } => {
                let speaker = speaker.filter(|speaker| *speaker != character);
                chat::announce(realm, speaker, vec![character], ChatChannel::System, text);
            }
            ScriptOrder::Advance { character, ref step } => {
                let is_it =
                    |task: &QuestTask| matches!(task, QuestTask::Step(name) if name == step);
                realm.sessions.touch(character)?.state.advance(is_it);
            }
            ScriptOrder::Grant { character, ref goods, experience } => {
                let granted = grants::grant(realm, character, goods, experience);
                realm.refuse(character, granted);
            }
        }
        Some(())
    }
}

fn waits_for_player(realm: &RealmState, effects: &ScriptEffects) -> bool {
    let mut players = effects.orders.iter().filter_map(ScriptOrder::beneficiary);
    players.any(|player| check_rewardable(realm, player).is_err_and(|why| why != Notice::Unknown))
}

fn world_of(realm: &mut RealmState, zone: ZoneId) -> Option<&mut bevy_ecs::world::World> {
    Some(&mut realm.zones.get_mut(zone)?.world)
}

fn check_rewardable(realm: &RealmState, character: CharacterId) -> Result<(), Notice> {
    match realm.sessions.get(character) {
        None => Err(Notice::Unknown),
        Some(session) if session.is_travelling => Err(Notice::Travelling),
        Some(_) if realm.saving == JournalHealth::Full => Err(Notice::Stalled),
        Some(_) => Ok(()),
    }
}
