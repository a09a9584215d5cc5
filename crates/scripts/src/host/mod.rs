//! An engine's scripts: which there should be, and starting, reloading and stopping them.

mod loader;
mod scanning;

use std::{
    collections::BTreeMap, io, path::PathBuf, sync::Arc, thread::JoinHandle, time::Duration,
};

use bus::{Access, Bus, Loading};
use content::Pack;
use crossbeam_channel::Sender;
use parking_lot::Mutex;
use protocol::script::{Cue, Effects, Hooks};
use serde_json::Value;
use tokio::{runtime::Handle, sync::oneshot};

use crate::{
    api::Link,
    runner::{Job, Runner, Status},
    shelf::Shelf,
    sources::{self, SCRIPTS, Source},
};

const MODULE: &str = "scripts";
const SCAN_INTERVAL: Duration = Duration::from_millis(100);
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

/// Jobs at which a script is behind. It then takes no calls, and no cues that the next one outdates.
pub(crate) const WAITING_JOBS: usize = 64;

/// Jobs that may wait in all: two minutes of ticks with a kill or a command. Later ones are dropped.
const BACKLOG_JOBS: usize = 4096;

#[derive(Clone, Debug, Default)]
pub struct HostSettings {
    /// Its scripts replace those of the same name in the pack.
    pub folder: Option<PathBuf>,
    /// The functions that scripts may call, each as `MODULE.FUNCTION` or `MODULE.*`.
    pub allowed_calls: Vec<String>,
    pub has_terminal: bool,
}

/// A world, as its scripts reach it. No call may block.
pub trait Stage: Send + Sync {
    fn hook(&self, hooks: Hooks);
    /// Says whether there was room. Effects without orders always find some.
    fn submit(&self, effects: Effects) -> bool;
    /// Waits until all that was submitted before is stored, or was refused.
    fn stored(&self) -> Loading<'static, ()>;
}

/// What a host's scripts share.
pub(crate) struct Ensemble {
    stage: Option<Arc<dyn Stage>>,
    statuses: Mutex<BTreeMap<String, Arc<Mutex<Status>>>>,
}

impl Ensemble {
    pub(crate) fn review_hooks(&self) {
        let statuses = self.statuses.lock();
        let mut all = Hooks::default();
        statuses.values().for_each(|status| all.add(&status.lock().hooks));
        self.stage.iter().for_each(|stage| stage.hook(all.clone()));
    }
}

struct Thread {
    /// Loading, exporting and stopping.
    orders: Sender<Job>,
    jobs: Sender<Job>,
    handle: JoinHandle<()>,
}

struct Script {
    /// The file as it was last seen. `None` for a script that came from another engine.
    file: Option<Source>,
    missed_scans: u8,
    /// `None` once an admin has retired it.
    thread: Option<Thread>,
    shelf: Arc<Shelf>,
}

pub struct Host {
    settings: HostSettings,
    bus: Bus,
    runtime: Handle,
    pack: Option<Arc<Pack>>,
    packed: BTreeMap<String, Source>,
    ensemble: Arc<Ensemble>,
    scripts: Mutex<BTreeMap<String, Script>>,
}

type Loaded = oneshot::Receiver<Result<(), String>>;

impl Host {
    /// Returns once the scripts that are there have loaded or failed to. It fails only if the
    /// folder cannot be read.
    pub async fn start(
        settings: HostSettings,
        bus: &Bus,
        game: Option<(Arc<Pack>, Box<dyn Stage>)>,
    ) -> io::Result<Arc<Self>> {
        let (pack, stage) = game.unzip();
        let host = Arc::new(Self {
            settings,
            bus: bus.as_module(MODULE),
            runtime: Handle::current(),
            packed: pack.as_deref().map(sources::of_pack).unwrap_or_default(),
            pack,
            ensemble: Arc::new(Ensemble {
                stage: stage.map(Arc::from),
                statuses: Mutex::default(),
            }),
            scripts: Mutex::default(),
        });
        for loaded in host.scan()? {
            _ = loaded.await;
        }
        let scanned = host.clone();
        let saved = host.clone();
        host.bus.every("scan", SCAN_INTERVAL, move || {
            let host = scanned.clone();
            // A folder that is away, as it is while it is being replaced, changes nothing.
            async move { _ = tokio::task::spawn_blocking(move || host.scan()).await }
        });
        host.bus.every("save", SAVE_INTERVAL, move || saved.clone().save());
        bus.set_loader(Some(host.clone()));
        Ok(host)
    }

