//! What gathers between two ticks.

use parking_lot::Mutex;

use tokio::sync::oneshot;

use crate::{Event, PlayerInput, Realm, TickInput, Watch};

/// Inputs that may wait for a tick. Further ones are dropped, and their senders repeat them.
const INPUTS: usize = 1 << 18;

/// Events from callers that may wait for a tick. Further calls are refused.
const EVENTS: usize = 1 << 16;

/// Scripts' orders that one tick carries out. Further ones are dropped.
const ORDERS: usize = 256;

pub(super) type Enquiry = Box<dyn FnOnce(&mut Realm) + Send>;

#[derive(Default)]
pub(super) struct Mail {
    pub(super) input: TickInput,
    pub(super) watches: Vec<Watch>,
    pub(super) enquiries: Vec<Enquiry>,
    pub(super) orders: usize,
}

#[derive(Default)]
pub(super) struct Inbox(Mutex<Mail>);

impl Inbox {
    /// Posts an event that follows from the world's own work, which bounds how many there are.
    pub(super) fn post(&self, event: Event) {
        self.0.lock().input.events.push(event);
    }

    /// The same, for many.
    pub(super) fn post_all(&self, mut events: Vec<Event>) {
        self.0.lock().input.events.append(&mut events);
    }

    /// Posts a caller's event if there is room, and says whether there was.
    pub(super) fn offer(&self, event: Event) -> bool {
        let events = &mut self.0.lock().input.events;
        let has_room = events.len() < EVENTS;
        events.extend(has_room.then_some(event));
        has_room
    }

    pub(super) fn take_orders(&self, mut orders: Vec<protocol::script::Order>) {
        let mut mail = self.0.lock();
        orders.truncate(ORDERS - mail.orders);
        mail.orders += orders.len();
        mail.input.events.extend(orders.into_iter().map(Event::Order));
    }

    pub(super) fn deliver(
        &self,
        inputs: &mut Vec<PlayerInput>,
        watches: impl Iterator<Item = Watch>,
    ) {
        let mut mail = self.0.lock();
        let room = INPUTS - mail.input.inputs.len();
        mail.input.inputs.extend(inputs.drain(..).take(room));
        mail.watches.extend(watches);
    }

    /// Looks at the realm after its next tick. `None` if there is to be none.
    pub(super) async fn enquire<T: Send + 'static>(
        &self,
        look: impl FnOnce(&mut Realm) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        self.0.lock().enquiries.push(Box::new(move |realm| _ = reply.send(look(realm))));
        answer.await.ok()
    }

    pub(super) fn take(&self) -> Mail {
        std::mem::take(&mut self.0.lock())
    }
}
