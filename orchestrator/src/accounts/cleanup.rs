//! Deleting abandoned guests and unused tokens. Only time for which the realm was up counts.

use std::time::{Duration, Instant};

use bus::{Bus, Route};
use protocol::{
    CharacterId,
    calls::social::{self, ForgetCharacters},
    limits::TOKEN_LIFETIME,
};
use store::{Store, StoreError};

use crate::clock::unix_seconds;

const SWEEP_INTERVAL: Duration = Duration::from_secs(3600);

/// How often the uptime is stored, which is the most of it that a crash loses.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(60);

/// Deleted characters in one call, which keeps it well within a bus message.
const DELETION_BATCH: usize = 50_000;

/// Never returns.
pub(crate) async fn clean_up(store: Store, bus: Bus, guest_expiry: Duration) {
    let sweep_interval = guest_expiry.clamp(Duration::from_secs(1), SWEEP_INTERVAL);
    let heartbeat = (sweep_interval / 4).clamp(Duration::from_millis(500), HEARTBEAT_INTERVAL);
    let mut up_since = unix_seconds();
    let mut last_stored = up_since;
    let mut next_sweep = Instant::now();
    loop {
        let now = unix_seconds();
        // The machine has slept, its clock was set, or the database was down.
        let has_gap = now.abs_diff(last_stored) > 2 * heartbeat.as_secs() + 1;
        let began = if has_gap { now } else { up_since };
        if store.record_uptime(began, now).await.is_ok() {
            up_since = began;
            last_stored = now;
        }
        if next_sweep <= Instant::now() {
            if let Err(error) = sweep(&store, &bus, guest_expiry).await {
                tracing::warn!(%error, "abandoned guests cannot be deleted just now");
            }
            next_sweep = Instant::now() + sweep_interval;
        }
        tokio::time::sleep(heartbeat).await;
    }
}

async fn sweep(store: &Store, bus: &Bus, guest_expiry: Duration) -> Result<(), StoreError> {
    if let Some(since) = store.up_since(guest_expiry, unix_seconds()).await? {
        let deleted = store.expire_guests(since).await?;
        if !deleted.is_empty() {
            tracing::info!(guests = deleted.len(), "abandoned guests have expired");
            announce_deletion(bus, &deleted).await;
        }
    }
    if let Some(since) = store.up_since(TOKEN_LIFETIME, unix_seconds()).await? {
        store.expire_tokens(since).await?;
    }
    Ok(())
}

/// Tells the social module of a stored deletion. If it is down, it reloads the guilds at its start.
pub(crate) async fn announce_deletion(bus: &Bus, deleted: &[CharacterId]) {
    for deleted in deleted.chunks(DELETION_BATCH) {
        _ = bus.call(Route::Owner(social::MODULE), ForgetCharacters(deleted.to_vec())).await;
    }
}
