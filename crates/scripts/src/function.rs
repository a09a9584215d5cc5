//! A script that is one function of plain data, run on its caller's thread.

use mlua::Function;
use serde_json::Value;

use crate::{
    json::{from_json, to_json},
    sandbox::{self, Sandbox},
};

/// It has the usual sandbox and limits, but no access to the world or the bus.
pub struct ScriptFunction {
    function: Function,
    sandbox: Sandbox,
}

impl ScriptFunction {
    /// `text` must return a function. Errors begin with `file` and the line.
    pub fn load(file: &str, text: &str) -> Result<Self, String> {
        let sandbox = Sandbox::new(file, |_| Ok(())).map_err(|error| error.to_string())?;
        let function = sandbox.run(|lua| lua.unpack(sandbox::evaluate(lua, text)?));
        Ok(Self { function: function.map_err(|error| error.to_string())?, sandbox })
    }

    pub fn call(&self, argument: &Value) -> Result<Value, String> {
        let result =
            self.sandbox.run(|lua| to_json(&self.function.call(from_json(lua, argument)?)?));
        result.map_err(|error| error.to_string())
    }
}
