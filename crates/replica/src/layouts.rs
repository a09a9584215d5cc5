//! The layouts of the zones that a link's sessions are in, each made once.

use std::{
    io,
    sync::{Arc, Weak},
};

use content::{Pack, ZoneLayout};
use protocol::calls::world::{WorldError, ZoneSpec};

use crate::ConnectError;

pub(crate) struct LayoutCache {
    pack: Arc<Pack>,
    in_use: tokio::sync::Mutex<Vec<Weak<ZoneLayout>>>,
}

impl LayoutCache {
    pub(crate) fn new(pack: Arc<Pack>) -> Self {
        Self { pack, in_use: tokio::sync::Mutex::default() }
    }

    pub(crate) async fn get(&self, spec: &ZoneSpec) -> Result<Arc<ZoneLayout>, ConnectError> {
        let mut in_use = self.in_use.lock().await;
        in_use.retain(|layout| layout.strong_count() > 0);
        if let Some(layout) = in_use.iter().filter_map(Weak::upgrade).find(|one| one.spec() == spec)
        {
            return Ok(layout);
        }
        let pack = self.pack.clone();
        let wanted = spec.clone();
        let built = tokio::task::spawn_blocking(move || ZoneLayout::new(&pack, &wanted));
        let built = built.await.map_err(io::Error::other)?;
        let layout = Arc::new(built.ok_or_else(|| WorldError::NoSuchZone(spec.name.clone()))?);
        in_use.push(Arc::downgrade(&layout));
        Ok(layout)
    }
}
