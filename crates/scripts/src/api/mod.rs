//! The globals that are a script's only access to anything outside it.

mod library;
mod world;

use std::rc::Rc;

use mlua::{Error, Lua, Result, Value, Variadic};
use protocol::play::sanitize_line;

use self::library::LuaLibrary;
use crate::{
    context::ScriptContext,
    json::{from_json, to_json},
    terminal,
};

pub(crate) fn register(lua: &Lua, context: &Rc<ScriptContext>) -> Result<()> {
    let globals = LuaLibrary { lua, context, table: lua.globals() };
    globals.add("print", |_, context, values: Variadic<Value>| {
        context.count_action()?;
        let words = values.iter().take(16).map(|value| Ok(sanitize_line(&value.to_string()?, 300)));
        let line = words.collect::<Result<Vec<_>>>()?.join(" ");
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
        let value = context.store()?.and_then(|store| store.get(&key, &context.writes.borrow()));
        from_json(lua, &value.unwrap_or_default())
    })?;
    store.add("set", |_, context, (key, value): (String, Value)| {
        let value = to_json(&value)?;
        let Some(store) = context.store()? else { return Ok(()) };
        store.set(key, &value, &mut context.writes.borrow_mut()).map_err(Error::runtime)
    })?;
    let screen = globals.child("terminal")?;
    screen.add("write", |_, context, text: String| {
        context.write_terminal(&terminal::sanitise(&text))
    })?;
    screen.add("draw", |_, context, polygons: Value| {
        context.write_terminal(&terminal::draw(to_json(&polygons)?).map_err(Error::runtime)?)
    })?;
    world::register(&globals.child("world")?)
}
