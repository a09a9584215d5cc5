//! The realm's content pack: the one that the orchestrator started with, or one that was pushed.
//!
//! A push is kept in the database, where every orchestrator finds it. It stands for as long as they
//! are started with the same `--content`, so that editing that folder still has its effect.

use std::{sync::Arc, time::Duration};

use content::{Files, Pack, Problems};
use parking_lot::RwLock;
use protocol::{
    calls::orchestrator::{DescribePack, FetchPack, PackSummary},
    limits::PACK_PIECE_BYTES,
};
use serde_bytes::ByteBuf;
use store::{Store, StoreError};

use crate::{Shared, rounds};

const INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Library {
    own: Arc<Pack>,
    /// The setting that names the pack which replaces `own`.
    setting: String,
    current: RwLock<Arc<Pack>>,
    /// Held while the pack changes. It has the last hash that was found wanting.
    turn: tokio::sync::Mutex<Option<String>>,
}

pub(crate) async fn load(archive: Vec<u8>) -> Result<Pack, String> {
    let load = move || Pack::load(&Files::from_archive(&archive).map_err(Problems::from)?);
    let loaded = tokio::task::spawn_blocking(load).await.map_err(|error| error.to_string())?;
    loaded.map_err(|problems| problems.to_string())
}

impl Library {
    /// A new release's bundled game does not undo a push.
    pub(crate) fn new(own: Option<Pack>) -> Self {
        let origin =
            own.as_ref().map_or_else(|| "bundled".to_owned(), |pack| hex::encode(pack.hash()));
        let own = Arc::new(own.unwrap_or_else(Pack::bundled));
        Self {
            setting: format!("pack/{origin}"),
            current: RwLock::new(own.clone()),
            own,
            turn: Default::default(),
        }
    }

    pub(crate) fn current(&self) -> Arc<Pack> {
        self.current.read().clone()
    }

    pub(crate) fn is_pushed(&self) -> bool {
        self.current().hash() != self.own.hash()
    }

    /// With `None`, goes back to the pack that the orchestrator started with.
    pub(crate) async fn publish(
        &self,
        pack: Option<Pack>,
        store: &Store,
    ) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        if let Some(pack) = &pack {
            store.store_pack(&pack.hash(), pack.archive()).await?;
        }
        store
            .set_setting(
                &self.setting,
                pack.as_ref().map(|pack| hex::encode(pack.hash())).as_deref(),
            )
            .await?;
        *self.current.write() = pack.map_or_else(|| self.own.clone(), Arc::new);
        Ok(())
    }

    /// Takes up what has been published through any orchestrator.
    pub(crate) async fn refresh(&self, store: &Store) -> Result<(), StoreError> {
        let mut refused = self.turn.lock().await;
        let Some(wanted) = store.setting(&self.setting).await? else {
            *self.current.write() = self.own.clone();
            return Ok(());
        };
        let mut hash = [0; 32];
        if hex::decode_to_slice(&wanted, &mut hash).is_ok()
            && hash != self.current().hash()
            && refused.as_ref() != Some(&wanted)
        {
            match load(store.pack(&hash).await?.unwrap_or_default()).await {
                Ok(pack) => *self.current.write() = Arc::new(pack),
                Err(error) => {
                    tracing::error!(%error, "the pushed content pack cannot be used; push it again");
                    *refused = Some(wanted);
                }
            }
        }
        Ok(())
    }
}

pub(crate) fn start(shared: &Arc<Shared>) {
    shared.bus.serve_with(shared, |shared, _, DescribePack| async move {
        let pack = shared.pack();
        PackSummary { hash: pack.hash(), bytes: pack.archive().len() }
    });
    shared.bus.serve_with(shared, |shared, _, FetchPack { hash, offset }| async move {
        let pack = shared.pack();
        let rest = pack.archive().get(offset..).filter(|_| hash == pack.hash())?;
        Some(ByteBuf::from(&rest[..rest.len().min(PACK_PIECE_BYTES)]))
    });
    rounds::repeat(shared, ("content", INTERVAL), async |shared| {
        _ = shared.library.refresh(&shared.store).await;
        shared.usher.fleet.lock().pack = shared.pack().hash();
    });
}
