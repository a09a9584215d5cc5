//! What gathers between two ticks.

use std::collections::VecDeque;

use parking_lot::Mutex;
use protocol::{calls::world::WorldError, script::ScriptEffects};
use tokio::sync::{oneshot, watch};

use crate::{
    realm::{Event, Realm, TickInput},
    sim::{players::PlayerInput, replication::RegionWatch},
};

/// Inputs that may wait for a tick. Further ones are dropped, and their senders repeat them.
const INPUTS: usize = 1 << 18;

/// Events from callers that may wait for a tick. Further calls are refused.
const EVENTS: usize = 1 << 16;

/// Scripts' orders that one tick carries out. Further calls wait for the next, each whole.
const ORDERS: usize = 256;

/// Calls into scripts whose effects may wait so. A further one fails, and has none.
const WAITING_EFFECTS: usize = 16_384;

pub(super) type Inspection = Box<dyn FnOnce(&mut Realm) + Send>;

#[derive(Default)]
pub struct InboxContents {
    pub input: TickInput,
    pub(super) watches: Vec<RegionWatch>,
    pub(super) inspections: Vec<Inspection>,
}

#[derive(Default)]
struct EffectsBacklog {
    waiting: VecDeque<ScriptEffects>,
    /// How many have ever been given to a tick.
    taken: u64,
}

#[derive(Default)]
pub struct Inbox {
    contents: Mutex<InboxContents>,
    effects: Mutex<EffectsBacklog>,
    /// How many effects the ticks that are over were given.
    applied: watch::Sender<u64>,
}

impl Inbox {
    /// Posts an event that follows from the world's own work, which bounds how many there are.
    pub(super) fn post(&self, event: Event) {
        self.contents.lock().input.events.push(event);
    }

    /// The same, for many.
    pub fn post_all(&self, mut events: Vec<Event>) {
        self.contents.lock().input.events.append(&mut events);
    }

    /// Posts a caller's event, if there is room.
    pub(super) fn offer(&self, event: Event) -> Result<(), WorldError> {
        let events = &mut self.contents.lock().input.events;
        if events.len() >= EVENTS {
            return Err(WorldError::Unavailable("it is overloaded".into()));
        }
        events.push(event);
        Ok(())
    }

    /// Says whether there was room.
    pub(super) fn offer_effects(&self, effects: ScriptEffects) -> bool {
        let waiting = &mut self.effects.lock().waiting;
        let has_room = waiting.len() < WAITING_EFFECTS || effects.orders.is_empty();
        waiting.extend(has_room.then_some(effects));
        has_room
    }

    /// Waits until the effects that are here now have had their tick.
    pub(super) fn effects_applied(&self) -> impl Future<Output = ()> + use<> {
        let backlog = self.effects.lock();
        let offered = backlog.taken + backlog.waiting.len() as u64;
        let mut applied = self.applied.subscribe();
        async move { _ = applied.wait_for(|applied| *applied >= offered).await }
    }

    pub(super) fn deliver(
        &self,
        inputs: &mut Vec<PlayerInput>,
        watches: impl Iterator<Item = RegionWatch>,
    ) {
        let mut contents = self.contents.lock();
        let room = INPUTS - contents.input.inputs.len();
        contents.input.inputs.extend(inputs.drain(..).take(room));
        contents.watches.extend(watches);
    }

    /// Looks at the realm after its next tick. `None` if there is to be none.
    pub(super) async fn inspect<T: Send + 'static>(
        &self,
        look: impl FnOnce(&mut Realm) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.contents.lock().inspections.push(Box::new(move |realm| _ = reply.send(look(realm))));
        answer.await.ok()
    }

    pub fn take(&self) -> InboxContents {
        let mut contents = std::mem::take(&mut *self.contents.lock());
        let mut backlog = self.effects.lock();
        let mut orders = 0;
        while let Some(effects) = backlog.waiting.pop_front_if(|_| orders < ORDERS) {
            orders += effects.orders.len();
            backlog.taken += 1;
            contents.input.events.push(Event::Script(effects));
        }
        contents
    }

    /// The tick that was given the last contents has put its saves in the journal.
    pub(super) fn finish_tick(&self) {
        let taken = self.effects.lock().taken;
        self.applied.send_if_modified(|applied| std::mem::replace(applied, taken) != taken);
    }
}
