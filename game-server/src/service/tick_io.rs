//! The queues between the tick's thread and all that may wait.

use std::{io, mem::take, sync::Arc};

use bus::{Bus, Loading};
use content::Pack;
use protocol::script::{Hooks, ScriptEffects};
use scripts::{ScriptHost, ScriptSettings};

use super::{inbox::Inbox, journal::Journal, router::SessionRouter, social_client::SocialClient};
use crate::realm::{Event, Realm, TickOutput};

/// A tick takes its input from the inbox, and its output is dispatched to the rest.
pub struct TickIo {
    pub inbox: Arc<Inbox>,
    pub journal: Arc<Journal>,
    pub router: SessionRouter,
    pub scripts: Arc<ScriptHost>,
    pub(super) social: SocialClient,
}

impl TickIo {
    /// Starts the scripts, which fails if their folder cannot be read.
    pub async fn start(bus: &Bus, pack: Arc<Pack>, scripts: ScriptSettings) -> io::Result<Self> {
        let inbox = Arc::<Inbox>::default();
        let journal = Arc::<Journal>::default();
        let world = ScriptWorld { inbox: inbox.clone(), journal: journal.clone() };
        let scripts = ScriptHost::start(scripts, bus, Some((pack, Box::new(world)))).await?;
        Ok(Self { inbox, journal, scripts, router: Default::default(), social: Default::default() })
    }

    /// Hands on what `realm` has just given, but for physics and departures. It never waits.
    pub fn dispatch(&self, realm: &Realm, mut output: TickOutput) {
        self.journal.append(take(&mut output.journal));
        if !realm.holds_writes() {
            self.inbox.finish_tick();
        }
        self.scripts.send_events(take(&mut output.script_events));
        self.social.push(take(&mut output.social_events));
        self.router.dispatch(output);
    }
}

/// The world, as its scripts reach it.
struct ScriptWorld {
    inbox: Arc<Inbox>,
    journal: Arc<Journal>,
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
