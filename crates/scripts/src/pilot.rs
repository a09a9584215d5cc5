//! A script that is one function of plain data, run on its caller's thread.

use mlua::Function;
use serde_json::Value;

use crate::{
    data::{from_json, to_json},
    sandbox::{self, Sandbox},
};

/// It has the usual sandbox and limits, and neither the world nor the bus.
pub struct Pilot {
    function: Function,
    sandbox: Sandbox,
}

impl Pilot {
    /// `text` must return a function. Errors begin with `file` and the line.
    pub fn load(file: &str, text: &str) -> Result<Self, String> {
        let sandbox = Sandbox::new(file, |_| Ok(())).map_err(|error| error.to_string())?;
        let function = sandbox.run(|lua| lua.unpack(sandbox::evaluate(lua, text)?));
        Ok(Self { function: function.map_err(|fault| fault.to_string())?, sandbox })
    }

    pub fn ask(&self, question: &Value) -> Result<Value, String> {
        let answer =
            self.sandbox.run(|lua| to_json(&self.function.call(from_json(lua, question)?)?));
        answer.map_err(|fault| fault.to_string())
    }
}
