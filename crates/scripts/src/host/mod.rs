//! The script host: starting, reloading and stopping an engine's scripts.

mod loader;
mod scanning;

use std::{collections::BTreeMap, io, sync::Arc, thread::JoinHandle, time::Duration};

use bus::Bus;
use content::Pack;
use crossbeam_channel::Sender;
use parking_lot::Mutex;
use protocol::script::ScriptEvent;
use serde_json::Value;
use tokio::{runtime::Handle, sync::oneshot};

use crate::{
    context::HostLink,
    runner::{self, BUSY_JOBS, RunnerSetup, ScriptJob},
    shared::{HostState, ScriptSettings, WorldHandle},
    sources::{self, ScriptSource},
    store::ScriptStore,
};

const MODULE: &str = "scripts";
const SCAN_INTERVAL: Duration = Duration::from_millis(100);
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

/// Scripts on one engine, each of which has a thread.
const MAX_SCRIPTS: usize = 64;

/// Jobs that may wait in all: two minutes of ticks with a kill or a command. Later ones are dropped.
const MAX_JOBS: usize = 4096;

struct ScriptThread {
    /// Loading, exporting and stopping.
    control: Sender<ScriptJob>,
    jobs: Sender<ScriptJob>,
    handle: JoinHandle<()>,
}

struct HostedScript {
    /// The file as it was last seen. `None` for a script that came from another engine.
    file: Option<ScriptSource>,
    missed_scans: u8,
    /// `None` once an admin has retired it.
    thread: Option<ScriptThread>,
    store: Arc<ScriptStore>,
}

pub struct ScriptHost {
    shared: Arc<HostState>,
    bus: Bus,
    pack_scripts: BTreeMap<String, ScriptSource>,
    scripts: Mutex<BTreeMap<String, HostedScript>>,
}

type PendingLoad = oneshot::Receiver<Result<(), String>>;

impl ScriptHost {
    /// Returns once the scripts that are there have loaded or failed to. It fails only if the
    /// folder cannot be read.
    pub async fn start(
        settings: ScriptSettings,
        bus: &Bus,
        game: Option<(Arc<Pack>, Box<dyn WorldHandle>)>,
    ) -> io::Result<Arc<Self>> {
        let (pack, world) = game.unzip();
        let pack_scripts = pack.as_deref().map(sources::of_pack).unwrap_or_default();
        let world = world.map(Arc::from);
        let runtime = Handle::current();
        let statuses = Mutex::default();
        let shared = Arc::new(HostState { settings, runtime, pack, world, statuses });
        let scripts = Mutex::default();
        let host = Arc::new(Self { shared, bus: bus.as_module(MODULE), pack_scripts, scripts });
        for loaded in host.scan()? {
            _ = loaded.await;
        }
        let scanned = host.clone();
        let saved = host.clone();
        host.bus.every("scan", SCAN_INTERVAL, move || {
            let host = scanned.clone();
            // A missing folder, as while it is being replaced, changes nothing.
            async move { _ = tokio::task::spawn_blocking(move || host.scan()).await }
        });
        host.bus.every("save", SAVE_INTERVAL, move || saved.clone().save());
        bus.set_loader(Some(host.clone()));
        Ok(host)
    }

    /// Sends a tick's events to every script.
    pub fn send_events(&self, events: Vec<ScriptEvent>) {
        if events.is_empty() {
            return;
        }
        let all: Arc<[ScriptEvent]> = events.into();
        let must_deliver = |event: &&ScriptEvent| {
            use ScriptEvent::{Command, Kill, Talk};
            matches!(event, Kill { .. } | Talk { .. } | Command { .. })
        };
        for (script, hosted) in self.scripts.lock().iter() {
            let Some(ScriptThread { jobs, .. }) = &hosted.thread else { continue };
            let events = match jobs.len() >= BUSY_JOBS {
                true => all.iter().filter(must_deliver).cloned().collect(),
                false => all.clone(),
            };
            let is_sent = !events.is_empty() && jobs.try_send(ScriptJob::Events(events)).is_ok();
            if is_sent && jobs.is_full() {
                tracing::error!(script, "a script is minutes behind, and misses what happens next");
            }
        }
    }

