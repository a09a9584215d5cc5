//! One loaded version of a script, as a module or as a single function.

use std::{rc::Rc, sync::Arc};

use content::{Pack, Problem};
use mlua::Function;
use serde_json::{Value, json};

use crate::{
    api,
    context::ScriptContext,
    definition::ScriptDefinition,
    json::{from_json, to_json},
    sandbox::{self, Sandbox, ScriptError},
    sources::{self, ScriptSource},
};

pub(crate) struct ScriptInstance {
    pub(crate) source: ScriptSource,
    pub(crate) context: Rc<ScriptContext>,
    pub(crate) definition: ScriptDefinition,
    pub(crate) sandbox: Sandbox,
}

impl ScriptInstance {
    pub(crate) fn load(
        source: &ScriptSource,
        context: Rc<ScriptContext>,
        state: &Value,
    ) -> Result<Self, String> {
        source.check(&context.name)?;
        let sandbox = Sandbox::new(&source.file, |lua| api::register(lua, &context))
            .map_err(|error| error.to_string())?;
        let definition = sandbox.run(|lua| {
            lua.globals().set("state", from_json(lua, state)?)?;
            ScriptDefinition::read(sandbox::evaluate(lua, &source.text)?, context.pack.as_deref())
        });
        match definition {
            Ok(definition) => Ok(Self { source: source.clone(), context, definition, sandbox }),
            Err(ScriptError::Runtime(error) | ScriptError::LimitExceeded(error)) => Err(error),
        }
    }

    pub(crate) fn state(&self) -> Result<Value, ScriptError> {
        let state = self.sandbox.run(|lua| to_json(&lua.globals().get("state")?))?;
        Ok(if state.is_null() { json!({}) } else { state })
    }
}

/// A script that is one function of plain data, run on its caller's thread. It has the usual
/// sandbox and limits, but no access to the world or the bus.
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
        let Self { function, sandbox } = self;
        let result = sandbox.run(|lua| to_json(&function.call(from_json(lua, argument)?)?));
        result.map_err(|error| error.to_string())
    }
}

/// Loads each of a pack's scripts, and returns the errors.
pub fn check(pack: &Arc<Pack>) -> Vec<Problem> {
    let problem = |(name, source): (String, ScriptSource)| {
        let context = ScriptContext::new(&name, Some(pack.clone()), None);
        let error = ScriptInstance::load(&source, context, &json!({})).err()?;
        let rest = error.strip_prefix(&source.file).unwrap_or(&error).trim_start_matches(':');
        let (line, message) = rest
            .split_once(':')
            .and_then(|(line, message)| Some((Some(line.parse().ok()?), message)))
            .unwrap_or((None, rest));
        Some(Problem { file: source.file.clone(), line, message: message.trim().to_owned() })
    };
    sources::of_pack(pack).into_iter().filter_map(problem).collect()
}
