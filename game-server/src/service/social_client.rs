//! The world's client of the social module.

use std::{collections::VecDeque, time::Duration};

use bus::{Bus, Route};
use parking_lot::Mutex;
use protocol::calls::social::{AwaitUpdates, SocialEvent, SubmitEvents};
use tokio::{sync::Notify, time::sleep};

use super::inbox::Inbox;
use crate::realm::Event;

/// Events that may wait for the module. Further ones are dropped.
const WAITING: usize = 1 << 16;

/// Events in one call. Each may name a whole zone's players, and a call's size is limited.
const PER_CALL: usize = 64;

const RETRY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct SocialClient {
    waiting: Mutex<VecDeque<SocialEvent>>,
    changed: Notify,
}

impl SocialClient {
    pub(super) fn push(&self, events: Vec<SocialEvent>) {
        if !events.is_empty() {
            let mut waiting = self.waiting.lock();
            let room = WAITING - waiting.len();
            waiting.extend(events.into_iter().take(room));
            self.changed.notify_one();
        }
    }

    /// Sends events and fetches updates, until it is dropped.
    pub(super) async fn run(&self, bus: &Bus, inbox: &Inbox) {
        let route = Route::Owner(protocol::calls::social::MODULE);
        tokio::join!(submit(self, bus, route), fetch_updates(bus, inbox, route));
    }
}

async fn submit(social: &SocialClient, bus: &Bus, route: Route<'_>) {
    loop {
        let next: Vec<_> = social.waiting.lock().iter().take(PER_CALL).cloned().collect();
        match next.len() {
            0 => social.changed.notified().await,
            count => match bus.call(route, SubmitEvents(next)).await {
                Ok(()) => _ = social.waiting.lock().drain(..count),
                Err(_) => sleep(RETRY).await,
            },
        }
    }
}

async fn fetch_updates(bus: &Bus, inbox: &Inbox, route: Route<'_>) {
    loop {
        match bus.call(route, AwaitUpdates).await {
            Ok(updates) => inbox.post_all(updates.into_iter().map(Event::Social).collect()),
            Err(_) => sleep(RETRY).await,
        }
    }
}
