//! The parts of a running orchestrator, which its routes and its periodic tasks share.

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::{Duration, SystemTime},
};

use bus::Bus;
use parking_lot::Mutex;
use protocol::{CharacterId, EngineId, Purpose, RealmId, Secret, Signed};
use store::Store;
use tokio::sync::broadcast;

use crate::{
    accounts::{HashingPool, LoginThrottle},
    admission::Admission,
    fleet::Fleet,
    monitoring::{Alarms, Metrics},
    packs::PackRegistry,
    rate_limit::{AddressPrefix, FixedWindowLimiter, GuestTracker},
    settings::OrchestratorSettings,
};

pub(crate) struct AppState {
    pub(crate) settings: OrchestratorSettings,
    pub(crate) tester_token: Secret,
    pub(crate) bus: Bus,
    pub(crate) store: Store,
    pub(crate) packs: Arc<PackRegistry>,
    pub(crate) fleet: Arc<Mutex<Fleet>>,
    pub(crate) admission: Admission,
    pub(crate) is_leader: Arc<AtomicBool>,
    pub(crate) guests: Mutex<GuestTracker>,
    pub(crate) join_limit: Mutex<FixedWindowLimiter<CharacterId>>,
    pub(crate) watch_limit: Mutex<FixedWindowLimiter<AddressPrefix>>,
    pub(crate) request_limit: Mutex<FixedWindowLimiter<AddressPrefix>>,
    pub(crate) new_guest_limit: Mutex<FixedWindowLimiter<AddressPrefix>>,
    /// On requests that check a password or a code, or that make something for an account.
    pub(crate) account_limit: Mutex<FixedWindowLimiter<AddressPrefix>>,
    pub(crate) login_throttle: Mutex<LoginThrottle>,
    pub(crate) hashing: HashingPool,
    /// The characters that were on each node that is lost.
    pub(crate) losses: broadcast::Sender<Arc<[CharacterId]>>,
    pub(crate) alarms: Alarms,
    pub(crate) metrics: Metrics,
}

impl AppState {
    pub(crate) fn realm(&self) -> RealmId {
        self.settings.realm_key.public().realm()
    }

    /// Signs `body` with the realm's key, for `engine` alone to act on.
    pub(crate) fn sign<T: Purpose>(&self, body: T, engine: EngineId) -> Signed<T> {
        self.settings.realm_key.sign(body, engine, SystemTime::now())
    }

    /// Runs `task` on the bus's schedule, for as long as the orchestrator lasts.
    pub(crate) fn every<F: Future<Output = ()> + Send>(
        self: &Arc<Self>,
        name: &str,
        period: Duration,
        mut task: impl FnMut(Arc<Self>) -> F + Send + 'static,
    ) {
        let state = self.clone();
        self.bus.every(name, period, move || task(state.clone()));
    }
}
