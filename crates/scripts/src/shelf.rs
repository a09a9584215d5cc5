//! A script's store: read once, changed in memory, and written behind.

use std::collections::BTreeMap;

use bus::{Bus, Route};
use parking_lot::Mutex;
use protocol::{
    calls::shelf::{Load, Save},
    limits::SCRIPT_STORE_BYTES,
};
use serde_json::Value;

use crate::api::CALL_DEADLINE;

pub(crate) struct Shelf {
    bus: Bus,
    script: String,
    /// `None` until the script first uses it.
    contents: Mutex<Option<Contents>>,
}

#[derive(Default)]
struct Contents {
    entries: BTreeMap<String, String>,
    unsaved: BTreeMap<String, Option<String>>,
}

impl Shelf {
    pub(crate) fn new(bus: &Bus, script: &str) -> Self {
        Self { bus: bus.clone(), script: script.to_owned(), contents: Mutex::default() }
    }

    pub(crate) async fn open(&self, patience: std::time::Duration) -> Result<(), String> {
        match self.contents.lock().is_some() {
            true => return Ok(()),
            false if patience.is_zero() => return Err("this call has waited long enough".into()),
            false => {}
        }
        self.read().await
    }

    pub(crate) fn get(&self, key: &str) -> Option<Value> {
        serde_json::from_str(self.contents.lock().as_ref()?.entries.get(key)?).ok()
    }

    /// Null removes an entry.
    pub(crate) fn set(&self, key: String, value: &Value) -> Result<(), String> {
        let mut contents = self.contents.lock();
        let Contents { entries, unsaved } = contents.get_or_insert_default();
        let Some(text) = (!value.is_null()).then(|| value.to_string()) else {
            unsaved.extend(entries.remove(&key).map(|_| (key, None)));
            return Ok(());
        };
        let others = entries
            .iter()
            .filter(|(other, _)| **other != key)
            .map(|(key, text)| key.len() + text.len());
        // Removals that wait for a database which is away take room too.
        let removals = unsaved.iter().filter(|(_, text)| text.is_none()).map(|(key, _)| key.len());
        if key.contains('\0')
            || others.chain(removals).sum::<usize>() + key.len() + text.len() > SCRIPT_STORE_BYTES
        {
            return Err(format!(
                "a store holds {} KiB, under keys without a zero byte",
                SCRIPT_STORE_BYTES >> 10
            ));
        }
        entries.insert(key.clone(), text.clone());
        unsaved.insert(key, Some(text));
        Ok(())
    }

    /// Writes what has changed, and reads what the script's other instances have written.
    pub(crate) async fn synchronise(&self) -> Result<(), String> {
        let Some(entries) = self.contents.lock().as_ref().map(|contents| contents.unsaved.clone())
        else {
            return Ok(());
        };
        if !entries.is_empty() {
            let save = Save { script: self.script.clone(), entries: entries.clone() };
            let saved = self.bus.call_within(CALL_DEADLINE, Route::Any, save).await;
            if let Err(refusal) = saved.map_err(|error| error.to_string())? {
                // If other instances have filled the store, the script's next write now fails too.
                return self.read().await.and(Err(refusal));
            }
            self.contents
                .lock()
                .get_or_insert_default()
                .unsaved
                .retain(|key, text| entries.get(key) != Some(text));
        }
        self.read().await
    }

    async fn read(&self) -> Result<(), String> {
        let load =
            self.bus.call_within(CALL_DEADLINE, Route::Any, Load { script: self.script.clone() });
        let stored = load.await.map_err(|error| error.to_string())??;
        let mut contents = self.contents.lock();
        let Contents { entries, unsaved } = contents.get_or_insert_default();
        *entries = stored;
        entries.retain(|key, _| !unsaved.contains_key(key));
        entries.extend(unsaved.iter().filter_map(|(key, text)| Some((key.clone(), text.clone()?))));
        Ok(())
    }
}
