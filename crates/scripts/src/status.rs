//! Each script's status, shared between its thread and the host.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use protocol::script::Hooks;

use crate::world_handle::WorldHandle;

#[derive(Default)]
pub(crate) struct ScriptStatus {
    pub(crate) is_running: bool,
    pub(crate) problem: Option<String>,
    pub(crate) hooks: Hooks,
}

pub(crate) struct StatusRegistry {
    pub(crate) world: Option<Arc<dyn WorldHandle>>,
    pub(crate) statuses: Mutex<BTreeMap<String, Arc<Mutex<ScriptStatus>>>>,
}

impl StatusRegistry {
    /// Gives the world the union of all scripts' hooks.
    pub(crate) fn publish_hooks(&self) {
        let Some(world) = &self.world else { return };
        let statuses = self.statuses.lock();
        let mut all = Hooks::default();
        statuses.values().for_each(|status| all.add(&status.lock().hooks));
        world.set_hooks(all);
    }
}
