//! Delivering game events to a script's hooks.

use content::Pack;
use mlua::{FromLua, Lua, Result, Table, Value};
use protocol::{
    CharacterId, EntityId, TICK_SECONDS, ZoneId,
    script::{Creature, ScriptEvent},
};

use crate::definition::ScriptDefinition;

/// The identity in a creature table that a script passes back to the API.
pub(crate) struct CreatureRef {
    pub(crate) zone: ZoneId,
    pub(crate) id: EntityId,
    character: Option<CharacterId>,
}

impl CreatureRef {
    pub(crate) fn character(&self) -> Result<CharacterId> {
        self.character.ok_or_else(|| mlua::Error::runtime("this needs a player, not a monster"))
    }
}

impl FromLua for CreatureRef {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        let id = value.as_table().and_then(|creature| creature.raw_get::<String>("id").ok());
        let parts = id.and_then(|id| serde_json::from_str(&id).ok());
        let (zone, id, character) = parts
            .ok_or_else(|| mlua::Error::runtime("this needs a creature that the game has shown"))?;
        Ok(Self { zone, id, character })
    }
}

fn creature_table(lua: &Lua, creature: &Creature) -> Result<Table> {
    let table = lua.create_table()?;
    let id = serde_json::json!([creature.zone, creature.id, creature.character]);
    table.raw_set("id", id.to_string())?;
    table.raw_set("zone", creature.zone.0)?;
    table.raw_set("name", creature.name.as_str())?;
    table.raw_set("is_player", creature.character.is_some())?;
    table.raw_set("x", creature.position.x)?;
    table.raw_set("y", creature.position.y)?;
    table.raw_set("z", creature.position.z)?;
    table.raw_set("health", creature.health)?;
    table.raw_set("max_health", creature.max_health)?;
    Ok(table)
}

/// Calls the script's hook for an event, if it has one.
pub(crate) fn deliver(
    lua: &Lua,
    definition: &ScriptDefinition,
    pack: &Pack,
    event: &ScriptEvent,
) -> Result<()> {
    let ScriptDefinition { fights, hits, kills, talks, seconds, commands, .. } = definition;
    let to_lua = |creature| creature_table(lua, creature);
    match event {
        ScriptEvent::Fight { kind, monster, foes, ready, ticks }
            if let Some(hook) = fights.get(kind) =>
        {
            let fight = lua.create_table()?;
            let foes = foes.iter().map(to_lua).collect::<Result<Vec<_>>>()?;
            let ready =
                ready.iter().map(|skill| (pack.skills.ids()[usize::from(*skill)].as_str(), true));
            fight.raw_set("monster", to_lua(monster)?)?;
            fight.raw_set("target", foes.first().cloned())?;
            fight.raw_set("foes", foes)?;
            fight.raw_set("ready", lua.create_table_from(ready)?)?;
            fight.raw_set("seconds", *ticks as f32 * TICK_SECONDS)?;
            hook.call(fight)
        }
        ScriptEvent::Hit { skill, caster, victim } if let Some(hook) = hits.get(skill) => {
            hook.call((to_lua(caster)?, to_lua(victim)?))
        }
        ScriptEvent::Kill { kind, player } if let Some(hook) = kills.get(kind) => {
            hook.call(to_lua(player)?)
        }
        ScriptEvent::Talk { villager: npc, player } if let Some(hook) = talks.get(npc) => {
            hook.call(to_lua(player)?)
        }
        ScriptEvent::Second { zone, name, players } if let Some(hook) = seconds.get(name) => {
            hook.call((zone.0, *players))
        }
        ScriptEvent::Command { name, text, player } if let Some(hook) = commands.get(name) => {
            hook.call((to_lua(player)?, text.as_str()))
        }
        _ => Ok(()),
    }
}
