//! The world, as its scripts reach it.

use std::sync::Arc;

use bus::Loading;
use protocol::script::{Effects, Hooks};

use super::{inbox::Inbox, journal::Journal};
use crate::realm::Event;

pub(super) struct ScriptWorld {
    pub(super) inbox: Arc<Inbox>,
    pub(super) journal: Arc<Journal>,
}

impl scripts::Stage for ScriptWorld {
    fn hook(&self, hooks: Hooks) {
        self.inbox.post(Event::Hooks(Arc::new(hooks)));
    }

    fn submit(&self, effects: Effects) -> bool {
        self.inbox.offer_effects(effects)
    }

    fn stored(&self) -> Loading<'static, ()> {
        let applied = self.inbox.effects_applied();
        let journal = self.journal.clone();
        Box::pin(async move {
            applied.await;
            journal.flushed().await;
        })
    }
}
