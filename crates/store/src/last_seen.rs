//! When tokens were last used, and guests last seen. It is stored in the background, so
//! that no request waits to write.

use std::{collections::HashSet, mem, sync::Arc};

use parking_lot::Mutex;

use crate::{
    Result,
    database::{Batch, Database, Lane, now, sql},
};

/// Any more tokens are dropped, and those guests are seen when they next play.
const MOST_PENDING: usize = 10_000;

pub(crate) struct LastSeenWriter {
    database: Arc<Database>,
    /// Tokens' hashes.
    pending: Mutex<HashSet<String>>,
    flushing: tokio::sync::Mutex<()>,
}

impl LastSeenWriter {
    pub(crate) fn new(database: Arc<Database>) -> Arc<Self> {
        Arc::new(Self { database, pending: Mutex::default(), flushing: Default::default() })
    }

    pub(crate) fn record(self: &Arc<Self>, token_hash: String) {
        let mut pending = self.pending.lock();
        if pending.is_empty() {
            let writer = self.clone();
            tokio::spawn(async move { writer.flush().await });
        }
        if pending.len() < MOST_PENDING {
            pending.insert(token_hash);
        }
    }

    /// Returns once every use so far is stored, or has failed to be.
    pub(crate) async fn flush(&self) {
        let _guard = self.flushing.lock().await;
        let tokens = mem::take(&mut *self.pending.lock());
        if !tokens.is_empty()
            && let Err(error) = self.write(&tokens).await
        {
            tracing::debug!(%error, "cannot note that tokens were used");
        }
    }

    /// Accounts come before tokens, as wherever both are locked.
    async fn write(&self, tokens: &HashSet<String>) -> Result<()> {
        let updates = [
            "UPDATE accounts SET seen_at = $1 WHERE username IS NULL AND seen_at < $1
             AND id IN (SELECT account_id FROM tokens WHERE hash IN (SELECT hash FROM batch))",
            "UPDATE tokens SET used_at = $1
             WHERE hash IN (SELECT hash FROM batch) AND COALESCE(used_at, 0) < $1",
        ];
        let mut transaction = self.database.begin(Lane::Writing).await?;
        for update in updates {
            let batch = Batch::column("hash TEXT", tokens);
            transaction.run(sql(update).bind(now()).over(batch)).await?;
        }
        transaction.commit().await
    }
}
