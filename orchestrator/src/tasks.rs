//! The periodic tasks that keep the fleet running. Each is a task of its own, so that an outage of
//! the database or of Redis holds up only those that need it.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use protocol::ticket::{Ticket, TicketKind};
use store::{CoordinatorError, OrchestratorListing};

use crate::{
    clock::unix_seconds,
    fleet::{NodeLoss, SessionMove},
    state::AppState,
};

const CONTENT_INTERVAL: Duration = Duration::from_secs(1);
const SWEEP_INTERVAL: Duration = Duration::from_millis(100);
const PLACEMENT_INTERVAL: Duration = Duration::from_millis(250);
const RECORD_INTERVAL: Duration = Duration::from_secs(1);
const DISCOVERY_INTERVAL: Duration = Duration::from_millis(500);

/// How long a leader that has died goes unreplaced.
const LEADER_LEASE: Duration = Duration::from_secs(2);

const PLAY_SESSION_RETENTION: Duration = Duration::from_secs(7 * 24 * 3600);

pub(crate) fn start(state: &Arc<AppState>) {
    state.every("content", CONTENT_INTERVAL, async |state| {
        _ = state.packs.refresh().await;
        state.fleet.lock().pack = state.packs.current().hash();
    });
    let mut swept = Instant::now();
    state.every("sweep", SWEEP_INTERVAL, move |state| {
        // If this process has stalled, the nodes' reports are waiting to be read.
        if std::mem::replace(&mut swept, Instant::now()).elapsed() > SWEEP_INTERVAL * 5 {
            state.fleet.lock().reset_timeouts(swept);
        }
        detect_lost_nodes(&state);
        std::future::ready(())
    });
    state.every("place", PLACEMENT_INTERVAL, async |state| {
        let outcome = move_and_admit(&state).await;
        let was_up = state.metrics.coordinator_up.set(f64::from(outcome.is_ok())) > 0.0;
        if let Err(error) = outcome {
            set_leader(&state, false);
            if was_up {
                tracing::error!(%error, "Redis is away; streams go on, and nobody is placed until it is back");
            }
        }
    });
    state.every("record", RECORD_INTERVAL, async |state| flush_records(&state).await);
    state.every("forget", Duration::from_secs(3600), async |state| {
        let ended_before = unix_seconds() - PLAY_SESSION_RETENTION.as_secs();
        _ = state.store.prune_play_sessions(ended_before).await;
    });
    if state.settings.directory.is_some() {
        state.every("discover", DISCOVERY_INTERVAL, async |state| discover(&state).await);
    }
}

/// Each orchestrator lists its bus address in Redis, and connects to the others there. Nodes and
/// worlds then learn of all from any one.
async fn discover(state: &AppState) {
    let Some(directory) = &state.settings.directory else { return };
    let address = state.settings.bus_address.clone();
    let own = OrchestratorListing { realm: state.realm(), engine: state.bus.id(), address };
    let listings = directory.announce(&own, DISCOVERY_INTERVAL * 6).await.unwrap_or_default();
    for OrchestratorListing { realm, engine, address } in listings {
        let is_peer = realm == own.realm && engine != own.engine;
        if is_peer
            && state.bus.ip_of(engine).is_none()
            && let Err(error) = state.bus.meet(&address).await
        {
            tracing::debug!(%address, %error, "another orchestrator cannot be reached");
        }
    }
}

fn detect_lost_nodes(state: &AppState) {
    let is_connected = |node| node == state.bus.id() || state.bus.ip_of(node).is_some();
    let is_leader = state.is_leader.load(Ordering::Relaxed);
    let mut fleet = state.fleet.lock();
    let losses = fleet.remove_lost_nodes(Instant::now(), is_connected);
    for NodeLoss { node, cause, characters } in losses {
        let players = characters.len();
        tracing::warn!(node, players, "a render node is lost");
        state.metrics.lost_nodes.inc();
        if is_leader {
            let reason = format!("{cause}; its {players} players are placed again");
            fleet.records.add_decision("lose", node, reason);
        }
        _ = state.losses.send(characters.into());
    }
    state.metrics.nodes.set(fleet.node_count() as f64);
    state.metrics.queued.set(fleet.queued as f64);
}

fn set_leader(state: &AppState, is_leader: bool) {
    state.metrics.leader.set(f64::from(is_leader));
    state.is_leader.store(is_leader, Ordering::Relaxed);
}

/// Sessions that must move come before players who are queued.
async fn move_and_admit(state: &AppState) -> Result<(), CoordinatorError> {
    let AppState { admission, bus, .. } = state;
    let is_leader = admission.coordinator.acquire_lease("leader", bus.id(), LEADER_LEASE).await?;
    set_leader(state, is_leader);
    if is_leader {
        state.fleet.lock().adjust_quality(Instant::now());
        for SessionMove { session, from, world, to } in admission.reserve_moves().await? {
            let character = to.character;
            let kind = TicketKind::Move(session);
            let ticket = Ticket { character, node: to.node, zone: None, kind, login: None };
            let ticket = state.sign(ticket, world);
            state.fleet.lock().order(from, |orders| orders.moves.push((session, ticket)));
            state.metrics.moves.inc();
        }
    }
    admission.admit().await?;
    admission.publish_decisions().await
}

async fn flush_records(state: &AppState) {
    let play_sessions = {
        let mut fleet = state.fleet.lock();
        let room: usize = fleet.capacities().iter().map(|node| node.room).sum();
        state.metrics.room.set(room as f64);
        state.metrics.blocked_drains.set(fleet.blocked_drains() as f64);
        std::mem::take(&mut fleet.records.play_sessions)
    };
    if state.store.record_play_sessions(&play_sessions).await.is_err() {
        state.fleet.lock().records.restore_play_sessions(play_sessions);
    }
}