    /// Shows every script what has happened in a tick.
    pub fn cue(&self, cues: Vec<Cue>) {
        if cues.is_empty() {
            return;
        }
        let all: Arc<[Cue]> = cues.into();
        let earns =
            |cue: &&Cue| matches!(cue, Cue::Kill { .. } | Cue::Talk { .. } | Cue::Command { .. });
        for (name, script) in self.scripts.lock().iter() {
            let Some(Thread { jobs, .. }) = &script.thread else { continue };
            let is_behind = jobs.len() >= WAITING_JOBS;
            let cues =
                if is_behind { all.iter().filter(earns).cloned().collect() } else { all.clone() };
            if !cues.is_empty() && jobs.try_send(Job::Cues(cues)).is_ok() && jobs.is_full() {
                tracing::error!(
                    script = name,
                    "a script is minutes behind, and misses what happens next"
                );
            }
        }
    }

    /// Shows every script a line that was typed at the terminal.
    pub fn hear(&self, line: &str) {
        for thread in self.scripts.lock().values().flat_map(|script| &script.thread) {
            _ = thread.jobs.try_send(Job::Line(line.to_owned()));
        }
    }

    /// Stops the scripts, and saves their stores.
    pub async fn stop(self: Arc<Self>) {
        self.bus.retire(MODULE);
        self.bus.set_loader(None);
        let names: Vec<_> = self.scripts.lock().keys().cloned().collect();
        let host = self.clone();
        _ = tokio::task::spawn_blocking(move || names.iter().for_each(|name| host.end(name))).await;
        self.save().await;
    }

    async fn save(self: Arc<Self>) {
        let shelves: Vec<_> =
            self.scripts.lock().values().map(|script| script.shelf.clone()).collect();
        for shelf in shelves {
            if let Err(error) = shelf.synchronise().await {
                tracing::warn!(error, "a script's store waits to be saved");
            }
        }
    }

    fn load(&self, name: &str, source: Source, state: Option<Value>) -> Result<Loaded, String> {
        let mut scripts = self.scripts.lock();
        let bus = self.bus.as_module(name);
        if scripts.len() >= SCRIPTS && !scripts.contains_key(name) {
            return Err(format!("an engine runs {SCRIPTS} scripts at most"));
        }
        let new = || Script {
            file: None,
            missed_scans: 0,
            thread: None,
            shelf: Arc::new(Shelf::new(&bus, name, self.ensemble.stage.clone())),
        };
        let script = scripts.entry(name.to_owned()).or_insert_with(new);
        let Thread { orders, .. } = match &mut script.thread {
            Some(thread) => thread,
            none => none.insert(
                self.spawn(name, bus, script.shelf.clone()).map_err(|error| error.to_string())?,
            ),
        };
        let (done, loaded) = oneshot::channel();
        orders
            .try_send(Job::Load { source, state, done })
            .map_err(|_| format!("{name} is too busy to be loaded again"))?;
        Ok(loaded)
    }

    fn spawn(&self, name: &str, bus: Bus, shelf: Arc<Shelf>) -> io::Result<Thread> {
        let (orders, ordered) = crossbeam_channel::bounded(WAITING_JOBS);
        let (jobs, waiting) = crossbeam_channel::bounded(BACKLOG_JOBS);
        let HostSettings { allowed_calls, has_terminal, .. } = self.settings.clone();
        let runner = Runner {
            name: name.to_owned(),
            pack: self.pack.clone(),
            link: Link {
                bus,
                runtime: self.runtime.clone(),
                shelf,
                allowed_calls: allowed_calls.into(),
                // What a world's script is asked or told may make it grant something.
                access: if self.ensemble.stage.is_some() { Access::Realm } else { Access::Cluster },
                has_terminal,
            },
            ensemble: self.ensemble.clone(),
            status: self.ensemble.statuses.lock().entry(name.to_owned()).or_default().clone(),
            jobs: jobs.clone(),
        };
        // Luau's parser and its calls through Rust go deep before they reach their own limits.
        let thread = std::thread::Builder::new().name("script".into()).stack_size(16 << 20);
        Ok(Thread { orders, jobs, handle: thread.spawn(move || runner.run(&ordered, &waiting))? })
    }

    /// Calls that were waiting for the script go to another instance, if there is one.
    fn end(&self, name: &str) {
        let thread = self.scripts.lock().get_mut(name).and_then(|script| script.thread.take());
        let Some(Thread { orders, handle, .. }) = thread else { return };
        _ = orders.send(Job::Stop);
        _ = handle.join();
        let status = self.ensemble.statuses.lock().get(name).cloned();
        if status.is_some_and(|status| std::mem::take(&mut *status.lock()).is_running) {
            self.bus.retire(name);
            self.ensemble.review_hooks();
            tracing::info!(script = name, "a script was unloaded");
        }
    }
}
