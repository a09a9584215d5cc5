//! The tick's side of scripts: events go out to them, and their [`effects`] come back in a later tick.

mod effects;

use std::{collections::VecDeque, sync::Arc};

use protocol::{
    CharacterId,
    limits::CHAT_CHARACTERS,
    play::{Notice, sanitize_line},
    script::{Creature, Hooks, ScriptEffects, ScriptEvent, ScriptOrder},
};

use super::state::RealmState;
use crate::sim::{script_events, script_hooks::ScriptHooks};

/// Ticks between two script events for a zone's world events.
const SECOND_TICKS: i32 = 33;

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
        let is_second = realm.tick.since(protocol::Tick::default()).rem_euclid(SECOND_TICKS) == 0;
        for (id, zone) in realm.zones.iter_mut() {
            script_events::gather(&mut zone.world, id, &mut realm.output.script_events);
        }
        for (zone, name, players) in realm.zones.public_copies().filter(|_| is_second) {
            if self.hooks.zones.contains(name) {
                realm.output.script_events.push(ScriptEvent::Second {
                    zone,
                    name: name.to_owned(),
                    players,
                });
            }
        }
    }

    /// Shows scripts something that a player did.
    pub(super) fn emit(
        &self,
        realm: &mut RealmState,
        character: CharacterId,
        cue: impl FnOnce(Creature) -> ScriptEvent,
    ) {
        let session = realm.sessions.get(character);
        let player = session.and_then(|session| {
            script_events::creature(&realm.zones[session.zone].world, session.zone, session.entity)
        });
        realm.output.script_events.extend(player.map(cue));
    }

    pub(super) fn emit_command(
        &self,
        realm: &mut RealmState,
        character: CharacterId,
        name: &str,
        text: &str,
    ) -> Result<(), Notice> {
        let name =
            self.hooks.commands.get(&name.to_lowercase()).ok_or(Notice::NoSuchCommand)?.clone();
        self.emit(realm, character, |player| ScriptEvent::Command {
            name,
            text: sanitize_line(text, CHAT_CHARACTERS),
            player,
        });
        Ok(())
    }
}
