//! Starting an orchestrator's bus functions, background tasks and routes.

use std::{sync::Arc, time::Instant};

use bus::Bus;
use content::Pack;
use parking_lot::Mutex;
use protocol::{calls::orchestrator::NodeReport, limits};
use store::{Coordinator, Store};
use telemetry::Telemetry;

use crate::{
    accounts::{self, HashingPool},
    admission::Admission,
    fleet::Fleet,
    http,
    monitoring::{Alarms, Metrics},
    packs::PackRegistry,
    rate_limit::FixedWindowLimiter,
    scaling::{self, NodeBootstrap, NodeProvider},
    settings::{OrchestratorSettings, StartError},
    state::AppState,
    storage_calls::{serve_calibrations, serve_script_store},
    tasks,
};

/// Node losses that are buffered for a slow WebSocket. A page that misses one finds out by itself.
const BUFFERED_LOSSES: usize = 64;

/// Puts an orchestrator on the bus, and returns its routes for the caller to serve.
///
/// They need each request's peer address, as an [`HttpListener`](crate::HttpListener) gives it.
/// Without a `pack`, it runs the bundled game. One that was pushed replaces either, and is returned.
pub async fn start(
    settings: OrchestratorSettings,
    bus: &Bus,
    pack: Option<Pack>,
    store: Store,
    coordinator: Coordinator,
    telemetry: &Telemetry,
) -> Result<(axum::Router, Arc<Pack>), StartError> {
    let packs = Arc::new(PackRegistry::open(pack, store.clone()).await?);
    let pack = packs.current();
    let fleet = Arc::new(Mutex::new(Fleet::new(pack.hash(), settings.risk, settings.strategy)));
    let state = Arc::new(AppState {
        tester_token: settings.cluster_secret.tester_token(),
        settings,
        bus: bus.clone(),
        store,
        packs,
        admission: Admission::new(fleet.clone(), coordinator),
        fleet,
        is_leader: Arc::default(),
        guests: Mutex::default(),
        join_limit: FixedWindowLimiter::per_minute(limits::JOINS_PER_MINUTE),
        watch_limit: FixedWindowLimiter::per_minute(limits::WATCHES_PER_MINUTE),
        request_limit: FixedWindowLimiter::per_minute(limits::REQUESTS_PER_MINUTE),
        new_guest_limit: FixedWindowLimiter::per_minute(limits::GUESTS_PER_MINUTE),
        account_limit: FixedWindowLimiter::per_minute(limits::ACCOUNT_REQUESTS_PER_MINUTE),
        login_throttle: Mutex::default(),
        hashing: HashingPool::new(),
        losses: tokio::sync::broadcast::Sender::new(BUFFERED_LOSSES),
        alarms: Alarms::new(telemetry),
        metrics: Metrics::new(telemetry),
    });
    let AppState { settings, store, fleet, .. } = &*state;

    bus.serve_with(fleet, |fleet, node, report: NodeReport| async move {
        fleet.lock().handle_report(node, report, Instant::now())
    });
    serve_script_store(bus, store.clone());
    serve_calibrations(bus, store);
    state.packs.serve(bus);
    tasks::start(&state);
    if let Some(scaling) = settings.scaling.clone() {
        let join = match scaling.provider {
            NodeProvider::Local { .. } => settings.local_bus_address.clone(),
            _ => settings.bus_address.clone(),
        };
        let secret = settings.cluster_secret.clone();
        let bootstrap = NodeBootstrap { join, secret, realm: state.realm() };
        let started = scaling::start(scaling, bootstrap, fleet, store, state.is_leader.clone());
        started.await.map_err(StartError::Scaler)?;
    }
    tokio::spawn(accounts::clean_up(store.clone(), bus.clone(), settings.guest_expiry));
    http::retry_revocations(&state);
    Ok((http::routes(state, telemetry), pack))
}
