//! What a script's API calls have access to, and the effects of its current call.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use bus::Bus;
use content::Pack;
use mlua::{Error, Result, Value};
use protocol::script::ScriptEffects;

use crate::{
    json::to_json,
    shared::HostState,
    store::{CALL_DEADLINE, ScriptStore},
    terminal,
};

/// Orders, calls, and lines printed in one call into a script.
const MAX_ACTIONS: usize = 64;

/// Marks an error as transient, so that a failed load is retried.
pub(crate) const NO_STORE: &str = "the store cannot be read";

type BusReply = std::result::Result<serde_json::Value, String>;

/// A script that is only being checked has no `link`.
pub(crate) struct ScriptContext {
    pub(crate) name: String,
    pub(crate) pack: Option<Arc<Pack>>,
    pub(crate) link: Option<HostLink>,
    /// Those of the current call, which apply only if it completes.
    pub(crate) effects: RefCell<ScriptEffects>,
    actions: Cell<usize>,
    began: Cell<Instant>,
}

/// A running script's access to its engine.
#[derive(Clone)]
pub(crate) struct HostLink {
    pub(crate) host: Arc<HostState>,
    pub(crate) bus: Bus,
    pub(crate) store: Arc<ScriptStore>,
}

impl ScriptContext {
    pub(crate) fn new(name: &str, pack: Option<Arc<Pack>>, link: Option<HostLink>) -> Rc<Self> {
        let effects = RefCell::default();
        let began = Cell::new(Instant::now());
        Rc::new(Self { name: name.to_owned(), pack, link, effects, actions: Cell::new(0), began })
    }

    pub(crate) fn begin_call(&self) {
        self.actions.set(0);
        self.began.set(Instant::now());
    }

    /// Takes what the current call has done so far.
    pub(crate) fn take_effects(&self) -> ScriptEffects {
        ScriptEffects { script: self.name.clone(), ..self.effects.take() }
    }

    fn time_left(&self) -> Duration {
        CALL_DEADLINE.saturating_sub(self.began.get().elapsed())
    }

    pub(crate) fn count_action(&self) -> Result<()> {
        if self.actions.replace(self.actions.get() + 1) >= MAX_ACTIONS {
            let message = format!("one call may give {MAX_ACTIONS} orders, calls and lines in all");
            return Err(Error::runtime(message));
        }
        Ok(())
    }

    /// A failure is the script's to handle, so it is given as a value.
    pub(crate) fn call_bus(&self, target: &str, arguments: &Value) -> Result<BusReply> {
        self.count_action()?;
        let Some((module, function)) = target.split_once('.') else {
            return Err(Error::runtime("name a function like \"module.function\""));
        };
        let Some(HostLink { host, bus, .. }) = &self.link else {
            return Ok(Err("there is no bus here".into()));
        };
        let covers = |rule: &String| rule == target || rule.strip_suffix(".*") == Some(module);
        if !host.settings.allowed_calls.iter().any(covers) {
            let message = format!("{target} is not among this engine's --script-calls");
            return Err(Error::runtime(message));
        }
        let arguments = to_json(arguments)?;
        let call = bus.call_by_name(self.time_left(), module, function, host.access(), arguments);
        Ok(host.runtime.block_on(call).map_err(|error| error.to_string()))
    }

    pub(crate) fn store(&self) -> Result<Option<&ScriptStore>> {
        let Some(HostLink { host, store, .. }) = &self.link else { return Ok(None) };
        let opened = host.runtime.block_on(store.open(self.time_left()));
        opened.map_err(|error| Error::runtime(format!("{NO_STORE}: {error}")))?;
        Ok(Some(store))
    }

    pub(crate) fn write_terminal(&self, text: &str) -> Result<()> {
        self.count_action()?;
        if self.link.as_ref().is_some_and(|link| link.host.settings.has_terminal) {
            terminal::write(text);
        }
        Ok(())
    }
}
