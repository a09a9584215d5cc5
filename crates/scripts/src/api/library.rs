//! Registering Rust functions in a Luau table.

use std::rc::Rc;

use mlua::{FromLuaMulti, IntoLuaMulti, Lua, Result, Table};

use crate::context::ScriptContext;

pub(super) struct LuaLibrary<'a> {
    pub(super) lua: &'a Lua,
    pub(super) context: &'a Rc<ScriptContext>,
    pub(super) table: Table,
}

impl LuaLibrary<'_> {
    /// Adds an empty library under `name`.
    pub(super) fn child(&self, name: &str) -> Result<Self> {
        let table = self.lua.create_table()?;
        self.table.raw_set(name, &table)?;
        Ok(Self { lua: self.lua, context: self.context, table })
    }

    pub(super) fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        function: impl Fn(&Lua, &ScriptContext, A) -> Result<R> + 'static,
    ) -> Result<()> {
        let context = self.context.clone();
        let function = self.lua.create_function(move |lua, values| function(lua, &context, values));
        self.table.raw_set(name, function?)
    }
}
