//! When guests were last seen. It is stored in the background, so signing in never waits to write.

use std::{collections::HashSet, mem};

use parking_lot::Mutex;

use crate::{
    AccountId, Store,
    database::{Batch, sql},
    now,
};

/// Sightings that may wait. Any more are dropped, and those guests are seen when they next play.
const WAITING: usize = 10_000;

#[derive(Default)]
pub(crate) struct Sightings {
    waiting: Mutex<HashSet<AccountId>>,
    storing: tokio::sync::Mutex<()>,
}

impl Store {
    pub(crate) fn note_sighting(&self, guest: AccountId) {
        let mut waiting = self.sightings.waiting.lock();
        if waiting.is_empty() {
            let store = self.clone();
            tokio::spawn(async move { store.store_sightings().await });
        }
        if waiting.len() < WAITING {
            waiting.insert(guest);
        }
    }

    /// Returns once every sighting so far is stored, or has failed to be.
    pub(crate) async fn store_sightings(&self) {
        let _turn = self.sightings.storing.lock().await;
        let guests = mem::take(&mut *self.sightings.waiting.lock());
        if guests.is_empty() {
            return;
        }
        let update = sql("UPDATE accounts SET seen_at = $1
                          WHERE id IN (SELECT id FROM batch) AND seen_at < $1");
        let update = update.bind(now()).over(Batch::of_ids(guests));
        if let Err(error) = self.database.write(update).await {
            tracing::debug!(%error, "cannot note that guests were seen");
        }
    }
}
