//! The world's line to the module for chat and parties.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use bus::{Bus, Route};
use parking_lot::Mutex;
use protocol::calls::company::{AwaitRulings, Confer, Happening};
use tokio::{sync::Notify, time::sleep};

use super::Shared;
use crate::Event;

/// Happenings that may wait for the module. Further ones are dropped.
const WAITING: usize = 1 << 16;

/// Happenings in one call. Each may name a whole zone's players, and a call's size is limited.
const PER_CALL: usize = 64;

const RETRY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Envoy {
    waiting: Mutex<VecDeque<Happening>>,
    changed: Notify,
}

impl Envoy {
    pub(super) fn carry(&self, happenings: Vec<Happening>) {
        if !happenings.is_empty() {
            let mut waiting = self.waiting.lock();
            let room = WAITING - waiting.len();
            waiting.extend(happenings.into_iter().take(room));
            self.changed.notify_one();
        }
    }
}

/// Runs until it is dropped.
pub(super) async fn run(shared: Arc<Shared>) {
    let route = Route::Owner(protocol::calls::company::MODULE);
    tokio::join!(confer(&shared.envoy, &shared.bus, route), fetch_rulings(&shared, route));
}

async fn confer(envoy: &Envoy, bus: &Bus, route: Route<'_>) {
    loop {
        let next: Vec<_> = envoy.waiting.lock().iter().take(PER_CALL).cloned().collect();
        match next.len() {
            0 => envoy.changed.notified().await,
            count => match bus.call(route, Confer(next)).await {
                Ok(()) => _ = envoy.waiting.lock().drain(..count),
                Err(_) => sleep(RETRY).await,
            },
        }
    }
}

async fn fetch_rulings(shared: &Shared, route: Route<'_>) {
    loop {
        match shared.bus.call(route, AwaitRulings).await {
            Ok(rulings) => shared.inbox.post_all(rulings.into_iter().map(Event::Ruling).collect()),
            Err(_) => sleep(RETRY).await,
        }
    }
}
