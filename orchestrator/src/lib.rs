//! The front door: the page, the HTTP API, accounts, the game masters' tools, and the placing of
//! players on render nodes.
//!
//! An orchestrator carries no game traffic. Streams go on without it, and all that it knows of the
//! fleet comes back with the nodes' next reports.

pub mod placement;

mod accounts;
mod fleet;
mod http;
mod rate;

use std::{
    net::IpAddr,
    sync::Arc,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use bus::Bus;
use content::Pack;
use parking_lot::Mutex;
use protocol::{
    CharacterId, Secret, SigningKey,
    calls::orchestrator::{DescribePack, FetchPack, NodeReport, PackSummary},
    limits::{ACCOUNT_REQUESTS_PER_MINUTE, GUESTS_PER_MINUTE, PACK_PIECE_BYTES},
};
use serde_bytes::ByteBuf;
use store::{Store, StoreError};
use telemetry::{Counter, Telemetry};
use tokio::sync::broadcast;

use self::{
    accounts::{Guesses, Passwords},
    fleet::Fleet,
    placement::{Risk, Strategy},
    rate::{Household, RateLimit},
};

const SWEEP_INTERVAL: Duration = Duration::from_millis(250);

/// Lost nodes whose news may wait for a slow WebSocket. A page that misses it finds out by itself.
const WAITING_LOSSES: usize = 64;

#[derive(Clone, Debug)]
pub struct OrchestratorSettings {
    pub cluster_secret: Secret,
    pub admin_token: Secret,
    pub risk: Risk,
    pub strategy: Strategy,
    /// How long a guest may stay away before it is deleted.
    pub guest_expiry: Duration,
    /// Peers whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<IpAddr>,
}

struct Shared {
    bus: Bus,
    pack: Arc<Pack>,
    store: Store,
    /// Made anew at each start, and never written down.
    key: SigningKey,
    admin_token: Secret,
    tester_token: Secret,
    fleet: Mutex<Fleet>,
    trusted_proxies: Vec<IpAddr>,
    guests: Mutex<RateLimit<Household>>,
    /// Requests that check a password or a code, or that make something for an account.
    attempts: Mutex<RateLimit<Household>>,
    guesses: Mutex<Guesses>,
    passwords: Passwords,
    /// The characters that were on each node that is lost.
    losses: broadcast::Sender<Arc<[CharacterId]>>,
    placed: Counter,
}

/// Puts an orchestrator on the bus, and returns its routes for the caller to serve.
///
/// They need each request's peer address, as `into_make_service_with_connect_info` gives it.
pub async fn start(
    settings: OrchestratorSettings,
    bus: &Bus,
    pack: Arc<Pack>,
    store: Store,
    telemetry: &Telemetry,
) -> Result<axum::Router, StoreError> {
    let key = SigningKey::generate();
    store.trust(key.public()).await?;
    let shared = Arc::new(Shared {
        bus: bus.clone(),
        fleet: Mutex::new(Fleet::new(pack.hash(), settings.risk, settings.strategy)),
        pack,
        store,
        key,
        admin_token: settings.admin_token,
        tester_token: settings.cluster_secret.tester_token(),
        trusted_proxies: settings.trusted_proxies.iter().map(IpAddr::to_canonical).collect(),
        guests: Mutex::new(RateLimit::per_minute(GUESTS_PER_MINUTE)),
        attempts: Mutex::new(RateLimit::per_minute(ACCOUNT_REQUESTS_PER_MINUTE)),
        guesses: Mutex::default(),
        passwords: Passwords::new(),
        losses: broadcast::Sender::new(WAITING_LOSSES),
        placed: telemetry.counter("orchestrator_placements", "Players who were given a place"),
    });
    bus.serve_with(&shared, |shared, node, report: NodeReport| async move {
        shared.fleet.lock().report(node, report, Instant::now())
    });
    bus.serve_with(&shared.pack, |pack, _, DescribePack| async move {
        PackSummary { hash: pack.hash(), bytes: pack.archive().len() }
    });
    bus.serve_with(&shared.pack, |pack, _, FetchPack { hash, offset }| async move {
        let rest = pack.archive().get(offset..).filter(|_| hash == pack.hash())?;
        Some(ByteBuf::from(&rest[..rest.len().min(PACK_PIECE_BYTES)]))
    });

    let (watched, nodes) = (
        Arc::downgrade(&shared),
        telemetry.gauge("orchestrator_nodes", "Render nodes that are reporting"),
    );
    let queued = telemetry.gauge("orchestrator_queued", "Players who wait for a place");
    tokio::spawn(async move {
        while let Some(shared) = watched.upgrade() {
            for (node, characters) in shared.fleet.lock().sweep(Instant::now()) {
                tracing::warn!(%node, players = characters.len(), "a render node has stopped reporting");
                _ = shared.losses.send(characters.into());
            }
            nodes.set(shared.fleet.lock().node_count() as f64);
            queued.set(shared.fleet.lock().queued() as f64);
            tokio::time::sleep(SWEEP_INTERVAL).await;
        }
    });
    accounts::keep_expiring_guests(&shared, settings.guest_expiry).await;
    Ok(http::routes(shared))
}

fn unix_seconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
