//! A script's key-value store, as a write-behind cache.
//!
//! In a world's process, every write goes through that world's journal. Writes thus stay in order,
//! and one that comes with a reward is committed with it.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use bus::{Bus, Route};
use parking_lot::Mutex;
use protocol::{
    calls::script_store::{Load, Save},
    limits::SCRIPT_STORE_BYTES,
    script::{ScriptEffects, StoreWrites},
};
use serde_json::Value;

use crate::shared::WorldHandle;

/// How long one call into a script may wait for the bus and its store, in all.
pub(crate) const CALL_DEADLINE: Duration = Duration::from_secs(1);

pub(crate) struct ScriptStore {
    bus: Bus,
    script: String,
    world: Option<Arc<dyn WorldHandle>>,
    /// `None` until the script first uses it.
    cache: Mutex<Option<StoreCache>>,
}

#[derive(Default)]
struct StoreCache {
    entries: BTreeMap<String, String>,
    unsaved: BTreeMap<String, UnsavedWrite>,
    /// Counts the calls that have written.
    calls: u64,
}

struct UnsavedWrite {
    text: Option<String>,
    call: u64,
    /// Whether it has been sent to the world's journal.
    is_submitted: bool,
}

impl StoreCache {
    fn apply(&mut self, key: &str, text: Option<&String>) {
        match text {
            Some(text) => self.entries.insert(key.to_owned(), text.clone()),
            None => self.entries.remove(key),
        };
    }
}

impl ScriptStore {
    pub(crate) fn new(bus: &Bus, script: &str, world: Option<Arc<dyn WorldHandle>>) -> Self {
        Self { bus: bus.clone(), script: script.to_owned(), world, cache: Mutex::default() }
    }

    pub(crate) async fn open(&self, time_left: Duration) -> Result<(), String> {
        let is_open = self.cache.lock().is_some();
        match is_open {
            true => Ok(()),
            false if time_left.is_zero() => Err("this call has waited long enough".into()),
            false => self.read(0).await,
        }
    }

    /// `staged` is what the current call has written so far.
    pub(crate) fn get(&self, key: &str, staged: &StoreWrites) -> Option<Value> {
        match staged.get(key) {
            Some(text) => serde_json::from_str(text.as_ref()?).ok(),
            None => serde_json::from_str(self.cache.lock().as_ref()?.entries.get(key)?).ok(),
        }
    }

    /// Adds a write to those of the current call, if there is room. Null removes an entry.
    pub(crate) fn set(
        &self,
        key: String,
        value: &Value,
        staged: &mut StoreWrites,
    ) -> Result<(), String> {
        let mut cache = self.cache.lock();
        let StoreCache { entries, unsaved, .. } = cache.get_or_insert_default();
        if value.is_null() {
            staged.remove(&key);
            staged.extend(entries.contains_key(&key).then_some((key, None)));
            return Ok(());
        }
        let text = value.to_string();
        let kept = entries.iter().filter(|(other, _)| !staged.contains_key(*other));
        let kept = kept.map(|(key, text)| (key, text.len()));
        let written = staged.iter().map(|(key, text)| (key, text.as_ref().map_or(0, String::len)));
        // Unsaved removals count too, which bounds memory while the database is down.
        let removed =
            unsaved.iter().filter(|(_, write)| write.text.is_none()).map(|(key, _)| (key, 0));
        let others = kept.chain(written).chain(removed).filter(|(other, _)| **other != key);
        let bytes: usize = others.map(|(key, length)| key.len() + length).sum();
        if key.contains('\0') || bytes + key.len() + text.len() > SCRIPT_STORE_BYTES {
            let kibibytes = SCRIPT_STORE_BYTES >> 10;
            return Err(format!("a store holds {kibibytes} KiB, under keys without a zero byte"));
        }
        staged.insert(key, Some(text));
        Ok(())
    }

    /// Applies the effects of a completed call atomically.
    pub(crate) fn commit(&self, mut effects: ScriptEffects) -> Result<(), String> {
        // Held throughout, so that the world has every write that `synchronise` waits for.
        let mut cache = self.cache.lock();
        let writes = std::mem::take(&mut effects.writes);
        let has_reward = effects.orders.iter().any(|order| order.beneficiary().is_some());
        if let Some(world) = self.world.as_ref().filter(|_| !effects.orders.is_empty()) {
            if let Some(cache) = cache.as_mut().filter(|_| has_reward && !writes.is_empty()) {
                self.submit_unsaved(&**world, cache);
                effects.writes = writes.clone();
            }
            if !world.submit(effects) {
                return Err("scripts give orders faster than the world can take them".into());
            }
        }
        let Some(cache) = cache.as_mut() else { return Ok(()) };
        cache.calls += 1;
        for (key, text) in writes {
            cache.apply(&key, text.as_ref());
            let unsaved = UnsavedWrite { text, call: cache.calls, is_submitted: has_reward };
            cache.unsaved.insert(key, unsaved);
        }
        Ok(())
    }

    /// Flushes the writes and reloads the store: other instances write too, and the world may
    /// have rejected a reward with its writes.
    pub(crate) async fn synchronise(&self) -> Result<(), String> {
        let (calls, entries) = {
            let mut cache = self.cache.lock();
            let Some(cache) = cache.as_mut() else { return Ok(()) };
            self.world.iter().for_each(|world| self.submit_unsaved(&**world, cache));
            let unsaved =
                cache.unsaved.iter().map(|(key, write)| (key.clone(), write.text.clone()));
            (cache.calls, unsaved.collect::<StoreWrites>())
        };
        match &self.world {
            _ if entries.is_empty() => {}
            Some(world) => tokio::time::timeout(CALL_DEADLINE, world.flushed())
                .await
                .map_err(|_| "the world's saves are behind")?,
            None => {
                let save = Save { script: self.script.clone(), entries };
                let saved = self.bus.call_within(CALL_DEADLINE, Route::Any, save).await;
                if let Err(reason) = saved.map_err(|error| error.to_string())? {
                    // If other instances have filled the store, the script's next write now fails too.
                    return self.read(0).await.and(Err(reason));
                }
            }
        }
        self.read(calls).await
    }

    fn submit_unsaved(&self, world: &dyn WorldHandle, cache: &mut StoreCache) {
        let mut writes = StoreWrites::new();
        for (key, unsaved) in &mut cache.unsaved {
            if !std::mem::replace(&mut unsaved.is_submitted, true) {
                writes.insert(key.clone(), unsaved.text.clone());
            }
        }
        if !writes.is_empty() {
            let script = self.script.clone();
            world.submit(ScriptEffects { script, writes, ..ScriptEffects::default() });
        }
    }

    /// Reloads the entries, and keeps only the unsaved writes of calls after `settled_calls`.
    async fn read(&self, settled_calls: u64) -> Result<(), String> {
        let load =
            self.bus.call_within(CALL_DEADLINE, Route::Any, Load { script: self.script.clone() });
        let stored = load.await.map_err(|error| error.to_string())??;
        let mut cache = self.cache.lock();
        let cache = cache.get_or_insert_default();
        let mut unsaved = std::mem::take(&mut cache.unsaved);
        unsaved.retain(|_, write| write.call > settled_calls);
        cache.entries = stored;
        unsaved.iter().for_each(|(key, write)| cache.apply(key, write.text.as_ref()));
        cache.unsaved = unsaved;
        Ok(())
    }
}
