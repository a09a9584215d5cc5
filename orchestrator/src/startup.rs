//! Starting an orchestrator's bus functions, background tasks and routes.

use std::{sync::Arc, time::Instant};

use bus::Bus;
use content::Pack;
use protocol::calls::orchestrator::NodeReport;
use store::{Coordinator, Store};
use telemetry::Telemetry;

use crate::{
    accounts, calibrations, discovery,
    error::StartError,
    http,
    packs::PackRegistry,
    scaling::{self, NodeBootstrap, NodeProvider},
    script_store::serve_script_store,
    settings::OrchestratorSettings,
    state::AppState,
    tasks,
};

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
    let state = Arc::new(AppState::new(settings, bus, packs, store, coordinator, telemetry));
    let AppState { settings, store, fleet, .. } = &*state;

    bus.serve_with(fleet, |fleet, node, report: NodeReport| async move {
        fleet.lock().handle_report(node, report, Instant::now())
    });
    serve_script_store(bus, store.clone());
    calibrations::serve(bus, store);
    state.packs.serve(bus);
    tasks::start(&state);
    if let Some(directory) = settings.directory.clone() {
        discovery::start(bus, directory, state.realm(), settings.bus_address.clone());
    }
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
