//! What a script's API calls have access to, and the effects of its current call.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use bus::{Access, Bus};
use content::Pack;
use mlua::{Error, Result, Value};
use protocol::script::{ScriptEffects, ScriptOrder, StoreWrites};
use tokio::runtime::Handle;

use crate::{
    json::to_json,
    store::{CALL_DEADLINE, ScriptStore},
    terminal,
};

/// Orders, calls, and lines printed in one call into a script.
const MAX_ACTIONS: usize = 64;

/// Marks an error as transient, so that a failed load is retried.
pub(crate) const NO_STORE: &str = "the store cannot be read";

/// A script that is only being checked has no `link`.
pub(crate) struct ScriptContext {
    pub(crate) name: String,
    pub(crate) pack: Option<Arc<Pack>>,
    pub(crate) link: Option<HostLink>,
    /// These two belong to the current call, and take effect only if it completes.
    pub(crate) orders: RefCell<Vec<ScriptOrder>>,
    pub(crate) writes: RefCell<StoreWrites>,
    actions: Cell<usize>,
    began: Cell<Instant>,
}

/// A running script's access to its engine.
#[derive(Clone)]
pub(crate) struct HostLink {
    pub(crate) bus: Bus,
    pub(crate) runtime: Handle,
    pub(crate) store: Arc<ScriptStore>,
    /// Each is `MODULE.FUNCTION` or `MODULE.*`.
    pub(crate) allowed_calls: Arc<[String]>,
    /// Who may call its functions, and answer its calls.
    pub(crate) access: Access,
    pub(crate) has_terminal: bool,
}

impl ScriptContext {
    pub(crate) fn new(name: &str, pack: Option<Arc<Pack>>, link: Option<HostLink>) -> Rc<Self> {
        Rc::new(Self {
            name: name.to_owned(),
            pack,
            link,
            orders: RefCell::default(),
            writes: RefCell::default(),
            actions: Cell::new(0),
            began: Cell::new(Instant::now()),
        })
    }

    pub(crate) fn begin_call(&self) {
        self.actions.set(0);
        self.began.set(Instant::now());
    }

    /// Takes what the current call has done so far.
    pub(crate) fn take_effects(&self) -> ScriptEffects {
        ScriptEffects {
            script: self.name.clone(),
            speaker: None,
            orders: self.orders.take(),
            writes: self.writes.take(),
        }
    }

    fn time_left(&self) -> Duration {
        CALL_DEADLINE.saturating_sub(self.began.get().elapsed())
    }

    pub(crate) fn count_action(&self) -> Result<()> {
        match self.actions.replace(self.actions.get() + 1) < MAX_ACTIONS {
            true => Ok(()),
            false => Err(Error::runtime(format!(
                "one call may give {MAX_ACTIONS} orders, calls and lines in all"
            ))),
        }
    }

    /// A failure is the script's to handle, so it is given as a value.
    pub(crate) fn call_bus(
        &self,
        target: &str,
        arguments: &Value,
    ) -> Result<std::result::Result<serde_json::Value, String>> {
        self.count_action()?;
        let (module, function) = target
            .split_once('.')
            .ok_or_else(|| Error::runtime("name a function like \"module.function\""))?;
        let Some(HostLink { bus, runtime, allowed_calls, access, .. }) = &self.link else {
            return Ok(Err("there is no bus here".into()));
        };
        let covers = |rule: &String| rule == target || rule.strip_suffix(".*") == Some(module);
        if !allowed_calls.iter().any(covers) {
            return Err(Error::runtime(format!(
                "{target} is not among this engine's --script-calls"
            )));
        }
        let call =
            bus.call_by_name(self.time_left(), module, function, *access, to_json(arguments)?);
        Ok(runtime.block_on(call).map_err(|error| error.to_string()))
    }

    pub(crate) fn store(&self) -> Result<Option<&ScriptStore>> {
        let Some(HostLink { store, runtime, .. }) = &self.link else { return Ok(None) };
        let opened = runtime.block_on(store.open(self.time_left()));
        opened.map_err(|error| Error::runtime(format!("{NO_STORE}: {error}")))?;
        Ok(Some(store))
    }

    pub(crate) fn write_terminal(&self, text: &str) -> Result<()> {
        self.count_action()?;
        if self.link.as_ref().is_some_and(|link| link.has_terminal) {
            terminal::write(text);
        }
        Ok(())
    }
}