    /// Sends every script a line that was typed at the terminal.
    pub fn handle_line(&self, line: &str) {
        for thread in self.scripts.lock().values().flat_map(|script| &script.thread) {
            _ = thread.jobs.try_send(ScriptJob::TerminalInput(line.to_owned()));
        }
    }

    /// Stops the scripts, and saves their stores.
    pub async fn stop(self: Arc<Self>) {
        self.bus.retire(MODULE);
        self.bus.set_loader(None);
        let names: Vec<_> = self.scripts.lock().keys().cloned().collect();
        let host = self.clone();
        let unload_all = move || names.iter().for_each(|name| host.unload(name));
        _ = tokio::task::spawn_blocking(unload_all).await;
        self.save().await;
    }

    async fn save(self: Arc<Self>) {
        let stores: Vec<_> =
            self.scripts.lock().values().map(|script| script.store.clone()).collect();
        for store in stores {
            if let Err(error) = store.synchronise().await {
                tracing::warn!(error, "a script's store waits to be saved");
            }
        }
    }

    fn load(
        &self,
        name: &str,
        source: ScriptSource,
        state: Option<Value>,
    ) -> Result<PendingLoad, String> {
        let mut scripts = self.scripts.lock();
        let bus = self.bus.as_module(name);
        if scripts.len() >= MAX_SCRIPTS && !scripts.contains_key(name) {
            return Err(format!("an engine runs {MAX_SCRIPTS} scripts at most"));
        }
        let script = scripts.entry(name.to_owned()).or_insert_with(|| {
            let store = Arc::new(ScriptStore::new(&bus, name, self.shared.world.clone()));
            HostedScript { file: None, missed_scans: 0, thread: None, store }
        });
        let thread = match &mut script.thread {
            Some(thread) => thread,
            none => {
                let spawned = self.spawn(name, bus, script.store.clone());
                none.insert(spawned.map_err(|error| error.to_string())?)
            }
        };
        let (done, loaded) = oneshot::channel();
        let sent = thread.control.try_send(ScriptJob::Load { source, state, done });
        sent.map_err(|_| format!("{name} is too busy to be loaded again"))?;
        Ok(loaded)
    }

    fn spawn(&self, name: &str, bus: Bus, store: Arc<ScriptStore>) -> io::Result<ScriptThread> {
        let (control, control_queue) = crossbeam_channel::bounded(BUSY_JOBS);
        let (jobs, job_queue) = crossbeam_channel::bounded(MAX_JOBS);
        let link = HostLink { host: self.shared.clone(), bus, store };
        let status = self.shared.statuses.lock().entry(name.to_owned()).or_default().clone();
        let setup = RunnerSetup { name: name.to_owned(), link, status, jobs: jobs.clone() };
        // Luau's parser and its calls through Rust recurse deeply before their own limits apply.
        let thread = std::thread::Builder::new().name("script".into()).stack_size(16 << 20);
        let handle = thread.spawn(move || runner::run(setup, &control_queue, &job_queue))?;
        Ok(ScriptThread { control, jobs, handle })
    }

    /// Calls that were waiting for the script go to another instance, if there is one.
    fn unload(&self, name: &str) {
        let thread = self.scripts.lock().get_mut(name).and_then(|script| script.thread.take());
        let Some(ScriptThread { control, handle, .. }) = thread else { return };
        _ = control.send(ScriptJob::Stop);
        _ = handle.join();
        let status = self.shared.statuses.lock().get(name).cloned();
        if status.is_some_and(|status| std::mem::take(&mut *status.lock()).is_running) {
            self.bus.retire(name);
            self.shared.publish_hooks();
            tracing::info!(script = name, "a script was unloaded");
        }
    }
}
