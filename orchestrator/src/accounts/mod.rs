//! What guards an account, and what ends an abandoned one.

mod codes;
mod guesses;
mod passwords;

use std::{sync::Arc, time::Duration};

use store::Store;

pub(crate) use self::{
    codes::RecoveryCode,
    guesses::{Guesses, Target},
    passwords::{Password, Passwords, Turn, WeakPassword},
};
use crate::{Shared, unix_seconds};

const EXPIRY_INTERVAL: Duration = Duration::from_secs(3600);

/// Deletes the guests that have stayed away for `expiry`: now, and from time to time.
pub(crate) async fn keep_expiring_guests(shared: &Arc<Shared>, expiry: Duration) {
    expire_guests(&shared.store, expiry).await;
    let watched = Arc::downgrade(shared);
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(expiry.clamp(Duration::from_secs(1), EXPIRY_INTERVAL)).await;
            let Some(shared) = watched.upgrade() else { return };
            expire_guests(&shared.store, expiry).await;
        }
    });
}

async fn expire_guests(store: &Store, expiry: Duration) {
    match store.expire_guests(unix_seconds().saturating_sub(expiry.as_secs())).await {
        Ok(0) => {}
        Ok(guests) => tracing::info!(guests, "abandoned guests have expired"),
        Err(error) => tracing::warn!(%error, "abandoned guests cannot be deleted just now"),
    }
}
