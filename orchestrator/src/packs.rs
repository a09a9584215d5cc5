//! The realm's content pack: the one that the orchestrator started with, or one that was pushed.
//!
//! A push is kept in the database, where every orchestrator finds it. It holds for as long as they
//! are started with the same `--content`, so that editing that folder still has its effect.

use std::sync::Arc;

use bus::Bus;
use content::{Pack, PackFiles, Problems};
use parking_lot::RwLock;
use protocol::{
    calls::orchestrator::{DescribePack, FetchPack, PackSummary},
    limits::PACK_PIECE_BYTES,
};
use serde_bytes::ByteBuf;
use store::{Store, StoreError};

use crate::settings::StartError;

/// Each setting under this names the pack that was pushed over one origin.
const PUSHES: &str = "pack/";

/// The setting of [`PUSHES`] that was in force at the last start.
const LAST_ORIGIN: &str = "last_origin";

/// The classes whose characters could play the last pack, as JSON.
const LAST_CLASSES: &str = "last_classes";

pub(crate) struct PackRegistry {
    store: Store,
    own: Arc<Pack>,
    /// The setting that names the pack which replaces `own`.
    setting: String,
    current: RwLock<Arc<Pack>>,
    /// Held while the pack changes. It has the last hash that failed to load.
    update_lock: tokio::sync::Mutex<Option<String>>,
}

pub(crate) async fn load(archive: Vec<u8>) -> Result<Pack, String> {
    let load = move || Pack::load(&PackFiles::from_archive(&archive).map_err(Problems::from)?);
    let loaded = tokio::task::spawn_blocking(load).await.map_err(|error| error.to_string())?;
    loaded.map_err(|problems| problems.to_string())
}

impl PackRegistry {
    /// A new release's bundled game does not undo a push.
    pub(crate) async fn open(own: Option<Pack>, store: Store) -> Result<Self, StartError> {
        let origin = own.as_ref().map_or("bundled".to_owned(), |pack| hex::encode(pack.hash()));
        let own = Arc::new(own.unwrap_or_else(Pack::bundled));
        let setting = format!("{PUSHES}{origin}");
        let current = RwLock::new(own.clone());
        let registry = Self { store, own, setting, current, update_lock: Default::default() };
        registry.refresh().await?;
        registry.check_against_last_run().await?;
        Ok(registry)
    }

    pub(crate) fn current(&self) -> Arc<Pack> {
        self.current.read().clone()
    }

    pub(crate) fn is_pushed(&self) -> bool {
        self.current().hash() != self.own.hash()
    }

    /// With `None`, goes back to the pack that the orchestrator started with.
    pub(crate) async fn publish(&self, pack: Option<Pack>) -> Result<(), StartError> {
        let store = &self.store;
        let _guard = self.update_lock.lock().await;
        let next = pack.as_ref().unwrap_or(&self.own);
        check_classes(next, &playable_classes(&self.current()), store).await?;
        let classes = playable_classes(next);
        if let Some(pack) = &pack {
            store.store_pack(&pack.hash(), pack.archive()).await?;
        }
        let hash = pack.as_ref().map(|pack| hex::encode(pack.hash()));
        store.set_setting(&self.setting, hash.as_deref()).await?;
        *self.current.write() = pack.map_or_else(|| self.own.clone(), Arc::new);
        Ok(store.set_setting(LAST_CLASSES, Some(&classes)).await?)
    }

    /// Compares the pack that an orchestrator starts with to the one that the realm last ran.
    async fn check_against_last_run(&self) -> Result<(), StartError> {
        let store = &self.store;
        let pack = self.current();
        let last_classes = store.setting(LAST_CLASSES).await?.unwrap_or_default();
        check_classes(&pack, &last_classes, store).await?;
        let last_origin = store.setting(LAST_ORIGIN).await?;
        for (origin, pushed) in store.settings_under(PUSHES).await? {
            if origin != self.setting && last_origin.as_ref().is_none_or(|last| *last == origin) {
                let detail = "the pushed pack no longer runs, because the pack that the realm starts with has changed; push it again if it should";
                tracing::warn!(pushed, "{detail}");
                store.log_admin_action("content push dropped", &pushed, detail).await?;
            }
        }
        store.set_setting(LAST_ORIGIN, Some(&self.setting)).await?;
        Ok(store.set_setting(LAST_CLASSES, Some(&playable_classes(&pack))).await?)
    }

    /// Loads what has been published through any orchestrator.
    pub(crate) async fn refresh(&self) -> Result<(), StoreError> {
        let mut refused = self.update_lock.lock().await;
        let Some(wanted) = self.store.setting(&self.setting).await? else {
            *self.current.write() = self.own.clone();
            return Ok(());
        };
        let mut hash = [0; 32];
        if hex::decode_to_slice(&wanted, &mut hash).is_ok()
            && hash != self.current().hash()
            && refused.as_ref() != Some(&wanted)
        {
            match load(self.store.pack(&hash).await?.unwrap_or_default()).await {
                Ok(pack) => *self.current.write() = Arc::new(pack),
                Err(error) => {
                    tracing::error!(%error, "the pushed content pack cannot be used; push it again");
                    *refused = Some(wanted);
                }
            }
        }
        Ok(())
    }

    /// Lets the other roles download the pack.
    pub(crate) fn serve(self: &Arc<Self>, bus: &Bus) {
        bus.serve_with(self, |registry, _, DescribePack| async move {
            let pack = registry.current();
            PackSummary { hash: pack.hash(), bytes: pack.archive().len() }
        });
        bus.serve_with(self, |registry, _, FetchPack { hash, offset }| async move {
            let pack = registry.current();
            let rest = pack.archive().get(offset..).filter(|_| hash == pack.hash())?;
            Some(ByteBuf::from(&rest[..rest.len().min(PACK_PIECE_BYTES)]))
        });
    }
}

fn playable_classes(pack: &Pack) -> String {
    let former = pack.classes.items().iter().flat_map(|class| &class.replaces);
    serde_json::json!(pack.classes.ids().iter().chain(former).collect::<Vec<_>>()).to_string()
}

/// Refuses a pack that would shut out characters of the classes that are `playable` now.
async fn check_classes(pack: &Pack, playable: &str, store: &Store) -> Result<(), StartError> {
    let mut lost: Vec<String> = serde_json::from_str(playable).unwrap_or_default();
    lost.retain(|class| pack.classes.position_of_stored(class).is_none());
    if lost.is_empty() {
        return Ok(());
    }
    let mut counts = store.class_counts().await?;
    counts.retain(|(class, _)| lost.contains(class));
    let Some((first, _)) = counts.first() else { return Ok(()) };
    let each = counts.iter().map(|(class, count)| match count {
        1 => format!("\"{class}\", which 1 character has"),
        _ => format!("\"{class}\", which {count} characters have"),
    });
    Err(StartError::Pack(format!(
        "it lacks the class {}. Say what they become, with replaces = [\"{first}\"] in another class \
         of classes.toml, or run this pack on a new database",
        each.collect::<Vec<_>>().join(", and ")
    )))
}
