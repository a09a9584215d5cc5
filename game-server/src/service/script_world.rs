//! The world, as its scripts reach it.

use std::sync::Arc;

use bus::Loading;
use protocol::script::{Hooks, ScriptEffects};

use super::{inbox::Inbox, journal::Journal};
use crate::realm::Event;

pub(super) struct ScriptWorld {
    pub(super) inbox: Arc<Inbox>,
    pub(super) journal: Arc<Journal>,
}

impl scripts::WorldHandle for ScriptWorld {
    fn set_hooks(&self, hooks: Hooks) {
        self.inbox.post(Event::Hooks(Arc::new(hooks)));
    }

    fn submit(&self, effects: ScriptEffects) -> bool {
        self.inbox.offer_effects(effects)
    }

    fn flushed(&self) -> Loading<'static, ()> {
        let applied = self.inbox.effects_applied();
        let journal = self.journal.clone();
        Box::pin(async move {
            applied.await;
            journal.flushed().await;
        })
    }
}
