//! Keeping the running scripts in step with the folder and the pack.

use std::io;

use super::{PendingLoad, ScriptHost};
use crate::sources::{self, ScriptSource};

/// Scans for which a file may be missing, as it is while some editors save it.
const MISSED_SCANS: u8 = 4;

impl ScriptHost {
    pub(super) fn scan(&self) -> io::Result<Vec<PendingLoad>> {
        let folder = self.shared.settings.folder.as_deref().map(sources::of_folder);
        let folder = folder.transpose()?.unwrap_or_default();
        let mut wanted = self.pack_scripts.clone();
        let mut removed = Vec::new();
        for (name, script) in self.scripts.lock().iter_mut() {
            let was_in_folder =
                script.file.is_some() && script.file.as_ref() != self.pack_scripts.get(name);
            let is_missing = was_in_folder && !folder.contains_key(name);
            script.missed_scans =
                if is_missing { script.missed_scans.saturating_add(1) } else { 0 };
            match script.missed_scans {
                0 => {}
                1..=MISSED_SCANS => _ = wanted.remove(name),
                _ => removed.extend((!wanted.contains_key(name)).then(|| name.clone())),
            }
        }
        for name in removed {
            self.unload(&name);
            self.shared.statuses.lock().remove(&name);
            let store = self.scripts.lock().remove(&name).map(|script| script.store);
            self.shared.runtime.spawn(async move { store?.synchronise().await.ok() });
        }
        wanted.extend(folder);
        wanted.retain(|name, source| {
            self.scripts.lock().get(name).is_none_or(|script| script.file.as_ref() != Some(source))
        });
        let load = |(name, source): (String, ScriptSource)| {
            static LOGGED: std::sync::Once = std::sync::Once::new();
            let log = |error: &String| LOGGED.call_once(|| tracing::error!(source.file, error));
            let loaded = self.load(&name, source.clone(), None).inspect_err(log).ok()?;
            self.scripts.lock().get_mut(&name)?.file = Some(source);
            Some(loaded)
        };
        Ok(wanted.into_iter().filter_map(load).collect())
    }
}
