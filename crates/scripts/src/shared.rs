//! What a script host shares with its scripts' threads, and with its world.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use bus::{Access, Loading};
use content::Pack;
use parking_lot::Mutex;
use protocol::script::{Hooks, ScriptEffects};
use tokio::runtime::Handle;

#[derive(Clone, Debug, Default)]
pub struct ScriptSettings {
    /// Its scripts replace those of the same name in the pack.
    pub folder: Option<PathBuf>,
    /// The functions that scripts may call, each as `MODULE.FUNCTION` or `MODULE.*`.
    pub allowed_calls: Vec<String>,
    pub has_terminal: bool,
}

/// What a world gives its script host. No method may block.
pub trait WorldHandle: Send + Sync {
    /// Replaces the set of events that scripts have hooks for.
    fn set_hooks(&self, hooks: Hooks);
    /// Returns whether the world's queue had room. Effects without orders are always accepted.
    fn submit(&self, effects: ScriptEffects) -> bool;
    /// Waits until everything submitted so far is stored, or has been rejected.
    fn flushed(&self) -> Loading<'static, ()>;
}

#[derive(Default)]
pub(crate) struct ScriptStatus {
    pub(crate) is_running: bool,
    pub(crate) problem: Option<String>,
    pub(crate) hooks: Hooks,
}

pub(crate) struct HostState {
    pub(crate) settings: ScriptSettings,
    pub(crate) runtime: Handle,
    pub(crate) pack: Option<Arc<Pack>>,
    pub(crate) world: Option<Arc<dyn WorldHandle>>,
    pub(crate) statuses: Mutex<BTreeMap<String, Arc<Mutex<ScriptStatus>>>>,
}

impl HostState {
    /// Who may call a script's functions, and answer its calls. A call or a reply can make a world's
    /// script grant rewards, so there it must be trusted.
    pub(crate) fn access(&self) -> Access {
        if self.world.is_some() { Access::Realm } else { Access::Cluster }
    }

    /// Gives the world the union of all scripts' hooks.
    pub(crate) fn publish_hooks(&self) {
        let Some(world) = &self.world else { return };
        let statuses = self.statuses.lock();
        let mut all = Hooks::default();
        statuses.values().for_each(|status| all.add(&status.lock().hooks));
        world.set_hooks(all);
    }
}
