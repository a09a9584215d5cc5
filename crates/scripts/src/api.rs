//! The globals that are a script's only access to anything outside it.

use std::{collections::BTreeMap, rc::Rc, time::Duration};

use content::{Pack, QuestTask, SkillShape, describe_type, explain_wrong_value};
use glam::Vec2;
use mlua::{Error, FromLuaMulti, IntoLuaMulti, Lua, MultiValue, Result, Table, Value, Variadic};
use protocol::{
    Point, ZoneId,
    limits::{CHAT_CHARACTERS, TRADE_LOTS},
    play::{Goods, Lot, sanitize_line},
    script::ScriptOrder,
};
use serde::Deserialize;

use crate::{
    context::ScriptContext,
    definition::index_of,
    events::CreatureRef,
    json::{from_json, to_json},
    terminal,
};

/// A spawned monster's lifetime.
const SPAWN_SECONDS: std::ops::RangeInclusive<f64> = 1.0..=1800.0;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Reward {
    gold: u32,
    experience: u32,
    items: BTreeMap<String, u16>,
}

/// A Luau table of Rust functions.
struct LuaLibrary<'a> {
    lua: &'a Lua,
    context: &'a Rc<ScriptContext>,
    table: Table,
}

impl LuaLibrary<'_> {
    /// Adds an empty library under `name`.
    fn child(&self, name: &str) -> Result<Self> {
        let table = self.lua.create_table()?;
        self.table.raw_set(name, &table)?;
        Ok(Self { lua: self.lua, context: self.context, table })
    }

    fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        function: impl Fn(&Lua, &ScriptContext, A) -> Result<R> + 'static,
    ) -> Result<()> {
        let context = self.context.clone();
        let own_name = name.to_owned();
        let function = self.lua.create_function(move |lua, values: MultiValue| {
            let arguments = A::from_lua_args(values, 1, Some(&own_name), lua);
            function(lua, &context, arguments.map_err(explain_argument)?)
        });
        self.table.raw_set(name, function?)
    }

    fn order<A: FromLuaMulti>(
        &self,
        name: &str,
        make: impl Fn(&Pack, A) -> Result<ScriptOrder> + 'static,
    ) -> Result<()> {
        self.add(name, move |_, context, arguments| {
            context.count_action()?;
            let no_world = || Error::runtime("no world runs on this engine");
            let order = make(context.pack.as_deref().ok_or_else(no_world)?, arguments)?;
            context.effects.borrow_mut().orders.push(order);
            Ok(())
        })
    }
}

pub(crate) fn register(lua: &Lua, context: &Rc<ScriptContext>) -> Result<()> {
    let globals = LuaLibrary { lua, context, table: lua.globals() };
    globals.add("print", |_, context, values: Variadic<Value>| {
        context.count_action()?;
        let parts = values.iter().take(16).map(|value| Ok(sanitize_line(&value.to_string()?, 300)));
        let line = parts.collect::<Result<Vec<_>>>()?.join(" ");
        tracing::info!(script = context.name, "{line}");
        Ok(())
    })?;
    globals.child("bus")?.add("call", |lua, context, (target, arguments): (String, Value)| {
        Ok(match context.call_bus(&target, &arguments)? {
            Ok(reply) => (from_json(lua, &reply)?, None),
            Err(error) => (Value::Nil, Some(error)),
        })
    })?;
    let store = globals.child("store")?;
    store.add("get", |lua, context, key: String| {
        let store = context.store()?;
        let value = store.and_then(|store| store.get(&key, &context.effects.borrow().writes));
        from_json(lua, &value.unwrap_or_default())
    })?;
    store.add("set", |_, context, (key, value): (String, Value)| {
        let value = to_json(&value)?;
        let Some(store) = context.store()? else { return Ok(()) };
        store.set(key, &value, &mut context.effects.borrow_mut().writes).map_err(Error::runtime)
    })?;
    let screen = globals.child("terminal")?;
    screen.add("write", |_, context, text: String| {
        context.write_terminal(&terminal::sanitise(&text))
    })?;
    screen.add("draw", |_, context, polygons: Value| {
        context.write_terminal(&terminal::draw(to_json(&polygons)?).map_err(Error::runtime)?)
    })?;
    register_orders(&globals.child("world")?)
}

/// Ids are checked against the pack, so that a typo fails at its line.
fn register_orders(world: &LuaLibrary) -> Result<()> {
    world.order("cast", |pack, (from, id, foe): (CreatureRef, String, Option<CreatureRef>)| {
        let skill = skill(pack, &id)?;
        let target = foe.map(|foe| foe.id);
        Ok(ScriptOrder::Cast { zone: from.zone, monster: from.id, skill, target })
    })?;
    world.order("walk", |_, (monster, x, z, y): (CreatureRef, f32, f32, Option<f32>)| {
        Ok(ScriptOrder::Walk { zone: monster.zone, monster: monster.id, to: point(x, y, z)? })
    })?;
    world.order("strike", |pack, (source, id, victim): (CreatureRef, String, CreatureRef)| {
        if source.zone != victim.zone {
            return Err(Error::runtime("the two are in different zones"));
        }
        let skill = skill(pack, &id)?;
        Ok(ScriptOrder::Strike { zone: source.zone, source: source.id, skill, victim: victim.id })
    })?;
    world.order(
        "blast",
        |pack, (source, id, x, z, y): (CreatureRef, String, f32, f32, Option<f32>)| {
            let skill = skill(pack, &id)?;
            if !matches!(pack.skills[skill].shape, SkillShape::Circle { .. }) {
                return Err(Error::runtime(format!("the skill \"{id}\" is not a circle")));
            }
            Ok(ScriptOrder::Blast {
                zone: source.zone,
                source: source.id,
                skill,
                at: point(x, y, z)?,
            })
        },
    )?;
    world.order(
        "spawn",
        |pack, (zone, id, x, z, seconds, y): (u16, String, f32, f32, f64, Option<f32>)| {
            if !SPAWN_SECONDS.contains(&seconds) {
                return Err(Error::runtime("a monster stays for 1 to 1800 seconds"));
            }
            let kind = index_of("monster", &id, pack.monsters.ids())? as u8;
            let ticks = protocol::ticks_in(Duration::from_secs_f64(seconds));
            Ok(ScriptOrder::Spawn { zone: ZoneId(zone), kind, at: point(x, y, z)?, ticks })
        },
    )?;
    world.order("announce", |_, (zone, text): (u16, String)| {
        Ok(ScriptOrder::Announce { zone: ZoneId(zone), text: chat(&text) })
    })?;
    world.order("say", |_, (near, text): (CreatureRef, String)| {
        Ok(ScriptOrder::Say { zone: near.zone, near: near.id, text: chat(&text) })
    })?;
    world.order("tell", |_, (player, text): (CreatureRef, String)| {
        Ok(ScriptOrder::Tell { character: player.character()?, text: chat(&text) })
    })?;
    world.order("advance", |pack, (player, step): (CreatureRef, String)| {
        let objectives = pack.quests.items().iter().flat_map(|quest| &quest.objectives);
        let steps = objectives.filter_map(|objective| match &objective.task {
            QuestTask::Step(step) => Some(step.clone()),
            _ => None,
        });
        index_of("quest step", &step, &steps.collect::<Vec<_>>())?;
        Ok(ScriptOrder::Advance { character: player.character()?, step })
    })?;
    world.order("grant", |pack, (player, reward): (CreatureRef, Value)| {
        let Reward { gold, experience, items } =
            serde_path_to_error::deserialize(to_json(&reward)?).map_err(|error| {
                let message = error.inner().to_string();
                let field = format!("the grant's `{}`", error.path());
                Error::runtime(explain_wrong_value(&message, &field).unwrap_or(message))
            })?;
        if items.len() > TRADE_LOTS || items.values().any(|count| *count == 0) {
            return Err(Error::runtime(format!(
                "a grant holds up to {TRADE_LOTS} kinds of item, and at least 1 of each"
            )));
        }
        items.keys().try_for_each(|item| index_of("item", item, pack.items.ids()).map(drop))?;
        let items =
            items.into_iter().map(|(item, count)| Lot { item, count: count.into() }).collect();
        let goods = Goods { gold: gold.into(), items };
        let experience = experience.into();
        Ok(ScriptOrder::Grant { character: player.character()?, goods, experience })
    })
}

/// Says which argument is wrong and what it must be, without Rust's types.
fn explain_argument(error: Error) -> Error {
    let Error::BadArgument { to: Some(function), pos, cause, .. } = &error else { return error };
    let Error::FromLuaConversionError { from, to, .. } = &**cause else { return error };
    let wanted = describe_type(to);
    Error::runtime(format!("argument {pos} of `{function}` must be {wanted}, not this {from}"))
}

fn chat(text: &str) -> String {
    sanitize_line(text, CHAT_CHARACTERS)
}

fn point(x: f32, y: Option<f32>, z: f32) -> Result<Point> {
    let point = Some(Point { xz: Vec2::new(x, z), y }).filter(|point| point.is_finite());
    point.ok_or_else(|| {
        Error::runtime("a place is two finite numbers, and may have a third for its height")
    })
}

fn skill(pack: &Pack, id: &str) -> Result<u8> {
    Ok(index_of("skill", id, pack.skills.ids())? as u8)
}
